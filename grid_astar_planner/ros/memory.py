"""Keeping a planner's process as small as what it holds."""

import ctypes

_M_MMAP_THRESHOLD = -3  # from glibc's malloc.h
_LARGE = 2**20  # bytes


def release_large_arrays() -> None:
    """Have each large array go back to the system when it is freed.

    glibc would otherwise keep those that preparing needs only for a moment.
    """
    if mallopt := getattr(ctypes.CDLL(None), 'mallopt', None):
        mallopt(_M_MMAP_THRESHOLD, _LARGE)

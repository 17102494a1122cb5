"""Finding what a test started and the killing of its process groups has missed."""

import contextlib
import os
import signal
import time
from pathlib import Path


def wait_for_backstops(variable, timeout):
    """A watchdog's backstop outlives it, to stop the base, and must then end by itself."""
    deadline = time.monotonic() + timeout
    while any('ros.backstop' in command for _, command in _heirs(variable)):
        assert time.monotonic() < deadline, 'a backstop did not end'
        time.sleep(0.05)


def end_strays(variable, killed_groups):
    """Kill each process outside those groups that has inherited `variable`, given as NAME=VALUE.

    Return their command lines.
    """
    strays = []
    for pid, command in _heirs(variable):
        with contextlib.suppress(OSError):  # it has ended meanwhile
            if os.getpgid(pid) not in killed_groups:
                strays.append(command)
                os.kill(pid, signal.SIGKILL)
    return strays


def _heirs(variable):
    for folder in Path('/proc').glob('[0-9]*'):
        with contextlib.suppress(OSError):  # it has ended meanwhile, or is another user's
            if os.fsencode(variable) in (folder / 'environ').read_bytes().split(b'\0'):
                yield int(folder.name), (folder / 'cmdline').read_text().replace('\0', ' ')

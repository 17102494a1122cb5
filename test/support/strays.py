"""Finding what a test started and the killing of its process groups has missed."""

import contextlib
import os
import signal
from pathlib import Path


def end_strays(variable, killed_groups):
    """Kill each process outside those groups that has inherited `variable`, given as NAME=VALUE.

    Return their command lines.
    """
    strays = []
    for folder in Path('/proc').glob('[0-9]*'):
        with contextlib.suppress(OSError):  # it has ended meanwhile, or is another user's
            is_ours = os.fsencode(variable) in (folder / 'environ').read_bytes().split(b'\0')
            if is_ours and os.getpgid(int(folder.name)) not in killed_groups:
                strays.append((folder / 'cmdline').read_text().replace('\0', ' '))
                os.kill(int(folder.name), signal.SIGKILL)
    return strays

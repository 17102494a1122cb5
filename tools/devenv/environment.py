"""A set of programs and variables to run commands with."""

import os
import shlex
import signal
import subprocess
import sys
import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from devenv import ROOT
from devenv.cache import SetUpError, announce
from devenv.network import isolate

# Without cached bytecode, an emulated Python takes several times as long to start.
DEFAULTS = {'PYTHONDONTWRITEBYTECODE': ''}
RETRY_PAUSES = (2.0, 10.0, 30.0)  # s


@dataclass(frozen=True)
class Environment:
    """Commands get `variables` on top of the user's, and are started through `launcher`."""

    variables: Mapping[str, str] = field(default_factory=dict)
    launcher: tuple[str, ...] = ()
    loopback_only: bool = False

    def setting(self, **variables: str | Path) -> 'Environment':
        texts = {name: str(value) for name, value in variables.items()}
        return replace(self, variables={**self.variables, **texts})

    def searching(self, variable: str, *folders: Path) -> 'Environment':
        """Put `folders` first on a search path."""
        rest = self.variables.get(variable, os.getenv(variable))
        return self.setting(
            **{variable: os.pathsep.join(map(str, filter(None, [*folders, rest])))}
        )

    def with_checkout(self) -> 'Environment':
        """Make the checkout and its tools importable, and compile what has changed."""
        ready = self.searching('PYTHONPATH', ROOT, ROOT / 'tools', ROOT / 'test' / 'support')
        ready.prepare('python3', '-m', 'devenv.extensions')
        return ready

    def run(self, *command: str | Path) -> int:
        """Run on the user's terminal, and return the exit code as a shell would."""
        with self._start(command) as process:

            def pass_on(*_: object) -> None:
                process.terminate()
                raise KeyboardInterrupt

            previous = signal.signal(signal.SIGTERM, pass_on)
            try:
                code = process.wait()
            except KeyboardInterrupt:
                process.wait()  # it got the same signal: let it clean up
                raise
            finally:
                signal.signal(signal.SIGTERM, previous)
        return code if code >= 0 else 128 - code

    def prepare(self, *command: str | Path) -> str:
        """Run a step of the set-up and return its output, which is shown only if it fails.

        The error ends with the output's last line, where most programs give the cause.
        """
        with self._start(command, subprocess.PIPE) as process:
            output, _ = process.communicate()
        if process.returncode:
            print(output[-6000:], file=sys.stderr)
            cause = output.strip().rpartition('\n')[2] or f'exit code {process.returncode}'
            if process.returncode < 0:
                cause = str(signal.strsignal(-process.returncode))
            step = shlex.join(map(str, command))
            raise SetUpError(f'this step failed: {step:.200}\n  {cause.strip()}')
        return output

    def download(self, *command: str | Path) -> str:
        """`prepare` a step that needs the network, and try again if it fails."""
        for pause in RETRY_PAUSES:
            try:
                return self.prepare(*command)
            except SetUpError:
                announce(f'That failed; trying again in {pause:g} s')
                time.sleep(pause)
        return self.prepare(*command)

    def _start(
        self, command: tuple[str | Path, ...], output: int | None = None
    ) -> 'subprocess.Popen[str]':
        settings = [f'{name}={value}' for name, value in {**DEFAULTS, **self.variables}.items()]
        return subprocess.Popen(
            ['env', *settings, *self.launcher, *command],
            stdout=output,
            stderr=output and subprocess.STDOUT,
            text=True,
            preexec_fn=isolate if self.loopback_only else None,
        )


HOST = Environment()

"""Running the command line inside the test's own process."""

import contextlib
import io
import json
import shlex
from typing import NamedTuple

from grid_astar_planner.cli.main import main


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def data(self):
        def refuse(constant):
            raise AssertionError(f'{constant} is not JSON')

        return json.loads(self.out, parse_constant=refuse)


def run(*parts):
    """Run a command given as strings, which are split as a shell would, and paths."""
    words = [
        word for part in parts for word in (shlex.split(part) if isinstance(part, str) else [part])
    ]
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            status = main([str(word) for word in words])
        except SystemExit as end:  # argparse's way out of --help
            status = end.code
    return Outcome(status, out.getvalue(), err.getvalue())


def assert_bad_input(outcome, cause):
    assert (outcome.status, outcome.out) == (2, '')
    assert outcome.err.startswith('error: ')
    assert outcome.err.count('\n') == 1
    assert cause in outcome.err

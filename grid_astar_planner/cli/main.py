"""Plan, compare, simulate and time paths on a map. None of this needs ROS."""

import argparse
import json
import os
import re
import signal
import sys
import warnings
from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NoReturn

from grid_astar_planner.cli import bench, compare, plan, replay, simulate, world
from grid_astar_planner.cli.report import Report

PROGRAM = 'grid_astar_planner'
COMMANDS = {
    'plan': plan,
    'compare': compare,
    'simulate': simulate,
    'replay': replay,
    'bench': bench,
    'world': world,
}

SUCCESS, FAILURE, BAD_INPUT = 0, 1, 2
_EXIT_CODES = """exit status:
  0  success
  1  no path, the robot did not arrive, or a published length was missed
  2  bad input"""


class Parser(argparse.ArgumentParser):
    """Raises ValueError for a bad argument, so that it gets one line like any other bad input."""

    def __init__(self, **options: Any) -> None:
        super().__init__(formatter_class=argparse.RawDescriptionHelpFormatter, **options)
        # Before Python 3.14, argparse takes a coordinate such as -1e-05 for a flag.
        self._negative_number_matcher = re.compile(r'-\.?\d')

    def error(self, message: str) -> NoReturn:
        raise ValueError(f'{message} (see {self.prog} --help)')


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    words = list(sys.argv[1:] if argv is None else argv) or ['--help']
    try:
        report = _run(words)
        status = SUCCESS if report.succeeded else FAILURE
    except ValueError as error:
        print(f'error: {error}', file=sys.stderr)
        report, status = Report('', {'reason': 'bad_input', 'message': str(error)}), BAD_INPUT
    except KeyboardInterrupt:
        return 128 + signal.SIGINT

    try:
        if output := json.dumps(report.data) if '--json' in words else report.text:
            print(output, flush=True)
    except BrokenPipeError:  # the reader, such as head, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return status


def _run(words: list[str]) -> Report:
    parser, subparsers = _build_parsers()
    args, unknown = parser.parse_known_args(words)
    if unknown:
        subparser = subparsers[args.command]
        flags = [word.strip('[],') for word in subparser.format_help().split()]
        guesses = get_close_matches(unknown[0], [f for f in flags if f.startswith('--')], n=1)
        hint = f'; did you mean {guesses[0]}?' if guesses else ''
        subparser.error(f'unknown argument {unknown[0]}{hint}')
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_: print(f'warning: {message}', file=sys.stderr)
        report: Report = COMMANDS[args.command].run(args)
    return report


def _build_parsers() -> tuple[Parser, dict[str, Parser]]:
    first_examples = [command.EXAMPLES[0] for command in COMMANDS.values()]
    parser = Parser(
        prog=PROGRAM,
        description=__doc__,
        epilog=f'{_examples(first_examples)}\n\n{_EXIT_CODES}',
    )
    commands = parser.add_subparsers(dest='command', metavar='COMMAND', required=True)
    for name, command in COMMANDS.items():
        subparser = commands.add_parser(
            name,
            help=command.__doc__,
            description=f'{command.__doc__}\n\n{_examples(command.EXAMPLES)}',
            epilog=_EXIT_CODES,
            allow_abbrev=False,
        )
        command.add_arguments(subparser)
        subparser.add_argument(
            '--params-file',
            type=Path,
            metavar='FILE',
            help="the nodes' YAML file of settings, or Nav2's; a flag overrides it",
        )
        subparser.add_argument('--json', action='store_true', help='print one JSON object')
    return parser, commands.choices


def _examples(examples: Sequence[str]) -> str:
    return '\n'.join(['examples:', *(f'  {PROGRAM} {example}' for example in examples)])

"""`./dev check` and `./dev test`: each linter and suite, in the environment that it needs."""

import functools
import itertools
import os
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from devenv import ROOT, native, ros
from devenv.cache import CACHE, SetUpError, announce
from devenv.environment import Environment

LINTERS = (('ruff', 'check'), ('ruff', 'format', '--check'), ('mypy',))
SAFETY_MODELS = ('body', 'lidar', 'stopping', 'velocity')
SENSING = (
    'clearing',
    'cloud',
    'memory',
    'observation',
    'obstacles',
    'lidar_matches',
    'load',
    'range',
    'range_memory',
    'scan',
    'view',
)
FULL_COVERAGE = (
    '--cov=grid_astar_planner/safety',
    '--cov=grid_astar_planner/people',
    *(f'--cov=grid_astar_planner.sensing.{name}' for name in SENSING),
    *(f'--cov=grid_astar_planner.model.{name}' for name in SAFETY_MODELS),
    '--cov-branch',
    '--cov-fail-under=100',
    '--cov-report=term-missing:skip-covered',
)
# Only for tests without ROS: nodes need the spare cores to meet their own timeouts.
EVERY_CORE = ('--numprocesses=auto', '--dist=worksteal')
NOTHING_COLLECTED = 5  # pytest's exit code
TESTS = ROOT / 'test'

# The tests that lean most on rclpy, and so run on a second distro too.
NODES_CORE = (
    'ros',
    'nodes/test_planner_node.py',
    'nodes/test_planner_server.py',
    'nodes/test_watchdog_node.py::test_s1_s2_s11_it_stops_before_scans_begin_when_they_cease_and_on_sigint',
    'nodes/test_watchdog_node.py::test_s10_an_emergency_stop_is_heard_from_every_kind_of_publisher_and_latches',
    'nodes/test_watchdog_node.py::test_s1_s10_parameters_are_read_only_and_a_second_publisher_latches',
)


@dataclass(frozen=True)
class Suite:
    """The folders, files or tests at `paths` in test/. `options` apply only when all run."""

    name: str
    environment: Callable[[], Environment]
    paths: tuple[str, ...]
    options: tuple[str, ...] = ()
    needs_ros: bool = False


@functools.cache
def without_ros() -> Environment:
    return native.for_tests().with_checkout()


# Tracing doubles a test's time, so the long sweeps run only in the library's suite.
COVERAGE = Suite(
    'Safety coverage',
    without_ros,
    ('safety', 'sensing', 'people', 'model', 'settings'),
    ('--quick', *FULL_COVERAGE, *EVERY_CORE),
)
SPECIAL_SUITES = (
    Suite('Installation tests', native.for_tests, ('installation',), EVERY_CORE),
    Suite('ROS tests', ros.for_ros, ('ros', 'nodes'), needs_ros=True),
    Suite('Kilted tests', ros.for_kilted, NODES_CORE, needs_ros=True),
    Suite('Gazebo tests', ros.for_gazebo, ('gazebo',), needs_ros=True),
)


def library_suite() -> Suite:
    """Return the suite of each test file or folder that no special suite claims."""
    claimed = {path for suite in SPECIAL_SUITES for path in suite.paths}
    found = {file.relative_to(TESTS).parts[0] for file in TESTS.rglob('test_*.py')}
    return Suite('Library tests', without_ros, tuple(sorted(found - claimed)), EVERY_CORE)


def version_suites() -> list[Suite]:
    """Return the library's tests on the oldest and the newest versions that it supports."""
    paths, options = library_suite().paths, ('--quick', *EVERY_CORE)
    return [
        Suite('Oldest versions', lambda: native.for_oldest().with_checkout(), paths, options),
        Suite('Newest versions', lambda: native.for_newest().with_checkout(), paths, options),
    ]


def check(arguments: list[str]) -> int:
    """Run the linters and a thinned run of the tests without ROS, or what `arguments` select."""
    quick = Suite('Quick tests', without_ros, library_suite().paths, EVERY_CORE)
    return _run_all([quick], arguments, '--quick')


def versions(arguments: list[str]) -> int:
    """Run the quick tests on the oldest and newest versions, or those that `arguments` select."""
    return _run_all(version_suites(), arguments, '--quick', linters=())


def test(arguments: list[str]) -> int:
    """Run everything, or with pytest `arguments` only the tests that they select."""
    repeats = [] if arguments else [COVERAGE, *version_suites()]
    return _run_all([library_suite(), *repeats, *SPECIAL_SUITES], arguments)


def _run_all(
    suites: list[Suite],
    arguments: list[str],
    *always: str,
    linters: tuple[tuple[str, ...], ...] = LINTERS,
) -> int:
    targets = {text: _absolute(text) for text in arguments if _is_test_path(text)}
    options = [text for text in arguments if text not in targets]
    os.chdir(ROOT)
    verdicts: dict[str, str] = {}
    counts: Counter[str] = Counter()
    for linter in () if arguments else linters:
        announce(name := ' '.join(linter))
        failed = _for_checking(native.for_tests()).run(*linter)
        verdicts[name] = 'FAILED' if failed else 'ok'
    for suite in suites:
        if paths := _selection(suite, list(targets.values()) or [TESTS]):
            extra = options if arguments else suite.options
            verdicts[suite.name] = _run(
                suite, [*paths, *always, *extra], counts, whole=not arguments
            )

    announce('Summary')
    for name, verdict in verdicts.items():
        print(f'{name:<20} {verdict}')
    failed_steps = sum(verdict.startswith('FAILED') for verdict in verdicts.values())
    failures = max(counts['failed'], failed_steps)
    print(f'{counts["passed"]} passed, {failures} failed, {counts["skipped"]} skipped')
    return 1 if failures or not counts.total() else 0


def _absolute(target: str) -> Path:
    return Path(target).resolve()


def _is_test_path(argument: str) -> bool:
    return not argument.startswith('-') and _absolute(argument).is_relative_to(TESTS)


def _selection(suite: Suite, targets: list[Path]) -> list[str]:
    """Return the tests that are both in the suite and among `targets`."""
    selected = []
    for own, target in itertools.product([TESTS / path for path in suite.paths], targets):
        if _holds(own, target):
            selected.append(str(target))
        elif _holds(target, own):
            selected.append(str(own))
    return selected


def _holds(outer: Path, inner: Path) -> bool:
    """Whether a folder, file or test, named as pytest does, is or contains another."""
    return inner == outer or str(inner).startswith((f'{outer}/', f'{outer}::', f'{outer}['))


def _for_checking(environment: Environment) -> Environment:
    """Keep the tools' own files out of the checkout, and idle BLAS threads from spinning."""
    return environment.setting(
        OPENBLAS_NUM_THREADS='1',
        HYPOTHESIS_STORAGE_DIRECTORY=CACHE / 'hypothesis',
        MYPY_CACHE_DIR=CACHE / 'mypy',
        RUFF_CACHE_DIR=CACHE / 'ruff',
    )


def _run(suite: Suite, arguments: list[str], counts: Counter[str], whole: bool) -> str:
    """Run pytest, add its outcomes to `counts` and return the suite's verdict."""
    announce(suite.name)
    try:
        environment = _for_checking(suite.environment())
    except SetUpError as error:
        optional = suite.needs_ros and os.getenv('CI') != 'true'
        return f'{"skipped" if optional else "FAILED"}: {error}'
    started = time.monotonic()
    with tempfile.TemporaryDirectory() as scratch:
        report = Path(scratch, 'report.xml')
        pytest = ['python3', '-m', 'pytest', f'--junitxml={report}', f'-ocache_dir={CACHE}/pytest']
        code = environment.setting(COVERAGE_FILE=f'{scratch}/coverage').run(*pytest, *arguments)
        if report.exists():
            counts.update(map(_outcome, ElementTree.parse(report).iter('testcase')))
    passed = code == 0 or (code == NOTHING_COLLECTED and not whole)
    return f'{"ok" if passed else "FAILED"} in {time.monotonic() - started:.0f} s'


def _outcome(case: ElementTree.Element) -> str:
    tags = {child.tag for child in case}
    if tags & {'failure', 'error'}:
        return 'failed'
    return 'skipped' if 'skipped' in tags else 'passed'

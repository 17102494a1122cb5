"""`./dev test`: each linter and each group of tests, in the environment that it needs."""

import functools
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
FULL_COVERAGE = (
    '--cov=grid_astar_planner/safety',
    '--cov-branch',
    '--cov-fail-under=100',
    '--cov-report=term-missing:skip-covered',
)
NOTHING_COLLECTED = 5  # pytest's exit code


@dataclass(frozen=True)
class Suite:
    """The tests in `folders` of test/. `options` apply only when all of them run."""

    name: str
    environment: Callable[[], Environment]
    folders: tuple[str, ...]
    options: tuple[str, ...] = ()


@functools.cache
def without_ros() -> Environment:
    return native.for_tests().with_checkout()


SPECIAL_SUITES = (
    Suite('Safety tests', without_ros, ('safety',), FULL_COVERAGE),
    Suite('Installation tests', native.for_tests, ('installation',)),
    Suite('ROS tests', ros.for_ros, ('ros', 'nodes')),
    Suite('Gazebo tests', ros.for_gazebo, ('gazebo',)),
)


def suites() -> tuple[Suite, ...]:
    """Return all suites. A new test file or folder is in the first unless another claims it."""
    claimed = {folder for suite in SPECIAL_SUITES for folder in suite.folders}
    tests = ROOT / 'test'
    found = {file.relative_to(tests).parts[0] for file in tests.rglob('test_*.py')}
    return Suite('Library tests', without_ros, tuple(sorted(found - claimed))), *SPECIAL_SUITES


def check(arguments: list[str]) -> int:
    """Run everything, or with pytest `arguments` only the tests that they select."""
    targets = {text: _absolute(text) for text in arguments if _is_test_path(text)}
    options = [text for text in arguments if text not in targets]
    os.chdir(ROOT)
    verdicts: dict[str, str] = {}
    counts: Counter[str] = Counter()
    for linter in () if arguments else LINTERS:
        announce(name := ' '.join(linter))
        failed = _with_caches(native.for_tests()).run(*linter)
        verdicts[name] = 'FAILED' if failed else 'ok'
    for suite in suites():
        if paths := _selection(suite, list(targets.values())):
            extra = options if arguments else list(suite.options)
            verdicts[suite.name] = _run(suite, [*paths, *extra], counts, whole=not arguments)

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
    return not argument.startswith('-') and _absolute(argument).is_relative_to(ROOT / 'test')


def _selection(suite: Suite, targets: list[Path]) -> list[str]:
    """Return those of the suite's paths that `targets` ask for; no target asks for all."""
    folders = [ROOT / 'test' / folder for folder in suite.folders]
    if not targets or ROOT / 'test' in targets:
        return [str(folder) for folder in folders]
    return [
        str(target)
        for target in targets
        if any(Path(str(target).partition('::')[0]).is_relative_to(each) for each in folders)
    ]


def _with_caches(environment: Environment) -> Environment:
    """Keep the tools' own files out of the checkout."""
    return environment.setting(
        HYPOTHESIS_STORAGE_DIRECTORY=CACHE / 'hypothesis',
        MYPY_CACHE_DIR=CACHE / 'mypy',
        RUFF_CACHE_DIR=CACHE / 'ruff',
    )


def _run(suite: Suite, arguments: list[str], counts: Counter[str], whole: bool) -> str:
    """Run pytest, add its outcomes to `counts` and return the suite's verdict."""
    announce(suite.name)
    try:
        environment = _with_caches(suite.environment())
    except SetUpError as error:
        optional = suite.environment in (ros.for_ros, ros.for_gazebo) and os.getenv('CI') != 'true'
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

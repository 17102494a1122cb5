"""All findings, and when and how they are reported."""

from collections.abc import Iterator

from grid_astar_planner.checkup.agreement import check_size, check_time
from grid_astar_planner.checkup.lidar import check_lidars
from grid_astar_planner.checkup.params_file import suggested_params_file
from grid_astar_planner.checkup.survey import Finding, Survey, names
from grid_astar_planner.checkup.wiring import (
    check_qos,
    check_sensor_publishers,
    check_types,
    check_velocity_chain,
)
from grid_astar_planner.safety.verdict import Level
from grid_astar_planner.settings.doctor import DoctorConfig

_MARKS = {Level.OK: 'ok', Level.WARN: 'note', Level.ERROR: 'FAIL'}


def examine(survey: Survey, config: DoctorConfig) -> list[Finding]:
    return [
        *_check_map_and_pose(survey),
        *check_lidars(survey, config),
        *check_sensor_publishers(survey, ('odom', *config.scan_topics)),
        *check_velocity_chain(survey),
        *check_types(survey),
        *check_qos(survey),
        *check_size(survey),
        *check_time(survey),
    ]


class Checkup:
    """Reports once after `listen_time`, or with `watch` at each change until nothing fails."""

    def __init__(self, config: DoctorConfig) -> None:
        self.finished = False
        self.passed = False
        self._config = config
        self._reported: list[tuple[Level, str]] = []

    def report(self, survey: Survey, listened: float) -> str | None:
        """Return the text to print after `listened` seconds, if any."""
        if listened < self._config.listen_time:
            return None
        findings = examine(survey, self._config)
        failures = sum(finding.level == Level.ERROR for finding in findings)
        self.passed = not failures
        self.finished = self.passed or not self._config.watch
        gist = [(finding.level, finding.subject) for finding in findings]
        if gist == self._reported:
            return None
        self._reported = gist
        lines = [f'{_MARKS[level]:6}{subject:13}{text}' for level, subject, text, _ in findings]
        summary = f'{failures} to put right before driving.' if failures else 'No fault found.'
        file = suggested_params_file(self._config, findings)
        return '\n'.join(
            [*lines, summary, '', '# The parameter file that the doctor would use', file, '']
        )


def _check_map_and_pose(survey: Survey) -> Iterator[Finding]:
    if survey.map_frame is None:
        publishers = survey.topic('map').publishers
        if publishers:
            why = f'{names(publishers)} has sent none; is it active, and does it latch the map?'
        else:
            why = "nothing publishes on 'map'"
        yield Finding(Level.ERROR, 'map', why)
        yield Finding(Level.WARN, 'pose', 'cannot be checked without a map')
    else:
        yield Finding(Level.OK, 'map', f'received, in frame {survey.map_frame!r}')
        level = Level.ERROR if survey.pose_problem else Level.OK
        yield Finding(level, 'pose', survey.pose_problem or "known in the map's frame")
    if survey.has_odometry:
        yield Finding(Level.OK, 'odometry', "received on 'odom'")
    else:
        text = "none on 'odom', so the watchdog cannot check how the base really moves"
        yield Finding(Level.WARN, 'odometry', text)

"""Which setting would help, measured by replaying with one change at a time."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from grid_astar_planner.model.status import Cause
from grid_astar_planner.replay.bag_info import BagInfo
from grid_astar_planner.replay.playback import Playback, Stop, play
from grid_astar_planner.replay.topics import Message


class Trial(NamedTuple):
    """One change of one setting, and the stopped time that it leaves."""

    setting: str
    value: bool | float
    stopped_seconds: float


def try_settings(messages: Iterable[Message], info: BagInfo, stops: Sequence[Stop]) -> list[Trial]:
    """Replay with each change that the causes of `stops` call for. The best comes first.

    The body, the margin and the braking are facts about the robot, and are never tried.
    """
    config = info.config
    changes: dict[str, Any] = {
        name: value
        for name, value in _candidates(info, {stop.cause for stop in stops})
        if value > config.values()[name]
    }
    if not changes:
        return []
    playbacks = [Playback(info, config.changed(**{name: changes[name]})) for name in changes]
    play(messages, playbacks)
    trials = [
        Trial(name, value, playback.stopped_seconds)
        for (name, value), playback in zip(changes.items(), playbacks, strict=True)
    ]
    return sorted(trials, key=lambda trial: round(trial.stopped_seconds, 3))


def _candidates(info: BagInfo, causes: set[Cause]) -> Iterator[tuple[str, bool | float]]:
    """Yield settings with new values. The caller drops any not above the present value."""
    config = info.config
    own_clock = [info.timings[t] for t in info.topics.sensors if t not in info.restamped]
    if Cause.BLIND in causes:
        yield 'zero_range_is_clear', info.has_zeros
        yield 'nan_range_is_clear', info.has_nans
        yield 'allow_empty_world', info.has_empty_scans
        yield 'allow_blind_turns', bool(config.robot.corners)
        if info.has_zeros or info.has_nans or any(config.robot.scan_masks):
            doubled = 2 * config.max_blind_angle
            yield 'max_blind_angle', min(doubled, config.upper_limit('max_blind_angle'))
    if Cause.STALE_SCAN in causes:
        ages = [timing.greatest_age for timing in own_clock]
        gaps = [info.timings[topic].longest_gap for topic in info.restamped]
        yield 'scan_timeout', config.next_tenth_above(max(ages + gaps), 'scan_timeout')
    if Cause.BAD_STAMP in causes and own_clock:
        lead = max(timing.greatest_lead for timing in own_clock)
        allowed = config.next_tenth_above(lead, 'max_stamp_lead')
        if lead > config.max_stamp_lead and allowed < config.scan_timeout:
            yield 'max_stamp_lead', allowed

"""What the watchdog, the follower and the odometry say about the robot's motion."""

from typing import NamedTuple

from grid_astar_planner.model.status import Blockage, Cause, Level, Status
from grid_astar_planner.model.velocity import Velocity
from grid_astar_planner.model.watchdog_state import WatchdogState
from grid_astar_planner.navigation.progress import is_moving

_COMMAND_PASSES = Cause.CLEAR, Cause.SLOWED, Cause.GIVING_WAY, Cause.BAD_ODOMETRY
_OBSTACLE_AHEAD = Cause.OBSTACLE, Cause.SLOWED, Cause.GIVING_WAY


class MotionReports(NamedTuple):
    """The latest report from each. Our follower may not be running, and odometry may be absent."""

    watchdog: WatchdogState = WatchdogState()
    follower: Status | None = None
    velocity: Velocity | None = None

    def follower_reports(self, *causes: Cause) -> bool:
        return self.follower is not None and self.follower.cause in causes

    @property
    def is_driven(self) -> bool:
        """Whether the watchdog is passing a command to the base."""
        return self.watchdog.cause in _COMMAND_PASSES and not self.watchdog.stop_message

    @property
    def is_obstructed(self) -> bool:
        """Whether an obstacle slows or stops the robot. That does not count as a stall."""
        return self.follower_reports(Cause.BLOCKED) or self.watchdog.cause in _OBSTACLE_AHEAD

    @property
    def is_stopped(self) -> bool:
        """Whether the watchdog or the follower keeps the robot at rest, for any reason."""
        return self.follower_reports(Cause.BLOCKED) or bool(self.watchdog.stop_message)

    @property
    def blockage(self) -> Blockage | None:
        """The obstacle that holds the robot, in the robot's frame."""
        return self.watchdog.blockage or (Blockage.of(self.follower) if self.follower else None)

    def explain_stall(self) -> tuple[str, bool]:
        """Return why the robot makes no progress, and whether another route may help."""
        watchdog, follower = self.watchdog, self.follower
        if watchdog.stop_message:
            is_local = watchdog.cause in (Cause.OBSTACLE, Cause.BLIND, Cause.GIVING_WAY)
            return f'the watchdog stops the robot ({watchdog.stop_message})', is_local
        if follower and follower.level != Level.OK:
            return (
                f'the follower has stopped ({follower.message})',
                follower.cause == Cause.BLOCKED,
            )
        if watchdog.cause == Cause.IDLE:
            return 'no motion is requested; check that the follower or a local planner runs', False
        if watchdog.cause == Cause.UNKNOWN:
            advice = 'check that the nodes run'
            return f'the robot does not move, and no watchdog reports; {advice}', False
        if self.velocity is not None and is_moving(self.velocity):
            return 'the base moves, but gets no further along the path', True
        advice = 'it may be stalled or unable to turn on the spot, or its pose may be frozen'
        return f'the base does not move as it is told to; {advice}', True

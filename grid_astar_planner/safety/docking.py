"""How far the robot may crawl past the usual stop, to touch a dock (S8)."""

from grid_astar_planner.model.geometry import Pose
from grid_astar_planner.model.velocity import Velocity
from grid_astar_planner.safety.motion import MotionEstimator
from grid_astar_planner.settings.watchdog import WatchdogConfig

CRAWL = 0.05  # m/s; contact does no harm if no part of the outline moves faster

_RENEWAL_DISTANCE = 0.1  # m beyond docking_distance that the robot must leave to dock again


class Docking:
    """Counts the distance crawled towards one dock, until the robot has left that dock."""

    def __init__(self, config: WatchdogConfig, motion: MotionEstimator) -> None:
        robot, self._allowance = config.robot, config.docking_distance
        self._motion, self.body = motion, robot.body
        self._overrun = CRAWL * (robot.reaction_time + CRAWL / robot.linear_deceleration / 2)
        self._crawled = 0.0
        self._last_pose: Pose | None = None  # where the robot last crawled
        self._last_drift = 0.0  # the odometry's drift at that time
        self._direction = 0j  # of the first crawl, in the robot's frame

    def crawl_in(self, request: Velocity) -> Velocity | None:
        """Return the request at docking speed, if some of the allowance is left."""
        is_slow = max(map(self.body.outline_speed, self._motion.velocities)) <= 2 * CRAWL
        has_allowance = self._crawled + self._overrun < self._allowance
        return self._crawl(request) if is_slow and has_allowance else None

    def crawl_out(self, request: Velocity) -> Velocity | None:
        """Return the request at docking speed, if it leads back out of the dock."""
        if (complex(request.x, request.y) * self._direction.conjugate()).real >= 0:
            return None
        return self._crawl(request)

    def advance(self, crawling: Velocity | None, now: float, elapsed: float) -> None:
        """Count the last cycle's crawl. Pushing against the dock uses up the allowance too."""
        if crawling:
            speeds = map(self.body.outline_speed, (crawling, *self._motion.velocities))
            self._crawled += max(speeds) * elapsed
            self._last_pose, self._last_drift = self._motion.pose(now), self._motion.drift.shift
            self._direction = self._direction or complex(crawling.x, crawling.y)
        elif self._last_pose:
            away = self._motion.pose(now).distance_to(self._last_pose)
            drift = self._motion.drift.shift - self._last_drift
            if away - drift > self._allowance + _RENEWAL_DISTANCE:
                self._crawled, self._last_pose, self._direction = 0.0, None, 0j

    def _crawl(self, request: Velocity) -> Velocity:
        return request.scaled(CRAWL / max(self.body.outline_speed(request), CRAWL))

"""How far the robot may crawl past the usual stop, to touch a dock (S8)."""

from grid_astar_planner.model.body import Body
from grid_astar_planner.model.geometry import Pose
from grid_astar_planner.model.velocity import Velocity
from grid_astar_planner.safety.motion import MotionEstimator
from grid_astar_planner.settings.watchdog import WatchdogConfig

CRAWL = 0.05  # m/s of any part of the outline, at which a touch does no harm

_LEAVING = 0.1  # m beyond docking_distance that the robot must have gone before it may dock again


class Docking:
    """Keeps account of one crawl, until the robot has left the place."""

    def __init__(self, config: WatchdogConfig, motion: MotionEstimator, body: Body) -> None:
        self._motion, self._pace = motion, body.outline_speed
        self._distance = config.docking_distance
        self._overrun = CRAWL * (
            config.robot.reaction_time + CRAWL / config.robot.linear_deceleration / 2
        )
        self._crawled = 0.0
        self._place: Pose | None = None  # where it last crawled
        self._drift = 0.0  # of the odometry, by then
        self._heading = 0j  # in which it did so

    def way_in(self, request: Velocity) -> Velocity | None:
        """Return the request at docking speed, if some of the distance is left."""
        is_slow = all(self._pace(each) <= 2 * CRAWL for each in self._motion.velocities)
        if not (is_slow and self._crawled + self._overrun < self._distance):
            return None
        return self._crawl(request)

    def way_out(self, request: Velocity) -> Velocity | None:
        """Return the request at docking speed, if it leads back from a crawl."""
        if (complex(request.x, request.y) * self._heading.conjugate()).real >= 0:
            return None
        return self._crawl(request)

    def advance(self, crawling: Velocity | None, now: float, elapsed: float) -> None:
        """Count the time just gone. A base that is held back uses up the distance too."""
        if crawling:
            paces = map(self._pace, (crawling, *self._motion.velocities))
            self._crawled += max(paces) * elapsed
            self._place, self._drift = self._motion.pose(now), self._motion.drift.shift
            self._heading = self._heading or complex(crawling.x, crawling.y)
        elif self._place:
            away = self._motion.pose(now).distance_to(self._place)
            if away - (self._motion.drift.shift - self._drift) > self._distance + _LEAVING:
                self._crawled, self._place, self._heading = 0.0, None, 0j

    def _crawl(self, request: Velocity) -> Velocity:
        return request.scaled(CRAWL / max(self._pace(request), CRAWL))

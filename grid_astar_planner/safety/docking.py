"""How far the robot may crawl past the usual stop, to touch a dock (S23)."""

from grid_astar_planner.model.body import Body
from grid_astar_planner.model.velocity import REST, Velocity
from grid_astar_planner.safety.motion import Motion, Whereabouts
from grid_astar_planner.settings.watchdog import WatchdogConfig

SPEED = 0.05  # m/s, of any part of the outline

_LEAVING = 0.1  # m beyond docking_distance that the robot must have gone before it may dock again


class Docking:
    """Keeps account of one crawl, until the robot has left the place."""

    def __init__(self, config: WatchdogConfig, motion: Motion, body: Body) -> None:
        self._motion, self._pace = motion, body.pace
        self._distance = config.docking_distance
        self._overrun = SPEED * (
            config.robot.reaction_time + SPEED / config.robot.linear_deceleration / 2
        )
        self._crawled = 0.0
        self._place: Whereabouts | None = None  # where it last crawled
        self._heading = 0j  # in which it did so

    def way_in(self, request: Velocity) -> Velocity | None:
        """Return the request at docking speed, if some of the distance is left."""
        is_slow = all(self._pace(each) <= 2 * SPEED for each in self._motion.velocities)
        if request == REST or not (is_slow and self._crawled + self._overrun < self._distance):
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
            self._place = self._motion.whereabouts(now)
            self._heading = self._heading or complex(crawling.x, crawling.y)
        elif self._place:
            moved = self._motion.whereabouts(now).since(self._place)
            shortfall = moved.most_error if moved.shift.real < 0 else moved.least_error
            if abs(moved.shift) - abs(shortfall) > self._distance + _LEAVING:
                self._crawled, self._place, self._heading = 0.0, None, 0j

    def _crawl(self, request: Velocity) -> Velocity:
        return request.scaled(SPEED / max(self._pace(request), SPEED))

"""Decides whether a trip has arrived, needs a recovery, or must be given up."""

import math
from collections.abc import Mapping

import numpy as np

from grid_astar_planner.costmap.layered import LayeredCostmap
from grid_astar_planner.model.geometry import Floats, Pose, as_xy, wrap_angle
from grid_astar_planner.model.route import Route, RouteCursor
from grid_astar_planner.model.status import Blockage, Cause, Level, Status
from grid_astar_planner.navigation.motion_reports import MotionReports
from grid_astar_planner.navigation.plan_output import PlanOutput
from grid_astar_planner.navigation.progress import REST_TIME, ProgressChecker
from grid_astar_planner.navigation.replanner import Replanner
from grid_astar_planner.navigation.trip import Trip
from grid_astar_planner.settings.navigation import NavigatorConfig

_HANDOVER_TIME = 0.5  # s that a local planner is given to take up a new path
_REPORT_DELAY = 1.0  # s for which the robot is stopped before the status says so
_OBSTACLE_WIDTH = np.linspace(-0.2, 0.2, 5)  # m; only an obstacle's nearest point is reported
_TURNING_MARGIN = 0.1  # m; a mark fills a cell, and the body must be able to turn away from it
_OVERTIME = 30.0  # s beyond route_timeout for driving a route that has just opened


class TripSupervisor:
    """Watches the robot follow its routes. A method returns a `Status` to end the trip."""

    def __init__(
        self, trip: Trip, costmap: LayeredCostmap, output: PlanOutput, config: NavigatorConfig
    ) -> None:
        self.trip, self.replanner = trip, Replanner(trip, costmap, output, config)
        self.progress = ProgressChecker(config)
        self.recoveries = 0
        trip.history.timeout = config.route_timeout
        self._costmap, self._output, self._config = costmap, output, config
        self._robot: Pose | None = None  # its last known pose
        self._reports = MotionReports()
        self._route_age = self._stopped_for = 0.0  # s

    def step(
        self, robot: Pose, reports: MotionReports, now: float, elapsed: float
    ) -> Status | None:
        self._robot, self._reports = robot, reports
        gain = self.replanner.update_pose(robot, now)
        self.progress.track_motion(robot, reports.velocity, elapsed)
        if self.progress.is_pose_frozen:
            advice = 'check the localisation, and that the wheels grip'
            return self._failure(f'the pose is frozen, though the wheels turn; {advice}')
        if (cursor := self.replanner.cursor) is None:
            return self.count_waiting_time(elapsed)
        self._track_progress(robot, gain, elapsed)
        # After a stall, the pose alone may only have drifted to the route's end.
        may_end = not self.progress.stall_reason or reports.follower_reports(Cause.ARRIVED)
        if may_end and cursor.remaining <= self._config.arrival_tolerance:
            if self.replanner.failure:  # the route ends where the robot waits
                if self.progress.at_rest_for >= REST_TIME or self._is_stalled:
                    self.replanner.end_approach()
                return None
            if self._ends_at_map_edge(cursor.route):
                return self._wait_at_map_edge(elapsed)
            if self._has_settled(robot):
                return self._arrival(robot, cursor.route)
        if ending := self._check_timeout() or self._recover(robot, cursor):
            return ending
        self._report()
        return None

    def count_waiting_time(self, elapsed: float) -> Status | None:
        """Call this while there is no route, no map or no pose."""
        self.trip.history.add_time(elapsed, is_waiting=True)
        status = self._output.status
        if status and self.trip.history.waited_for > self._config.route_timeout:
            return self._failure(status.detail, status.cause, Blockage.of(status))
        return None

    def on_new_route(self, route: Route) -> None:
        if not route.kept:
            self._route_age = 0.0
        self._report()

    def _track_progress(self, robot: Pose, gain: float, elapsed: float) -> None:
        history, is_obstructed = self.trip.history, self._reports.is_obstructed
        history.add_pose(robot)
        history.add_time(elapsed, is_waiting=is_obstructed)
        if self.progress.track_gain(gain, elapsed, is_obstructed):
            history.add_step(robot, is_blocked=bool(self.replanner.failure))
        self._route_age += elapsed
        self._stopped_for = self._stopped_for + elapsed if self._reports.is_stopped else 0.0

    @property
    def _is_stalled(self) -> bool:
        return self.progress.stalled_for > self._config.progress_timeout

    # At the route's end

    def _ends_at_map_edge(self, route: Route) -> bool:
        goals = self.trip.goals
        return bool(self._costmap.proxy_goal_for(goals[0])) or not route.leads_to(goals[-1])

    def _wait_at_map_edge(self, elapsed: float) -> Status | None:
        self.progress.stalled_for = 0.0
        detail = 'the robot is at the edge of the map, which does not grow towards the goal'
        self._output.report(Level.WARN, Cause.GOAL_OUTSIDE_MAP, self.trip.prefix(0) + detail)
        return self.count_waiting_time(elapsed)

    def _has_settled(self, robot: Pose) -> bool:
        """Whether the robot is on the goal's heading, and nothing will move it any more."""
        yaw_error = abs(wrap_angle(robot.yaw - self.trip.goals[-1].yaw))
        is_aligned = self.trip.any_yaw or yaw_error <= self._config.arrival_yaw_tolerance
        if self._reports.is_driven or not is_aligned:
            return False
        is_following = self._reports.follower_reports(Cause.FOLLOWING, Cause.BLOCKED)
        is_at_rest = self.progress.at_rest_for >= REST_TIME and self._route_age >= _HANDOVER_TIME
        return self._is_stalled or (is_at_rest and not is_following)

    def _arrival(self, robot: Pose, route: Route) -> Status:
        offset = robot.distance_to(self.trip.goals[-1])
        if route.goal_offset:
            detail = f'{offset:.2f} m from the goal, as the goal itself is blocked'
        elif offset > self._config.arrival_tolerance / 2:
            detail = f'{offset:.2f} m from the goal, where the local planner ended'
        else:
            offset, detail = 0.0, 'at the goal'
        detail = '; '.join([detail, *self.trip.past_notes])
        return Status(Level.OK, Cause.ARRIVED, detail, {'goal_offset': f'{offset:.3f}'})

    # On the way

    def _check_timeout(self) -> Status | None:
        overdue = self.trip.history.waited_for - self._config.route_timeout
        if overdue > 0 and self._reports.is_obstructed:
            return self._failure(self._reports.explain_stall()[0], blockage=self._blockage())
        if overdue > _OVERTIME:
            return self._failure('the robot goes back and forth, as each way is blocked in turn')
        return None

    def _recover(self, robot: Pose, cursor: RouteCursor) -> Status | None:
        if self._is_stalled:
            return self._recover_from_stall(cursor)
        if self.progress.obstructed_for >= self._config.standoff_time:
            self.progress.obstructed_for = 0.0
            self._recover_from_obstruction(robot)
        has_ended = self._reports.follower_reports(Cause.ARRIVED, Cause.STOPPED)
        if has_ended and min(self._route_age, self.progress.at_rest_for) > 2 * _HANDOVER_TIME:
            self._plan_again('the follower ended short of the goal')
        return None

    def _recover_from_stall(self, cursor: RouteCursor) -> Status | None:
        """Try one other route if the cause may lie just ahead. Fail at the second stall."""
        reason, may_go_round = self._reports.explain_stall()
        if self.progress.stall_reason or not may_go_round:
            return self._failure(reason)
        self.progress.stall_reason, self.progress.stalled_for = reason, 0.0
        radius = self._config.robot.body.radius
        ahead = radius + self._config.robot.safety_margin + _TURNING_MARGIN
        if cursor.remaining > ahead + 2 * radius:  # or the mark would block the goal
            self._avoid(cursor.route.points_at(np.array([cursor.along + ahead])), 'odom', math.inf)
        return None

    def _recover_from_obstruction(self, robot: Pose) -> None:
        """Mark the obstacle nearer than it is, so that a new route keeps more clearance."""
        body, blockage = self._config.robot.body, self._reports.blockage
        # No route avoids something that already touches the robot.
        if blockage and body.clearance(np.array([blockage.place]))[0] > 0:
            nearest = body.outline[np.abs(body.outline - blockage.place).argmin()]
            halfway = (nearest + blockage.place) / 2
            across = halfway + _OBSTACLE_WIDTH * 1j * np.exp(1j * np.angle(halfway))
            points = robot.to_parent(as_xy(across))
            self._avoid(points, blockage.source, self._config.standoff_time)

    def _avoid(self, points: Floats, source: str, blocked_for: float) -> None:
        """Mark `points`. A car replans instead: it may be off its route, unable to steer back."""
        self.recoveries += 1
        if self._config.robot.is_car:
            self._plan_again('the car cannot go on along its path')
        else:
            self._costmap.obstacles.report(points, source, blocked_for)

    def _plan_again(self, reason: str) -> None:
        self.replanner.suspend(Status(Level.WARN, Cause.REPLANNING, reason))

    # Statuses

    def _report(self) -> None:
        if (cursor := self.replanner.cursor) is None:
            return
        report, where = self._output.report, _values_of(self._blockage())
        if reason := self.progress.stall_reason:
            report(Level.WARN, Cause.STUCK, f'{reason}; trying another way', where)
        elif self._stopped_for >= _REPORT_DELAY:
            report(Level.WARN, Cause.HELD, self._reports.explain_stall()[0], where)
        elif self.progress.stalled_for >= self._config.progress_timeout / 2:
            report(Level.WARN, Cause.STUCK, self._reports.explain_stall()[0], where)
        elif failure := self.replanner.failure:
            report(*failure)
        else:
            moved = '; '.join(self.trip.moved_goal_notes(self.trip.legs))
            report(Level.OK, Cause.FOLLOWING, cursor.route.note or moved or 'the route is clear')

    def _blockage(self) -> Blockage | None:
        """Return what holds the robot, in the map's frame."""
        if not (self._robot and (blockage := self._reports.blockage)):
            return None
        x, y = self._robot.to_parent((blockage.place.real, blockage.place.imag))
        return blockage._replace(place=complex(x, y))

    def _failure(
        self, reason: str, cause: Cause = Cause.STUCK, blockage: Blockage | None = None
    ) -> Status:
        goal, robot = self.trip.goals[-1], self._robot
        place = f'at ({robot.x:.2f}, {robot.y:.2f})' if robot else 'not located'
        leg = '' if reason.startswith('waypoint') else self.trip.prefix(0)
        summary = f'gave up on the goal ({goal.x:.2f}, {goal.y:.2f}) with the robot {place}'
        return Status(Level.ERROR, cause, f'{summary}: {leg}{reason}', _values_of(blockage))


def _values_of(blockage: Blockage | None) -> Mapping[str, str]:
    return blockage.values if blockage else {}

"""The follower node."""

import contextlib

from grid_astar_planner.model.status import Cause, Level, Status
from grid_astar_planner.ros.actions import JobServer, send_last_results
from grid_astar_planner.ros.bus import RosBus
from grid_astar_planner.ros.parameters import declare_settings
from grid_astar_planner.ros.qos import PollingNode
from grid_astar_planner.ros.running import fastest_executor, run_node
from grid_astar_planner.settings.navigation import FollowerConfig
from grid_astar_planner.wiring.follower import wire_follower


class FollowerNode(PollingNode):
    """The follower's wiring, and the actions that drive without a planner."""

    def __init__(self) -> None:
        super().__init__('follower')
        bus = RosBus(self).listen_to_tf()
        self._behaviors = wire_follower(bus, declare_settings(self, FollowerConfig))
        self._actions: list[JobServer] = []
        with contextlib.suppress(ImportError):  # nav2_msgs is optional
            from grid_astar_planner.ros.behavior_actions import serve_behaviors

            self._actions = serve_behaviors(self, bus, self._behaviors)

    def destroy_node(self) -> None:
        self._behaviors.end(Status(Level.WARN, Cause.EXITED, 'the follower is not running'))
        send_last_results(self, self._actions)
        super().destroy_node()


def main() -> None:
    run_node(FollowerNode, fastest_executor)


if __name__ == '__main__':
    main()

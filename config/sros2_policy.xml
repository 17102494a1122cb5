<?xml version="1.0" encoding="UTF-8"?>
<!--
  Who may use which topic and service; all else is refused. See docs/security.md.

  To adapt a copy: set `ns` and `scans` below, rename each topic that you remap, and replace the
  two EXAMPLE enclaves. Only the watchdog's enclave may ever publish on the base's topics.
  sros2 fails on a comment between two enclaves, so keep comments inside them.
-->
<!DOCTYPE policy [
  <!-- The launch argument `namespace`, such as "/robot1", or "" for none. -->
  <!ENTITY ns "">
  <!-- The parameters `scan_topics`, `cloud_topics`, `range_topics` and `cliff_topics`. -->
  <!ENTITY scans "<topic>scan</topic>">
  <!-- What every ROS node needs: its log, the time, and its own services. -->
  <!ENTITY basics "
    <topics publish='ALLOW'><topic>/rosout</topic><topic>/parameter_events</topic></topics>
    <topics subscribe='ALLOW'><topic>/clock</topic><topic>/parameter_events</topic></topics>
    <services reply='ALLOW'><service>~/*</service></services>">
  <!-- `load` picks the watchdog's outline, so only those whom it believes may publish that. -->
  <!ENTITY sensors "
    &scans;<topic>odom</topic><topic>tf</topic><topic>tf_static</topic><topic>load</topic>">
  <!ENTITY base "<topic>cmd_vel</topic><topic>drive</topic>">
  <!ENTITY maps "<topic>map</topic><topic>keepout_mask</topic><topic>speed_mask</topic>">
]>
<policy version="0.2.0">
  <enclaves>
    <enclave path="&ns;/watchdog">
      <profiles>
        <profile ns="&ns;/" node="watchdog">
          &basics;
          <topics publish="ALLOW">
            &base;
            <topic>watchdog/stop</topic>
            <topic>watchdog/status</topic>
            <topic>watchdog/area</topic>
            <topic>watchdog/movers</topic>
            <topic>/diagnostics</topic>
          </topics>
          <topics subscribe="ALLOW">
            &sensors;
            <topic>cmd_vel_in</topic>
            <topic>cmd_vel_dock</topic>
            &base;
            <topic>emergency_stop</topic>
          </topics>
        </profile>
        <profile ns="&ns;/" node="backstop">
          &basics;
          <topics publish="ALLOW">&base;</topics>
        </profile>
      </profiles>
    </enclave>

    <enclave path="&ns;/planner">
      <profiles>
        <profile ns="&ns;/" node="planner">
          &basics;
          <topics publish="ALLOW">
            <topic>plan</topic>
            <topic>planner/heartbeat</topic>
            <topic>planner/status</topic>
            <topic>planner/blockage</topic>
            <topic>planner/lanes</topic>
            <topic>planner/costmap</topic>
            <topic>/diagnostics</topic>
          </topics>
          <topics subscribe="ALLOW">
            &sensors; &maps;
            <topic>map_updates</topic>
            <topic>goal_pose</topic>
            <topic>watchdog/movers</topic>
            <topic>follower/status</topic>
            <topic>watchdog/status</topic>
          </topics>
          <services reply="ALLOW">
            <service>bt_navigator/get_state</service>
            <service>global_costmap/clear_*</service>
            <service>global_costmap/get_costmap</service>
            <service>local_costmap/clear_*</service>
            <service>local_costmap/get_costmap</service>
            <service>lifecycle_manager_navigation/*</service>
          </services>
          <actions execute="ALLOW">
            <action>navigate_to_pose</action>
            <action>navigate_through_poses</action>
            <action>follow_waypoints</action>
            <action>compute_path_to_pose</action>
            <action>compute_path_through_poses</action>
          </actions>
        </profile>
        <profile ns="&ns;/" node="planner_server">
          <!-- Under Nav2. An enclave's profiles add up, so these are only what it needs besides. -->
          &basics;
          <topics publish="ALLOW">
            <topic>bond</topic>
            <topic>global_costmap/costmap</topic>
            <topic>navigate_to_pose/_action/feedback</topic>
            <topic>~/transition_event</topic>
          </topics>
          <topics subscribe="ALLOW">
            <topic>keepout_filter_mask</topic>
            <topic>global_costmap/costmap</topic>
            <topic>global_costmap/costmap_updates</topic>
            <topic>global_costmap/published_footprint</topic>
            <topic>navigate_to_pose/_action/feedback</topic>
            <topic>navigate_to_pose/_action/status</topic>
          </topics>
          <services reply="ALLOW"><service>is_path_valid</service></services>
          <services request="ALLOW">
            <service>*/_action/cancel_goal</service>
            <service>navigate_to_pose/_action/send_goal</service>
            <service>global_costmap/clear_*</service>
          </services>
        </profile>
      </profiles>
    </enclave>

    <enclave path="&ns;/follower">
      <profiles>
        <profile ns="&ns;/" node="follower">
          &basics;
          <topics publish="ALLOW">
            <topic>cmd_vel_in</topic>
            <topic>follower/status</topic>
            <topic>/diagnostics</topic>
          </topics>
          <topics subscribe="ALLOW">
            &sensors;
            <topic>plan</topic>
            <topic>planner/heartbeat</topic>
            <topic>keepout_mask</topic>
            <topic>speed_mask</topic>
            <topic>speed_limit</topic>
            <topic>watchdog/status</topic>
          </topics>
          <actions execute="ALLOW">
            <action>follow_path</action>
            <action>spin</action>
            <action>backup</action>
            <action>drive_on_heading</action>
          </actions>
        </profile>
      </profiles>
    </enclave>

    <enclave path="&ns;/map_publisher">
      <profiles>
        <profile ns="&ns;/" node="map_publisher">
          &basics;
          <topics publish="ALLOW">&maps;</topics>
        </profile>
        <profile ns="&ns;/" node="keepout_mask_publisher">&basics;</profile>
        <profile ns="&ns;/" node="speed_mask_publisher">&basics;</profile>
      </profiles>
    </enclave>

    <enclave path="&ns;/simulator">
      <!-- It stands in for the drivers, so delete this enclave on a real robot. -->
      <profiles>
        <profile ns="&ns;/" node="simulator">
          &basics;
          <topics publish="ALLOW">&sensors;</topics>
          <topics subscribe="ALLOW">&base;<topic>load</topic><topic>clicked_point</topic></topics>
        </profile>
      </profiles>
    </enclave>

    <enclave path="&ns;/doctor">
      <profiles>
        <profile ns="&ns;/" node="doctor">
          &basics;
          <topics subscribe="ALLOW">&sensors;<topic>map</topic></topics>
          <services request="ALLOW">
            <service>/*/list_parameters</service>
            <service>/*/get_parameters</service>
          </services>
        </profile>
      </profiles>
    </enclave>

    <enclave path="&ns;/drivers">
      <!-- EXAMPLE: your base, lift, sensors, localiser and stop button. The watchdog believes them. -->
      <profiles>
        <profile ns="&ns;/" node="base">
          &basics;
          <topics publish="ALLOW">&sensors;<topic>emergency_stop</topic></topics>
          <topics subscribe="ALLOW">
            &sensors;
            &base;
            <topic>watchdog/stop</topic>
            <topic>watchdog/status</topic>
          </topics>
        </profile>
      </profiles>
    </enclave>

    <enclave path="&ns;/operator">
      <!-- EXAMPLE: a person at the `ros2` command, who may watch, drive, stop and reset. -->
      <profiles>
        <profile ns="/" node="_ros2cli*">
          &basics;
          <topics subscribe="ALLOW"><topic>/*</topic></topics>
          <topics publish="ALLOW">
            <topic>&ns;/goal_pose</topic>
            <topic>&ns;/cmd_vel_in</topic>
            <topic>&ns;/emergency_stop</topic>
          </topics>
          <services request="ALLOW">
            <service>&ns;/watchdog/reset</service>
            <service>&ns;/planner/clear_obstacles</service>
            <service>&ns;/planner/pause</service>
          </services>
          <actions call="ALLOW">
            <action>&ns;/navigate_to_pose</action>
            <action>&ns;/follow_waypoints</action>
          </actions>
        </profile>
      </profiles>
    </enclave>
  </enclaves>
</policy>

# One description of the robot, read by every node and by the command line (--params-file).
# The values are the defaults: uncomment what you change. docs/robot.md explains how to measure them.
/**:
  ros__parameters:
    # robot: turtlebot4  # a shipped description, which the lines below override
    robot_base_frame: base_link
    # robot_radius: 0.22
    # footprint: '[[0.3, 0.2], [-0.3, 0.2], [-0.3, -0.2], [0.3, -0.2]]'  # replaces the radius

    # scan_topics: [scan]
    # One entry for each topic:
    # scan_mounts: ['0.1 0 3.1416 upside_down']  # X Y YAW; without it, tf2 is asked
    # scan_masks: ['2.3 2.4, -2.4 -2.3']         # sectors that show the robot itself
    # zero_range_is_clear: false
    # nan_range_is_clear: false

    # cloud_topics: [camera/depth/points]  # by default none
    # robot_height: 1.8

    # docs/site.md explains these, which are empty by default.
    # range_topics: [sonar, infrared]
    # cliff_topics: [cliff_left, cliff_right]
    # cliff_mounts: ['0.19 0.1', '0.19 -0.1']
    # load_footprints: ['shelf [[0.35, 0.3], [-0.35, 0.3], [-0.35, -0.3], [0.35, -0.3]]']
    # one_way_lanes: ['4.5 2 7.5 2 1.6']

    # max_linear_speed: 0.25
    # max_angular_speed: 1.0
    # linear_deceleration: 0.5
    # angular_deceleration: 2.0
    # reaction_time: 0.2
    # safety_margin: 0.03

    # enable_stamped_cmd_vel: false

    # The watchdog. The doctor reads these too.
    # scan_timeout: 0.5
    # command_timeout: 0.5
    # release_delay: 0.5
    # allow_blind_turns: false
    # docking_distance: 0.0
    # emergency_stop_timeout: 0.0

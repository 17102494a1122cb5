"""What the watchdog would have done on a recording. Only `bag` needs the rosbags library."""

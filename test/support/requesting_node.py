"""An upstream in a process of its own, which asks for 0.2 m/s at the rate given."""

import time

import rclpy
from geometry_msgs.msg import Twist, Vector3

if __name__ == '__main__':
    rclpy.init()
    node = rclpy.create_node('upstream')
    period = 1 / node.declare_parameter('rate', 10).value
    publisher = node.create_publisher(Twist, 'cmd_vel_in', 1)
    request, due = Twist(linear=Vector3(x=0.2)), time.monotonic()
    while True:
        publisher.publish(request)
        due += period
        time.sleep(max(due - time.monotonic(), 0))

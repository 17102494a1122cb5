"""Small bags, written with rosbags, of a robot that drives along x towards a wall."""

import math

import numpy as np
from scipy.spatial.transform import Rotation
from shared_data import skip_or_fail

try:
    from rosbags import rosbag1, rosbag2
    from rosbags.typesys import Stores, get_types_from_msg, get_typestore
except ImportError:
    skip_or_fail('the replay tests need rosbags; ./dev test sets that up')

FORMATS = ('bag', 'db3', 'mcap')
EPOCH = 1_700_000_000  # s, the recorder's clock at the start
SPEED = 0.2  # m/s
ANGLES = np.linspace(-math.pi, math.pi, 180, endpoint=False)


def room(wall=3.0, yaw=0.0):
    """The ranges in a round room of 3 m, of a lidar turned by `yaw`, with a wall across x."""
    return np.minimum(3.0, wall / np.maximum(np.cos(ANGLES + yaw), 1e-9))


def times(start, end, period=0.1):
    return np.arange(start, end + 1e-6, period).tolist()


class Recording:
    """Collects messages, each with its time from the start, and then writes them."""

    def __init__(self, kind='mcap'):
        self.kind, self.rows = kind, []
        self.store = get_typestore(Stores.ROS1_NOETIC if kind == 'bag' else Stores.ROS2_JAZZY)
        if kind == 'bag':
            definition = 'geometry_msgs/TransformStamped[] transforms'
            self.store.register(get_types_from_msg(definition, 'tf2_msgs/msg/TFMessage'))

    def scans(self, when, ranges=lambda _: room(), topic='/scan', frame='base_link', delay=0.0):
        step = ANGLES[1] - ANGLES[0]
        for time in when:
            layout = ANGLES[0], ANGLES[-1], step, 0.0, 0.0, 0.05, 10.0
            values = np.asarray(ranges(time), np.float32), np.zeros(0, np.float32)
            header = self._header(time - delay, frame)
            self._add(topic, time, 'sensor_msgs/LaserScan', header, *layout, *values)
        return self

    def clouds(self, when, cloud_at, topic='/camera/points', frame='eye'):
        for time in when:
            cloud = cloud_at(time)
            fields = [
                self._make('sensor_msgs/PointField', name, *where, 1)
                for name, where in cloud.fields.items()
            ]
            layout = cloud.height, cloud.width, fields, False, cloud.point_step, cloud.row_step
            data = np.frombuffer(cloud.data, np.uint8)
            self._add(
                topic,
                time,
                'sensor_msgs/PointCloud2',
                self._header(time, frame),
                *layout,
                data,
                False,
            )
        return self

    def ranges(self, when, distance_at, name):
        for time in when:
            variance = [] if self.kind == 'bag' else [0.0]
            fields = self._header(time, name), 0, 0.5, 0.02, 2.0, distance_at(time), *variance
            self._add(f'/{name}', time, 'sensor_msgs/Range', *fields)
        return self

    def commands(self, when, speed=SPEED, topic='/cmd_vel', stamped=False, delay=0.0):
        for time in when:
            twist = self._twist(speed)
            if stamped:
                header = self._header(time - delay, 'base_link')
                self._add(topic, time, 'geometry_msgs/TwistStamped', header, twist)
            else:
                self.rows.append((time, topic, twist))
        return self

    def odometry(self, when, start=(0.0, 0.0), topic='/odom'):
        for time in when:
            position = self._make('geometry_msgs/Point', start[0] + SPEED * time, start[1], 0.0)
            heading = self._make('geometry_msgs/Quaternion', 0.0, 0.0, 0.0, 1.0)
            pose = self._make('geometry_msgs/Pose', position, heading)
            parts = (
                self._make('geometry_msgs/PoseWithCovariance', pose, np.zeros(36)),
                self._make('geometry_msgs/TwistWithCovariance', self._twist(SPEED), np.zeros(36)),
            )
            header = self._header(time, 'odom')
            self._add(topic, time, 'nav_msgs/Odometry', header, 'base_link', *parts)
        return self

    def transform(self, parent, child, x=0.0, y=0.0, rpy=(0, 0, 0), topic='/tf_static', time=1.0):
        shift = self._make('geometry_msgs/Vector3', x, y, 0.1)
        turn = self._make('geometry_msgs/Quaternion', *Rotation.from_euler('xyz', rpy).as_quat())
        transform = self._make('geometry_msgs/Transform', shift, turn)
        header = self._header(time, parent)
        link = self._make('geometry_msgs/TransformStamped', header, child, transform)
        self._add(topic, time, 'tf2_msgs/TFMessage', [link])
        return self

    def write(self, folder, name='drive', compression=None):
        """Return the file of a ROS 1 bag, or the folder of a ROS 2 one."""
        if self.kind == 'bag':
            path = folder / f'{name}.bag'
            writer, serialize = rosbag1.Writer(path), self.store.serialize_ros1
        else:
            path = folder / name
            plugin = rosbag2.StoragePlugin['MCAP' if self.kind == 'mcap' else 'SQLITE3']
            writer = rosbag2.Writer(path, version=9, storage_plugin=plugin)
            serialize = self.store.serialize_cdr
        if compression:
            mode = rosbag2.CompressionMode[compression]
            writer.set_compression(mode, rosbag2.CompressionFormat.ZSTD)
        with writer:
            connections = {}
            for time, topic, message in sorted(self.rows, key=lambda row: row[0]):
                key = topic, message.__msgtype__
                if key not in connections:
                    connections[key] = writer.add_connection(*key, typestore=self.store)
                writer.write(connections[key], _nanoseconds(time), serialize(message, key[1]))
        return path

    def _make(self, kind, *fields):
        return self.store.types[kind.replace('/', '/msg/')](*fields)

    def _add(self, topic, time, kind, *fields):
        self.rows.append((time, topic, self._make(kind, *fields)))

    def _header(self, time, frame):
        stamp = self._make('builtin_interfaces/Time', *divmod(_nanoseconds(time), 10**9))
        sequence = [0] if self.kind == 'bag' else []
        return self._make('std_msgs/Header', *sequence, stamp, frame)

    def _twist(self, speed):
        parts = (self._make('geometry_msgs/Vector3', x, 0.0, 0.0) for x in (speed, 0.0))
        return self._make('geometry_msgs/Twist', *parts)


def clear_drive(kind='mcap', **scan_options):
    """Four seconds with nothing in the way."""
    return Recording(kind).scans(times(0, 4), **scan_options).commands(times(0, 4))


def wall_drive(kind='mcap', yaw=0.0, lead=0.0, **scan_options):
    """Up to a wall at x = 1, with the lidar `lead` ahead. The commands are zero from 3.5 s."""

    def ranges(time):
        return room(1.0 - lead - SPEED * min(time, 3.5), yaw)

    recording = Recording(kind).scans(times(0, 4), ranges, **scan_options)
    return recording.commands(times(0, 3.4)).commands([3.5], speed=0.0)


def storage_file(path):
    return path if path.is_file() else next(f for f in path.iterdir() if f.suffix != '.yaml')


def _nanoseconds(time):
    return EPOCH * 10**9 + round(time * 1e9)

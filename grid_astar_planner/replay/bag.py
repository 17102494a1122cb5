"""Reading ROS 1, SQLite and MCAP recordings. Every fault becomes a one-line ValueError."""

import heapq
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from operator import itemgetter
from pathlib import Path

from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from grid_astar_planner.replay.topics import TRANSFORMS, Message

_Reader = rosbag1.Reader | rosbag2.Reader

_REPAIR_TOOLS = {'.bag': 'rosbag reindex', '.db3': 'sqlite3 .recover', '.mcap': 'mcap recover'}
_LONGEST_SILENCE = 3600.0  # s; a wrong timestamp would otherwise be replayed for years


class Bag:
    """An open recording. It can be read any number of times, and keeps no message."""

    def __init__(self, readers: Sequence[_Reader], repair_tool: str) -> None:
        self._readers, self._repair_tool = readers, repair_tool
        self._start = min(reader.start_time for reader in readers)  # ns
        self.start_time = self._start * 1e-9  # s, on the recorder's clock
        self.duration = (max(reader.end_time for reader in readers) - self._start) * 1e-9
        self.is_ros1 = isinstance(readers[0], rosbag1.Reader)
        self.topics_by_type: dict[str, set[str]] = {}
        for reader in readers:
            for connection in reader.connections:
                if connection.msgcount:
                    self.topics_by_type.setdefault(connection.msgtype, set()).add(connection.topic)

        # The types that are read are the same in every release, so the bag's own definitions,
        # which older bags lack, are not needed.
        types = get_typestore(Stores.ROS1_NOETIC if self.is_ros1 else Stores.ROS2_JAZZY)
        if self.is_ros1:
            definition = 'geometry_msgs/TransformStamped[] transforms'
            types.register(get_types_from_msg(definition, TRANSFORMS))
        self._deserialize = types.deserialize_ros1 if self.is_ros1 else types.deserialize_cdr

    def messages(self, topics: Collection[str]) -> Iterator[Message]:
        """Yield the messages of `topics` in the order of their arrival."""
        with _reporting_damage(self._repair_tool):
            streams = [
                reader.messages(connections)
                for reader in self._readers
                if (connections := [each for each in reader.connections if each.topic in topics])
            ]
            latest = 0.0
            for connection, nanoseconds, data in heapq.merge(*streams, key=itemgetter(1)):
                time = (nanoseconds - self._start) * 1e-9
                if abs(time - latest) > _LONGEST_SILENCE:
                    raise ValueError(f'its time jumps by {time - latest:,.0f} s at {latest:.1f} s')
                latest = max(latest, time)
                content = self._deserialize(data, connection.msgtype)
                yield Message(connection.topic, latest, content)


@contextmanager
def open_bag(path: Path) -> Iterator[Bag]:
    """Open a bag's folder, with or without its metadata, or a single file."""
    metadata = path / 'metadata.yaml'  # empty if the recorder was killed, or the disk was full
    sources = [path] if metadata.exists() and metadata.stat().st_size else _storage_files(path)
    suffixes = [file.suffix for file in (path, *sorted(path.glob('*'))) if file.is_file()]
    tool = next((_REPAIR_TOOLS[s] for s in suffixes if s in _REPAIR_TOOLS), 'ros2 bag reindex')
    with ExitStack() as stack:
        with _reporting_damage(tool):
            readers = [_reader(source) for source in sources]
            for reader in readers:
                stack.enter_context(reader)
            bag = Bag(readers, tool)
        yield bag


def _storage_files(path: Path) -> list[Path]:
    """Return the file itself, or the parts of a ROS 2 bag: NAME_0, NAME_1 and so on."""
    files = [path] if path.is_file() else sorted(path.iterdir())
    files = [file for file in files if file.suffix in _REPAIR_TOOLS and file.is_file()]
    if not files:
        raise ValueError("not a recording; give a bag's folder, or a .bag, .db3 or .mcap file")
    if len({re.sub(r'_\d+(?=\.(db3|mcap)$)', '', file.name) for file in files}) > 1:
        names = ', '.join(file.name for file in files)
        raise ValueError(f'it holds several recordings; give one of {names}')
    return files


def _reader(path: Path) -> _Reader:
    is_ros1 = path.suffix == '.bag' and path.is_file()
    return rosbag1.Reader(path) if is_ros1 else rosbag2.Reader(path)


@contextmanager
def _reporting_damage(repair_tool: str) -> Iterator[None]:
    """Catch everything, as rosbags passes on whatever its parsers and decompressors raise."""
    try:
        yield
    except PermissionError:
        raise
    except Exception as error:
        cause = ' '.join(str(error).split())[:200].rstrip('.') or type(error).__name__
        raise ValueError(
            f'the recording is damaged or cut short ({cause}); "{repair_tool}" may repair it'
        ) from error

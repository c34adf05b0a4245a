"""The start of the sample bag, written again as other recorders and drivers would have."""

from dataclasses import fields, is_dataclass
from functools import cache

from rosbags import rosbag1, rosbag2
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from samples import SAMPLE

IMAGES, INFO = "/camera/image_raw/compressed", "/camera/camera_info"
FRAMES = 20


@cache
def sample_messages():
    """Topic, time of receipt and message, up to the frame after FRAMES."""
    found = []
    with AnyReader([SAMPLE]) as reader:
        for connection, received_ns, data in reader.messages():
            if connection.topic == IMAGES and sum(x[0] == IMAGES for x in found) == FRAMES:
                return found
            message = reader.deserialize(data, connection.msgtype)
            found.append((connection.topic, received_ns, message))


def store_with(definitions=(), base=Stores.ROS2_JAZZY):
    store = get_typestore(base)
    for name, text in dict(definitions).items():
        store.register(get_types_from_msg(text, name))
    return store


def write_ros2(folder, entries=None, storage="mcap", compression="none", store=None):
    writer = rosbag2.Writer(
        folder, version=9, storage_plugin=rosbag2.StoragePlugin[storage.upper()]
    )
    writer.set_compression(
        rosbag2.CompressionMode[compression.upper()], rosbag2.CompressionFormat.ZSTD
    )
    store = store or store_with()
    _write(writer, sample_messages() if entries is None else entries, store, store.serialize_cdr)
    return folder


def write_ros1(file, entries=None, compression=None):
    tf = {"tf2_msgs/msg/TFMessage": "geometry_msgs/TransformStamped[] transforms"}
    writer, store = rosbag1.Writer(file), store_with(tf, Stores.ROS1_NOETIC)
    writer.chunk_threshold = 50_000
    if compression:
        writer.set_compression(rosbag1.Writer.CompressionFormat[compression.upper()])

    def older(value):
        """ROS 1 has a header's `seq`, and capitals for a calibration's matrices."""
        if not is_dataclass(value):
            return list(map(older, value)) if isinstance(value, list) else value
        kind = store.types[value.__msgtype__]
        names = [x.name for x in fields(kind) if x.name != "__msgtype__"]
        return kind(**{x: older(getattr(value, x.lower(), 0)) for x in names})

    _write(
        writer, entries or sample_messages(), store, lambda x, y: store.serialize_ros1(older(x), y)
    )
    return file


def _write(writer, entries, store, serialise):
    """Bytes in place of a message are written as they are."""
    connections = {}
    with writer:
        for topic, received_ns, message in entries:
            if topic not in connections:
                connections[topic] = writer.add_connection(
                    topic, message.__msgtype__, typestore=store
                )
            data = (
                message if isinstance(message, bytes) else serialise(message, message.__msgtype__)
            )
            writer.write(connections[topic], received_ns, data)

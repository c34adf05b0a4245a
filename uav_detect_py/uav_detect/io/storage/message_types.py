"""Bytes to messages, by the bag's own definition of a type, or else by the usual one."""

import re
from collections.abc import Callable
from functools import cache, partial
from typing import Any

from rosbags.typesys import Stores, get_types_from_idl, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from uav_detect.io.storage.contents import Kind

_DIRECTIVES = re.compile(r"^[ \t]*#.*", re.MULTILINE)
_HEADER = "std_msgs/Header header"
_MOCAP4ROS2 = {
    "Marker": "int8 id_type,int32 marker_index,string marker_name,geometry_msgs/Point translation",
    "RigidBody": "string rigid_body_name,Marker[] markers,geometry_msgs/Pose pose",
    "RigidBodies": f"{_HEADER},uint32 frame_number,RigidBody[] rigidbodies",
}
_DRIVERS = {
    "vicon_receiver": {
        "Position": "float32 x_trans,float32 y_trans,float32 z_trans,float32 x_rot,float32 y_rot,"
        "float32 z_rot,float32 w,string segment_name,string subject_name,int32 frame_number,"
        "string translation_type"
    },
    "mocap4r2_msgs": _MOCAP4ROS2,
    "mocap_msgs": _MOCAP4ROS2,
    "motion_capture_tracking_interfaces": {
        "NamedPose": "string name,geometry_msgs/Pose pose",
        "NamedPoseArray": f"{_HEADER},NamedPose[] poses",
    },
    "foxglove_msgs": {
        "CompressedVideo": "builtin_interfaces/Time timestamp,string frame_id,uint8[] data,"
        "string format"
    },
    "ffmpeg_image_transport_msgs": {
        "FFMPEGPacket": f"{_HEADER},int32 width,int32 height,string encoding,uint64 pts,"
        "uint8 flags,bool is_bigendian,uint8[] data"
    },
}
"""The fields of drivers' types. SQLite bags from Humble and before hold no definitions."""


@cache
def usual_types() -> Typestore:
    store = get_typestore(Stores.ROS2_JAZZY)
    for package, kinds in _DRIVERS.items():
        for name, fields in kinds.items():
            store.register(get_types_from_msg(fields.replace(",", "\n"), f"{package}/msg/{name}"))
    return store


def cdr_reader(store: Typestore, name: str, guessed: bool = False) -> Callable[[bytes], Any]:
    """The store's `deserialize_cdr` copies each image, and refuses the spare bytes of rclpy's.

    Where the definition is `guessed`, more of those than padding show that it is the wrong one.
    """
    kind = store.get_msgdef(name)
    readers = {b"\0\0": kind.deserialize_cdr_be, b"\0\1": kind.deserialize_cdr_le}

    def read(data: bytes) -> Any:
        body, order = memoryview(data)[4:], bytes(data[:2])
        if order not in readers:
            raise ValueError(f"it begins with 0x{order.hex()}, which is not plain CDR")
        message, end = readers[order](body, 0, kind.cls, store)
        if guessed and len(body) - end >= 8:
            raise ValueError(f"it has {len(body) - end} bytes more than a {name}")
        return message

    return read


@cache
def decoder(kind: Kind) -> Callable[[bytes], Any]:
    """Each type has a store of its own, so that a faulty one spoils no other."""
    if not kind.definition.strip():
        if kind.name not in usual_types().fielddefs:
            raise ValueError(f"it does not define {kind.name}")
        return cdr_reader(usual_types(), kind.name, guessed=True)
    store = get_typestore(Stores.EMPTY)
    if kind.language in ("ros2idl", "omgidl"):
        for part in kind.definition.split("=" * 80 + "\nIDL: ")[1:] or ["\n" + kind.definition]:
            # What a part includes follows as a part of its own.
            store.register(get_types_from_idl(_DIRECTIVES.sub("", part.partition("\n")[2])))
    else:
        store.register(get_types_from_msg(kind.definition, kind.name))
    if kind.language == "ros1msg":
        return partial(store.deserialize_ros1, typename=kind.name)
    return cdr_reader(store, kind.name)

"""The nodes read a message's bytes themselves, and must find what rclpy put there."""

import random

import numpy as np
import pytest
from rclpy.serialization import serialize_message
from rosidl_parser import definition as idl

from uav_detect.io import wire
from uav_detect.io.storage.contents import Kind
from uav_detect.io.storage.message_types import decoder

SUBSCRIBED = [
    "geometry_msgs/msg/PoseStamped",
    "sensor_msgs/msg/CameraInfo",
    "sensor_msgs/msg/CompressedImage",
    "sensor_msgs/msg/Image",
    "tf2_msgs/msg/TFMessage",
    "uav_detect_interfaces/msg/FrameNotice",
    "uav_detect_interfaces/msg/ObservationArray",
    "uav_detect_interfaces/msg/TargetArray",
    "vision_msgs/msg/Detection2DArray",
]


def slots(kind):
    return zip(kind.get_fields_and_field_types(), kind.SLOT_TYPES, strict=True)


def filled(kind, rng):
    return kind(**{name: drawn(slot, rng) for name, slot in slots(kind)})


def drawn(slot, rng):
    if isinstance(slot, idl.AbstractNestedType):
        count = slot.size if isinstance(slot, idl.Array) else rng.randrange(4)
        return [drawn(slot.value_type, rng) for _ in range(count)]
    if isinstance(slot, idl.NamespacedType):
        return filled(wire.message_class("/".join(slot.namespaced_name())), rng)
    if isinstance(slot, idl.AbstractString):
        return "aé/"[: rng.randrange(4)]
    whole = rng.randrange(100)
    return {"boolean": whole > 50, "float": whole / 4, "double": whole / 7}.get(
        slot.typename, whole
    )


def assert_same(sent, got):
    if hasattr(sent, "SLOT_TYPES"):
        for name, _ in slots(type(sent)):
            assert_same(getattr(sent, name), getattr(got, name))
    elif isinstance(sent, list):
        for pair in zip(sent, got, strict=True):
            assert_same(*pair)
    else:
        assert np.array_equal(sent, got)


@pytest.mark.parametrize("name", SUBSCRIBED)
def test_every_field_is_read_whatever_the_padding(name):
    kind, rng = wire.message_class(name), random.Random(0)
    for _ in range(30):
        data = serialize_message(sent := filled(kind, rng))
        assert_same(sent, wire.reader(kind)(data))
        assert_same(sent, wire.reader(kind)(data + bytes(-len(data) % 8)))


def test_spare_bytes_refute_only_a_guessed_definition():
    data = serialize_message(wire.message_class(SUBSCRIBED[0])())
    assert decoder(Kind(SUBSCRIBED[0]))(data + bytes(4)).pose.orientation.w == 1
    with pytest.raises(ValueError, match="more than a geometry_msgs"):
        decoder(Kind(SUBSCRIBED[0]))(data + bytes(16))

"""A live message's bytes to its fields, as those of a bag are read. Needs a built workspace.

rclpy's own conversion takes six times as long, and motion capture alone sends hundreds a second.
"""

import importlib
from collections.abc import Callable
from functools import cache
from typing import Any

from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_typestore
from rosbags.typesys.store import Typestore
from rosidl_parser import definition as idl

from uav_detect.io.storage.message_types import cdr_reader

_PRIMITIVES = {"boolean": "bool", "octet": "byte", "float": "float32", "double": "float64"}


def type_name(kind: type) -> str:
    return f"{kind.__module__.partition('.')[0]}/msg/{kind.__name__}"


def message_class(name: str) -> type:
    """Raises ImportError or AttributeError where the type is not installed."""
    package, _, kind = name.split("/")
    found: type = getattr(importlib.import_module(f"{package}.msg"), kind)
    return found


def _field(store: Typestore, slot: Any) -> Any:
    if isinstance(slot, idl.Array):
        return Nodetype.ARRAY, (_field(store, slot.value_type), slot.size)
    if isinstance(slot, idl.AbstractSequence):
        return Nodetype.SEQUENCE, (_field(store, slot.value_type), 0)
    if isinstance(slot, idl.NamespacedType):
        return Nodetype.NAME, _register(store, message_class("/".join(slot.namespaced_name())))
    name = "string" if isinstance(slot, idl.AbstractString) else slot.typename
    return Nodetype.BASE, (_PRIMITIVES.get(name, name), 0)


def _register(store: Typestore, kind: Any) -> str:
    slots = zip(kind.get_fields_and_field_types(), kind.SLOT_TYPES, strict=True)
    store.register({type_name(kind): ([], [(name, _field(store, x)) for name, x in slots])})
    return type_name(kind)


@cache
def reader(kind: type) -> Callable[[bytes], Any]:
    """What it gives has the class's fields, with read-only arrays, but cannot be published."""
    store = get_typestore(Stores.EMPTY)
    return cdr_reader(store, _register(store, kind))

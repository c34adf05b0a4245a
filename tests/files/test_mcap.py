"""MCAP files as other writers make them, and the limits of every kind of bag."""

import struct
import subprocess
import sys
import zlib
from contextlib import closing, suppress
from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st

from recordings import write_ros1, write_ros2
from uav_detect.errors import InputError
from uav_detect.io.bag_writer import header, make, transform
from uav_detect.io.bags import Bag
from uav_detect.io.storage.compression import zstd
from uav_detect.mocap.rig import Rig
from uav_detect.settings import Settings

MAGIC = b"\x89MCAP0\r\n"
NUMBER = ("std_msgs/msg/Int32", "ros2msg", "int32 data", "cdr")
IDL = "".join(
    f"{'=' * 80}\nIDL: lab/msg/{name}\n// Generated.\n\n{includes}\n"
    f"module lab {{ module msg {{ struct {name} {{ {field}; }}; }}; }};\n"
    for name, includes, field in (
        ("Outer", '#include "lab/msg/Inner.idl"\n', "lab::msg::Inner inner"),
        ("Inner", "", "int32 data"),
    )
)


def record(op, *parts):
    return struct.pack("<BQ", op, sum(map(len, parts))) + b"".join(parts)


def sized(*texts):
    parts = [x.encode() if isinstance(x, str) else x for x in texts]
    return b"".join(struct.pack("<I", len(x)) + x for x in parts)


def mcap(path, kinds, chunks, summary=True, packed=None):
    """Channel n is /n, of the nth kind. Chunks list channels and times, which are the values."""
    declared = b"".join(
        record(3, struct.pack("<H", n), sized(*kind[:3]))
        + record(4, struct.pack("<HH", n, n), sized(f"/{n}", kind[3], ""))
        for n, kind in enumerate(kinds, 1)
    )
    data, index = MAGIC + record(1, sized("", "")) + declared, b""
    for chunk in chunks:
        plain = b"".join(
            record(5, struct.pack("<HIQQ", n, 0, t, t), b"\0\1\0\0", struct.pack("<i", t))
            for n, t in chunk
        )
        body, times = packed or zstd.compress(plain), sorted(t for _, t in chunk)
        span = struct.pack("<QQ", times[0], times[-1])
        index += record(8, span, struct.pack("<QQ", len(data), 0), sized(""))
        sizes = struct.pack("<QI", len(plain), zlib.crc32(plain))
        data += record(6, span, sizes, sized("zstd"), struct.pack("<Q", len(body)), body)
    channels = [n for chunk in chunks for n, _ in chunk]
    counts = b"".join(struct.pack("<HQ", n, channels.count(n)) for n in set(channels))
    ending = declared + index + record(11, bytes(42), sized(counts)) if summary else b""
    footer = record(2, struct.pack("<QQI", len(data) * summary, 0, 0))
    path.write_bytes(data + ending + footer + MAGIC)
    return path


def read(path):
    with closing(Bag(path)) as bag:
        return [x for *_, x in bag.read(["/1"])]


@pytest.mark.parametrize("summary", [True, False])
@pytest.mark.parametrize(
    "other",
    [
        ("Log", "jsonschema", "{}", "json"),
        ("foxglove.Log", "protobuf", b"\xff\xfe", "protobuf"),
        ("lab/msg/Secret", "unknown", "", "cdr"),
    ],
)
def test_a_channel_that_is_not_ros_costs_no_other(tmp_path, other, summary):
    file = mcap(tmp_path / "a.mcap", [NUMBER, other], [[(1, 1), (2, 2), (1, 3)]], summary)
    assert [x.data for x in read(file)] == [1, 3]


def test_a_usual_type_is_read_where_the_recorder_found_no_definition(tmp_path):
    file = mcap(tmp_path / "a.mcap", [(NUMBER[0], "unknown", "", "cdr")], [[(1, 7)]])
    assert read(file)[0].data == 7


def test_idl_definitions_may_have_includes(tmp_path):
    file = mcap(tmp_path / "a.mcap", [("lab/msg/Outer", "ros2idl", IDL, "cdr")], [[(1, 7)]])
    assert read(file)[0].inner.data == 7


@given(st.lists(st.lists(st.integers(0, 50), min_size=1, max_size=5), min_size=1, max_size=5))
def test_chunks_that_overlap_give_their_messages_in_order_of_time(tmp_path, chunks):
    file = mcap(tmp_path / "a.mcap", [NUMBER], [[(1, t) for t in x] for x in chunks])
    assert [x.data for x in read(file)] == sorted(t for x in chunks for t in x)


@given(st.integers(8, 600), st.binary(max_size=3), st.booleans())
def test_a_damaged_file_gives_true_messages_or_a_refusal(tmp_path, at, junk, cut):
    file = mcap(tmp_path / "a.mcap", [NUMBER], [[(1, 1), (1, 2)], [(1, 3)]])
    data = file.read_bytes()
    file.write_bytes(data[:at] if cut else data[:at] + junk + data[at + len(junk) :])
    with suppress(InputError):
        assert {getattr(x, "data", 1) for x in read(file)} <= {1, 2, 3}


def test_a_file_cut_anywhere_after_its_first_chunk_gives_that_chunk(tmp_path):
    file = mcap(tmp_path / "a.mcap", [NUMBER], [[(1, 1)], [(1, 2)]])
    data = file.read_bytes()
    for end in range(data.rindex(b"zstd") - 41, len(data)):
        file.write_bytes(data[:end])
        assert [x.data for x in read(file)] in ([1], [1, 2])


CAPPED = """
import resource, sys
from pathlib import Path
from uav_detect.errors import InputError
from uav_detect.io.bags import Bag
mapped = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (mapped + (700 << 20),) * 2)
try:
    list(Bag(Path(sys.argv[1])).read(["/1"]))
except InputError as error:
    print(error)
"""


@cache
def a_gigabyte_of_zeros():
    packer = zstd.ZstdCompressor(1)
    return b"".join(packer.compress(bytes(1 << 24)) for _ in range(64)) + packer.flush()


@pytest.mark.parametrize("form", ["mcap", "mcap with no summary", "message", "ros 1"])
def test_a_huge_chunk_is_refused_within_a_cap_on_memory(tmp_path, form):
    first = ("/1", 1, make("std_msgs/Int32", 1))
    if form == "message":
        file = write_ros2(tmp_path / "b", [first, ("/1", 2, a_gigabyte_of_zeros())], "sqlite3")
    elif form == "ros 1":
        data = (file := write_ros1(tmp_path / "a.bag", [first])).read_bytes()
        with file.open("r+b") as sparse:
            sparse.seek(data.index(b"size=") + 9)
            sparse.write(struct.pack("<I", 1 << 31))
            sparse.truncate(1 << 32)
    else:
        chunks, packed = [[(1, 1)]], a_gigabyte_of_zeros()
        file = mcap(tmp_path / "a.mcap", [NUMBER], chunks, form == "mcap", packed)
    ran = subprocess.run([sys.executable, "-c", CAPPED, file], capture_output=True, text=True)
    assert "272 MiB, the limit" in ran.stdout, ran.stderr


def test_a_huge_message_of_small_parts_is_skipped(cli, tmp_path):
    link = transform(header(1, "world"), "x" * (17 << 20), (0, 0, 0, 0, 0, 0, 1))
    bag = write_ros2(tmp_path / "b", [("/tf", 1, make("tf2_msgs/TFMessage", [link]))])
    assert "16 MiB, the limit" in cli("doctor", bag).err


def test_there_is_a_limit_to_the_frames_on_tf():
    rig = Rig(Settings())
    with pytest.raises(InputError, match="limit of 50,000"):
        for index in range(50_001):
            rig.tf.add("world", f"marker{index}", None, (0, 0, 0, 0, 0, 0, 1))

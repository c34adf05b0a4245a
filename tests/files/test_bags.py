"""Bags in every form that a recorder, or its crash, leaves."""

import shutil
import sqlite3
from contextlib import closing, suppress
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rosbags.highlevel import AnyReader

from recordings import FRAMES, IMAGES, INFO, sample_messages, store_with, write_ros1, write_ros2
from samples import SAMPLE
from uav_detect.errors import InputError
from uav_detect.evaluate.truth import load_truth
from uav_detect.io.bags import Bag
from uav_detect.io.sources import open_source
from uav_detect.io.storage.compression import zstd
from uav_detect.settings import Settings


def stored_in(folder):
    (file,) = (x for x in folder.iterdir() if x.name != "metadata.yaml")
    return file


def without_metadata(folder):
    (folder / "metadata.yaml").unlink()
    return folder


def split(root, write, suffix, name="day_{0}"):
    """In twelve parts, so that part 10 must come after part 2."""
    (root / "split").mkdir()
    entries, size = sample_messages(), -(-len(sample_messages()) // 12)
    for part in range(12):
        made = write(root / f"{part}{suffix}", entries[part * size : (part + 1) * size])
        file = root / "split" / (name.format(part) + suffix)
        (stored_in(made) if made.is_dir() else made).rename(file)
    return root / "split"


def as_humble_wrote_it(folder):
    with closing(sqlite3.connect(stored_in(folder))) as database:
        database.executescript("DROP TABLE message_definitions; DROP TABLE schema")
    return folder


FORMS = {
    "sqlite": lambda x: write_ros2(x / "b", storage="sqlite3").rename(x / "50% #1?"),
    "old sqlite": lambda x: as_humble_wrote_it(write_ros2(x / "b", storage="sqlite3")),
    "compressed chunks": lambda x: write_ros2(x / "b", compression="storage"),
    "compressed file": lambda x: write_ros2(x / "b", storage="sqlite3", compression="file"),
    "compressed messages": lambda x: write_ros2(x / "b", compression="message"),
    "bare mcap": lambda x: stored_in(write_ros2(x / "b")),
    "bare zstd": lambda x: stored_in(write_ros2(x / "b", compression="file")),
    "no metadata": lambda x: without_metadata(write_ros2(x / "b", None, "sqlite3", "message")),
    "the metadata": lambda x: write_ros2(x / "b") / "metadata.yaml",
    "split": lambda x: split(x, write_ros2, ".mcap"),
    "lyrical split": lambda x: split(x, write_ros2, ".mcap", "{0}_day_2026_06_01-09_30_{0:02}"),
    "ros 1": lambda x: write_ros1(x / "b.bag"),
    "ros 1 bz2": lambda x: write_ros1(x / "b.bag", compression="bz2"),
    "ros 1 lz4": lambda x: write_ros1(x / "b.bag", compression="lz4"),
    "ros 1 split": lambda x: split(x, write_ros1, ".bag"),
}


def seen_in(path, frames=FRAMES):
    """Each frame's number, stamp, pixels and truth, and the calibration."""
    with open_source(str(path)) as source:
        truth = load_truth(source, None, Settings())
        shots = [shot for shot, _ in zip(source.shots, range(frames), strict=False)]
        return source.bag.calibration(source.topic), [
            (x.number, x.stamp_ns, hash(x.pixels().tobytes()), str(truth.at(x))) for x in shots
        ]


@pytest.fixture(scope="module")
def expected():
    return seen_in(SAMPLE)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_bag_gives_the_same_flight(tmp_path, expected, form):
    assert seen_in(FORMS[form](tmp_path)) == expected


def cut(file, share):
    file.write_bytes(file.read_bytes()[: round(share * file.stat().st_size)])


@pytest.mark.parametrize(
    "form", ["sqlite", "compressed chunks", "bare mcap", "bare zstd", "ros 1", "ros 1 lz4"]
)
def test_a_bag_that_was_cut_short_gives_what_is_there_and_says_so(cli, tmp_path, expected, form):
    path = FORMS[form](tmp_path)
    cut(stored_in(path) if path.is_dir() else path, 0.8)
    calibration, frames = seen_in(path)
    assert 6 <= len(frames) < FRAMES and calibration == expected[0]
    assert frames[:-1] == expected[1][: len(frames) - 1]
    said = cli("doctor", path)
    # SQLite may list a last message or two that it cannot hand over.
    counts = [
        f"images: {len(frames) + lost} of 640x360" for lost in range(3 if form == "sqlite" else 1)
    ]
    assert "was cut short" in said.err and any(x in said.out for x in counts)


def test_ros_1s_recorder_killed_in_mid_chunk_loses_no_whole_message(tmp_path, expected):
    data = bytearray(write_ros1(tmp_path / "b.bag").read_bytes())
    at = data.index(b"index_pos=") + 10
    data[at : at + 8] = bytes(8)
    at = data.rindex(b"size=") + 5
    end = at + 8 + int.from_bytes(data[at : at + 4], "little")
    data[at : at + 8] = bytes(8)
    (tmp_path / "b.bag.active").write_bytes(data[:end])
    assert seen_in(tmp_path / "b.bag.active") == expected


def test_messages_left_in_sqlites_log_are_read_and_the_files_are_untouched(tmp_path, expected):
    file = stored_in(write_ros2(tmp_path / "b", storage="sqlite3"))
    with closing(sqlite3.connect(file)) as database:
        rows = database.execute("SELECT * FROM messages").fetchall()
        database.executescript("DELETE FROM messages; PRAGMA journal_mode = WAL")
        with database:
            database.executemany("INSERT INTO messages VALUES (?, ?, ?, ?)", rows)
        crashed = without_metadata(shutil.copytree(file.parent, tmp_path / "crashed"))
    before = {x: x.read_bytes() for x in crashed.iterdir()}
    assert seen_in(crashed) == expected
    assert {x: x.read_bytes() for x in crashed.iterdir()} == before


def test_a_part_that_is_empty_or_half_compressed_costs_no_other(cli, tmp_path, expected):
    folder = split(tmp_path, write_ros2, ".mcap")
    (folder / "day_12.mcap").touch()
    (folder / "day_11.mcap.zstd").write_bytes(zstd.compress(b"\x89MCAP"))
    assert seen_in(folder) == expected
    assert "day_12.mcap: it is empty" in cli("doctor", folder).err


@pytest.mark.parametrize("form", ["{}.bag", "0_{}_2026_06_01-09_30_00.bag"])
def test_separate_recordings_in_a_folder_are_not_joined(cli, tmp_path, form):
    names = [form.format(day) for day in ("monday", "tuesday")]
    for name in names:
        write_ros1(tmp_path / name)
    cli("doctor", tmp_path, fails=f"name one of {', '.join(names)}")


@pytest.fixture(scope="module")
def small_files(tmp_path_factory):
    root, entries = (
        tmp_path_factory.mktemp("bags"),
        [x for x in sample_messages() if x[0] != IMAGES],
    )
    made = [write_ros2(root / x, entries[:20], x) for x in ("mcap", "sqlite3")]
    return [*map(stored_in, made), write_ros1(root / "b.bag", entries[:20])]


@settings(max_examples=40)
@given(st.integers(0, 2), st.floats(0, 1), st.binary(max_size=8), st.booleans())
def test_a_damaged_bag_is_read_or_refused_and_nothing_worse(
    tmp_path, small_files, which, share, junk, ends
):
    data, file = small_files[which].read_bytes(), tmp_path / small_files[which].name
    at = round(share * len(data))
    file.write_bytes(data[:at] + junk + (b"" if ends else data[at + len(junk) :]))
    with suppress(InputError), closing(Bag(file)) as bag:
        assert len(list(bag.read(list(bag.types)))) <= 20


def test_a_malformed_image_keeps_its_frame_number(tmp_path, expected):
    entries = list(sample_messages())
    third = [at for at, x in enumerate(entries) if x[0] == IMAGES][2]
    entries[third] = (*entries[third][:2], b"\0\1\0\0junk")
    assert seen_in(write_ros2(tmp_path / "b", entries))[1] == expected[1][:2] + expected[1][3:]


def test_a_camera_info_that_begins_empty_or_late_is_waited_for(tmp_path, expected):
    entries, infos = [], 0
    for topic, received_ns, message in sample_messages():
        infos += topic == INFO
        if topic != INFO or infos > 5:
            blank = topic == INFO and infos < 10
            entries.append(
                (topic, received_ns, replace(message, k=message.k * 0) if blank else message)
            )
    assert seen_in(write_ros2(tmp_path / "b", entries)) == expected


def test_several_cameras_are_listed_with_the_option_that_chooses(cli, tmp_path):
    copies = [("/bottom/image/compressed", *x[1:]) for x in sample_messages() if x[0] == IMAGES]
    bag = write_ros2(tmp_path / "b", sample_messages() + copies)
    choice = f"--topic from /bottom/image/compressed, {IMAGES}"
    cli("track", bag, "--out", tmp_path / "out", fails=choice)
    assert choice in cli("doctor", bag).out
    assert "calibration: MISSING" in cli("doctor", bag, "--topic", "/bottom/image").out


@pytest.mark.parametrize(
    ("name", "finding"),
    [
        ("fiducials/aruco_images.bag", "calibration: focal length"),
        ("ros2bag_tools/images", "calibration: MISSING"),
        ("rosbag2/mcap/wbag", "holds no images"),
        ("rosbag2/sqlite3/wbag", "holds no images"),
        ("rosbag_js/example-bz2.bag", "rigid bodies on TF: turtle"),
        ("rosbag_js/example-lz4.bag", "rigid bodies on TF: turtle"),
        ("rotors/waypoint_example.bag", "rigid bodies: ground_truth"),
    ],
)
def test_other_tools_bags_are_read_as_rosbags_reads_them(cli, data, name, finding):
    path = data / "bags" / name
    with AnyReader([path], default_typestore=store_with()) as theirs, closing(Bag(path)) as ours:
        wanted = sorted((x.topic, ns, bytes(raw)) for x, ns, raw in theirs.messages())
        assert sorted(ours.serialised(list(ours.types))) == wanted
        assert sum(map(ours.count, ours.types)) == len(wanted) and not ours.faults
    assert finding in cli("doctor", path).out


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
def test_an_eloquent_bag_gives_the_messages_that_its_metadata_counts(data, storage):
    with closing(Bag(data / "bags/rosbag2" / storage / "talker")) as bag:
        assert [x.data for *_, x in bag.read(["/topic"])] == [
            f"Hello, world! {n}" for n in range(10)
        ]

"""Videos, in files and on topics: every frame keeps its number and its time."""

import os
import subprocess
import sys
from contextlib import suppress
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recordings import store_with, write_ros2
from samples import SAMPLE, rows
from uav_detect.errors import InputError
from uav_detect.io import video_decoder
from uav_detect.io.annotate import annotated
from uav_detect.io.video_writer import video_writer
from uav_detect.records import Box, Observation
from videos import frames_of, number_on, packets, picture, places, write_video, zero

KINDS = [
    *(("h264", x, b) for x in ("mp4", "mkv", "ts", "avi") for b in (0, 2)),
    *(("hevc", x, 2) for x in ("mp4", "ts")),
    ("mjpeg", "avi", 0),
    ("mpeg4", "mp4", 0),
]


@pytest.fixture(params=[1, 8], ids=["one thread", "eight threads"])
def threads(request, monkeypatch):
    monkeypatch.setitem(video_decoder.LIMITS, "threads", str(request.param))


@pytest.mark.parametrize(
    ("codec", "suffix", "b_frames"),
    [
        *KINDS,
        ("h264", "h264", 2),
        ("hevc", "hevc", 2),
        ("mpeg2video", "mpg", 2),
        ("h264", "flv", 2),
    ],
)
def test_each_frame_has_its_number_and_time(tmp_path, warned, threads, codec, suffix, b_frames):
    found = frames_of(write_video(tmp_path / f"a.{suffix}", codec, b_frames, rate=60))
    assert [x.number for x, _ in found] == [number_on(x) for _, x in found] == [*range(1, 41)]
    assert [x.stamp_ns / 1e9 for x, _ in found] == pytest.approx(np.arange(40) / 60, abs=1e-3)
    assert not warned


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts"])
def test_a_varying_rate_is_not_taken_for_lost_frames(tmp_path, warned, suffix):
    times = [0, *range(40, 60), *range(60, 90, 3), 200]
    found = frames_of(write_video(tmp_path / f"a.{suffix}", b_frames=2, times=times))
    assert [x.number for x, _ in found] == [*range(1, len(times) + 1)] and not warned
    assert [30e-9 * x.stamp_ns for x, _ in found] == pytest.approx(times, abs=0.05)


@pytest.mark.parametrize(("codec", "suffix", "b_frames"), KINDS)
def test_frames_after_damage_keep_their_numbers(tmp_path, warned, threads, codec, suffix, b_frames):
    path = write_video(tmp_path / f"a.{suffix}", codec, b_frames)
    spans = places(path)
    zero(path, spans[13][0] - 8 * (suffix == "avi"), spans[16][0] - 8 * (suffix == "avi"))
    found = {x.number: (x.stamp_ns, number_on(image)) for x, image in frames_of(path)}
    assert len(found) < 40 and len(warned) == 1 and "damaged" in warned[0]
    for number in (*range(1, 10), *range(31, 41)):
        assert found[number] == (pytest.approx((number - 1) * 1e9 / 30, abs=1e6), number)


@pytest.mark.parametrize("index", range(33, 40))
def test_damage_near_the_end_costs_that_frame_alone(tmp_path, warned, threads, index):
    path = write_video(tmp_path / "a.mp4")
    zero(path, *places(path)[index])
    assert [x.number for x, _ in frames_of(path)] == [x for x in range(1, 41) if x != index + 1]
    assert f"skipped frame {index + 1}:" in warned[0]


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "avi"])
def test_a_video_that_lacks_its_last_frames_says_so(tmp_path, warned, suffix):
    path = write_video(tmp_path / f"a.{suffix}")
    os.truncate(path, places(path)[37][0] - 8 * (suffix == "avi"))
    assert len(frames_of(path)) == 37 and "ends at frame 37 of 40" in warned[0]


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts", "avi"])
def test_sound_that_outlasts_the_pictures_is_no_damage(tmp_path, warned, suffix):
    with (
        av.open(str(write_video(tmp_path / "a.ts", b_frames=2))) as silent,
        av.open(str(path := tmp_path / f"b.{suffix}"), "w") as file,
    ):
        video, sound = file.add_stream("h264", 30), file.add_stream("aac", 48000, layout="mono")
        video.cctx.width, video.cctx.height = 256, 96
        for index, frame in enumerate(silent.decode()):
            frame.pts, frame.time_base = index, Fraction(1, 30)
            file.mux(video.encode(frame))
        noise = np.random.default_rng(0).random((1, 96000), np.float32)
        samples = av.AudioFrame.from_ndarray(noise, "fltp", "mono")
        samples.sample_rate, samples.pts = 48000, 0
        file.mux([*video.encode(None), *sound.encode(samples), *sound.encode(None)])
    assert [(x.number, number_on(y)) for x, y in frames_of(path)] == [(n, n) for n in range(1, 41)]
    assert not warned


@pytest.mark.parametrize("suffix", ["mp4", "ts"])
def test_a_clip_cut_between_key_frames_counts_from_its_first_picture(tmp_path, warned, suffix):
    """MP4 keeps the frames back to the key frame, and hides them with an edit list."""
    with (
        av.open(str(write_video(tmp_path / f"a.{suffix}"))) as uncut,
        av.open(str(path := tmp_path / f"b.{suffix}"), "w") as file,
    ):
        stream = file.add_stream_from_template(uncut.streams.video[0])
        found = [x for x in uncut.demux() if x.size]
        start = found[4].pts
        for packet in found[4 * (suffix == "ts") :]:
            packet.stream, packet.pts, packet.dts = stream, packet.pts - start, packet.dts - start
            file.mux(packet)
    shown = range(11 if suffix == "ts" else 5, 41)
    assert [(x.number, number_on(y)) for x, y in frames_of(path)] == [*enumerate(shown, 1)]
    assert not warned


def test_files_joined_end_to_end_go_on_in_time(tmp_path):
    part = write_video(tmp_path / "a.ts", b_frames=2).read_bytes()
    (tmp_path / "b.ts").write_bytes(2 * part)
    found = frames_of(tmp_path / "b.ts")
    assert [number_on(x) for _, x in found[-30:]] == [*range(11, 41)]
    assert found[-1][0].number == 80 and found[-1][0].stamp_ns == pytest.approx(79e9 / 30)


def test_a_raw_stream_with_no_rate_asks_for_one(tmp_path):
    path = write_video(tmp_path / "a.mjpeg", "mjpeg")
    with pytest.raises(InputError, match="--fps"):
        frames_of(path)
    assert frames_of(path, 10)[-1][0].stamp_ns == 3_900_000_000


def test_an_interlaced_video_shows_one_moment(tmp_path):
    found = frames_of(write_video(tmp_path / "a.mp4", flags="+ildct+ilme"))
    assert [number_on(x) for _, x in found] == [*range(1, 41)]
    lower = found[0][1][50:91].astype(int)
    assert np.abs(2 * lower[1::2] - lower[:-1:2] - lower[2::2]).max() <= 1


@pytest.mark.parametrize("turn", [90, 180, 270])
def test_a_phones_video_is_turned_as_a_player_turns_it(tmp_path, turn):
    shot, image = frames_of(path := write_video(tmp_path / "a.mp4", turn=turn))[0]
    player = cv2.VideoCapture(str(path))
    player.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
    shown = player.read()[1]
    assert shot.size == shown.shape[1::-1] and cv2.absdiff(image, shown).mean() < 3


def test_a_huge_video_is_refused_by_its_size(tmp_path):
    (tmp_path / "a.y4m").write_bytes(b"YUV4MPEG2 W9000 H100 F30:1 C420\nFRAME\n" + bytes(99))
    with pytest.raises(InputError, match="9000x100"):
        frames_of(tmp_path / "a.y4m")


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole")
    return [write_video(folder / f"a.{x}", b_frames=2) for x in ("mp4", "mkv", "ts", "avi", "h264")]


@given(st.integers(0, 4), st.integers(0, 2**32))
def test_any_damage_gives_frames_in_order_or_one_line(whole, kind, seed):
    data, random = bytearray(whole[kind].read_bytes()), np.random.default_rng(seed)
    for at in (random.random(6) ** 3 * len(data)).astype(int):
        data[at : at + 9] = random.bytes(9)
    (path := whole[kind].with_stem("b")).write_bytes(data)
    with suppress(InputError):
        assert (np.diff([x.stamp_ns for x, _ in frames_of(path)]) > 0).all()


TYPES = {
    "foxglove_msgs/msg/CompressedVideo": (
        "builtin_interfaces/Time timestamp\nstring frame_id\nuint8[] data\nstring format"
    ),
    "ffmpeg_image_transport_msgs/msg/FFMPEGPacket": (
        "std_msgs/Header header\nint32 width\nint32 height\nstring encoding\nuint64 pts\n"
        "uint8 flags\nbool is_bigendian\nuint8[] data"
    ),
}


def video_bag(folder, kind, name, sent):
    store, entries = store_with(TYPES), []
    types = store.types
    for received, (index, content) in enumerate(sent):
        stamp = types["builtin_interfaces/msg/Time"](5, index * 10**7)
        header, data = types["std_msgs/msg/Header"](stamp, "eye"), np.frombuffer(content, np.uint8)
        foxglove, ffmpeg = (types[x] for x in TYPES)
        message = {
            "foxglove": foxglove(stamp, "eye", data, name),
            "ffmpeg": ffmpeg(header, 256, 96, name, index, 0, False, data),
            "compressed": types["sensor_msgs/msg/CompressedImage"](header, name, data),
        }[kind]
        entries.append((f"/image/{kind}", 1 + received, message))
    return write_ros2(folder, entries, store=store)


@pytest.mark.parametrize("b_frames", [0, 2])
@pytest.mark.parametrize(
    ("kind", "codec", "name"),
    [
        ("foxglove", "h264", "h264"),
        ("foxglove", "hevc", "h265"),
        ("ffmpeg", "h264", "libx264"),
        ("ffmpeg", "hevc", "hevc;yuv420p;bgr8;bgr8"),
        ("compressed", "h264", "h264"),
    ],
)
def test_video_on_a_topic_gives_each_picture_at_its_stamp(tmp_path, kind, codec, name, b_frames):
    sent = packets([picture(x) for x in range(1, 31)], codec, b_frames)
    found = frames_of(video_bag(tmp_path / "bag", kind, name, sent))
    assert [(x.number, x.stamp_ns, x.camera_frame, number_on(y)) for x, y in found] == [
        (n + 1, 5 * 10**9 + n * 10**7, "eye", n + 1) for n in range(30)
    ]


def test_a_bag_that_begins_between_key_frames_starts_at_the_next(tmp_path, warned):
    sent = packets([picture(x) for x in range(1, 31)])[4:]
    shot, image = frames_of(video_bag(tmp_path / "bag", "foxglove", "h264", sent))[0]
    assert (shot.number, shot.stamp_ns, number_on(image)) == (7, 5_100_000_000, 11)
    assert "6 frames (1 to 6)" in warned[0]


def test_a_written_video_suits_browsers_and_keeps_times_and_colours(tmp_path):
    image = np.full((95, 127, 3), (30, 200, 90), np.uint8)
    with video_writer(path := tmp_path / "a.mp4", 10) as write:
        for stamp_ns in (7_000_000_000, 7_100_000_000, 7_500_000_000, 1_000_000_000):
            write(image, stamp_ns)
    with av.open(str(path)) as file:
        codec = file.streams.video[0].cctx
        assert (codec.name, codec.pix_fmt, codec.width) == ("h264", "yuv420p", 128)
    assert path.read_bytes().index(b"moov") < path.read_bytes().index(b"mdat")
    found = frames_of(path)
    assert [x.stamp_ns / 1e9 for x, _ in found] == pytest.approx([0, 0.1, 0.5, 0.6])
    assert found[0][1][40, 40] == pytest.approx((30, 200, 90), abs=4)


def test_the_main_target_is_drawn_bolder():
    seen = [Observation(Box(x, 40, 40, 20), 0.9, key) for key, x in ((1, 20), (2, 150))]
    drawn = annotated(np.zeros((96, 256, 3), np.uint8), seen, {}, 2)[45:].any(axis=2)
    assert drawn[:, 128:].sum() > 2 * drawn[:, :128].sum() > 0


def test_names_need_not_be_utf8(tmp_path):
    folder = tmp_path / os.fsdecode(b"caf\xe9: 100%d")
    command = ["track", SAMPLE, "--airframe", "tello", "--end", "0.4", "--video", "--out", folder]
    subprocess.run([sys.executable, "-m", "uav_detect", *command], check=True, capture_output=True)
    film = (folder / "tracks.mp4").rename(folder / os.fsdecode(b"\xe9.mp4"))
    assert len(frames_of(film)) == int(rows(folder / "tracks.csv")[-1]["frame"])

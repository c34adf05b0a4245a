"""What the drone model is taught from, short of rendering."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from samples import write
from uav_detect.detect.motion.change import BACKGROUND, NOW, RECENT
from uav_detect.learn import histories
from uav_detect.learn.cutouts import photographed
from uav_detect.learn.datasets import split_footage, split_recordings
from uav_detect.learn.pictures import Label, Picture
from uav_detect.records import Box


def centroid(plane):
    moments = cv2.moments(plane)
    return np.array([moments["m10"], moments["m01"]]) / moments["m00"]


@settings(max_examples=25)
@given(st.integers(60, 120), st.integers(60, 120), st.floats(2, 8), st.sampled_from([0, 0.3]))
def test_a_thing_lies_in_the_history_where_it_lies_in_the_picture(left, top, blur, pace):
    history, layer = np.zeros((128, 128, 3), np.uint8), np.full((24, 48, 4), 255, np.uint8)
    histories.add_thing(np.random.default_rng(left), history, layer, (left, top), blur, pace)
    now, recent = ((centroid(history[..., x]) + 0.5) * histories.STEP for x in (NOW, RECENT))
    assert now == pytest.approx((left + 24, top + 12), abs=0.3)
    assert (np.linalg.norm(now - recent) > 2) == bool(pace)


def clip(folder):
    """A bright square that crosses a dark picture, 4 px a frame."""
    folder.mkdir()
    video = cv2.VideoWriter(
        str(folder / "clip.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 10, (320, 240)
    )
    for index in range(12):
        image = np.full((240, 320, 3), 40, np.uint8)
        image[100:120, 100 + 4 * index : 120 + 4 * index] = 220
        video.write(image)
    video.release()
    return folder


def test_a_labelled_clip_gives_its_labelled_frames_with_their_past(tmp_path):
    write(clip(tmp_path / "flight") / "gt.txt", "10,1,136,100,20,20\n")
    (picture,), _ = split_recordings([tmp_path / "flight"])
    x, y = (round(v) for v in picture.labels[0].box.centre)
    assert picture.image[y, x, 1] > 200
    past = picture.history[y // 2, (x + 8) // 2]
    assert past[NOW] > 200 > 80 > past[BACKGROUND]


def test_videos_among_the_backgrounds_are_read_and_broken_ones_are_named(tmp_path, warned):
    write(clip(tmp_path / "rooms") / "broken.mp4", "not a video")
    frames, _ = split_footage([tmp_path / "rooms"])
    assert frames and frames[-1].history is not None and "broken.mp4" in " ".join(warned)


def test_a_drone_is_cut_out_only_in_front_of_something_plain():
    plain = np.full((120, 160, 3), 240, np.uint8)
    busy = np.random.default_rng(0).integers(0, 255, plain.shape, np.uint8)
    for image in (plain, busy):
        image[55:65, 40:120] = image[40:80, 75:85] = 20
    label = Label(Box(38.5, 38.5, 82, 42))
    sprites = photographed([Picture(x, (label,)) for x in (plain, busy)] * 10)
    assert len(sprites) == 10 and sprites[0].labels[0].box[2:] == (80, 40)
    assert np.count_nonzero(sprites[0].image[..., 3]) == 80 * 10 + 30 * 10

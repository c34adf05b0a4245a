"""The motion cue, on rooms that the tests draw."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from uav_detect.detect.motion.background import Background
from uav_detect.detect.motion.change import is_plain, with_change
from uav_detect.frame import ImageFrame, Window, cut
from uav_detect.records import Box
from uav_detect.simulate.backdrops import clutter

SIZE = (640, 360)
ROOM = clutter(np.random.default_rng(5), 900, 600)


def view(x=0.0, y=0.0, degrees=0.0):
    """The room's pixels to the camera's."""
    turn = np.vstack([cv2.getRotationMatrix2D((450, 300), degrees, 1), (0, 0, 1)])
    return np.array([(1, 0, x - 130), (0, 1, y - 120), (0, 0, 1)]) @ turn


def shot(matrix=None, thing=None):
    image = cv2.warpPerspective(ROOM, view() if matrix is None else matrix, SIZE)
    if thing:
        left, top, width, height = map(round, thing)
        patch = image[top : top + height, left : left + width]
        patch[:] = np.where(patch.mean(axis=2, keepdims=True) > 128, 0, 255)
    return image


def changes(images, followed=(), rate=30):
    background = Background(*SIZE)
    return [
        background.update(ImageFrame.of(image, round(index * 1e9 / rate)), followed)
        for index, image in enumerate(images)
    ]


def test_a_room_at_rest_has_no_change_and_the_first_frame_no_past():
    first, *later = changes([shot()] * 6)
    assert first is None
    assert all(x.share == 0 and x.camera_motion is None and not x.blobs(4) for x in later)


@settings(max_examples=15, deadline=None)
@given(st.floats(-12, 12), st.floats(-12, 12), st.floats(-2, 2))
def test_the_cameras_motion_is_found_to_a_pixel(x, y, degrees):
    _, change = changes([shot(), shot(view(x + 14, y, degrees))])
    corners = np.array([[(60.0, 40), (580, 40), (60, 320), (580, 320)]])
    true = view(x + 14, y, degrees) @ np.linalg.inv(view())
    found, wanted = (cv2.perspectiveTransform(corners, m) for m in (change.camera_motion, true))
    assert found == pytest.approx(wanted, abs=1.5)


@pytest.mark.parametrize("sway", [0, 1])
def test_what_flies_is_the_largest_blob_and_has_evidence_while_the_room_has_none(sway):
    views = [view(*sway * np.array([40, 20, 4]) * np.sin(n / 9)) for n in range(45)]
    boxes = [Box(100 + 8 * n, 150, 60, 24) for n in range(45)]
    images = [
        shot(x, box if n > 5 else None) for n, (x, box) in enumerate(zip(views, boxes, strict=True))
    ]
    last = changes(images)[-1]
    assert not last.travels and last.blobs(1)[0].contains(*boxes[-1].centre)
    assert last.evidence(boxes[-1]) > 1.5 > 0.5 > last.evidence(Box(200, 260, 60, 24))


def test_a_part_of_a_large_moving_thing_has_no_evidence():
    last = changes([shot(), shot(thing=Box(250, 100, 110, 160))])[-1]
    assert last.evidence(Box(285, 170, 40, 20)) < 0.3


def test_a_change_of_exposure_is_no_change():
    assert changes([shot(), cv2.convertScaleAbs(shot(), alpha=0.8)])[-1].share < 0.005


def test_the_cue_knows_when_it_is_blind_and_soon_sees_again():
    seen = changes([shot()] * 5 + [shot()[::-1, ::-1].copy()] * 45)
    assert seen[5].blind and not seen[5].blobs(4)
    assert not seen[-1].blind


def test_a_followed_drone_that_hovers_does_not_fade_but_furniture_does():
    box = Box(300, 150, 60, 24)
    images = [shot()] + [shot(thing=box)] * 100
    followed, left = (changes(images, x, rate=10)[-1].evidence(box) for x in ([box], []))
    assert followed > 1.5 and left < 0.3


def test_a_screen_that_flickers_stops_counting_as_motion():
    box, images = Box(300, 150, 60, 24), [shot().copy() for _ in range(120)]
    for index, image in enumerate(images):
        image[150:174, 300:360] = (60, 180)[index % 2]
    seen = changes(images, rate=10)
    assert seen[1].evidence(box) > 1.5 and seen[-1].evidence(box) < 0.3


def test_a_wall_is_plain_and_shelves_are_not():
    box, wall = Box(300, 150, 60, 24), np.full((180, 320), 200, np.uint8)
    wall[75:87, 150:180] = 30
    shelves = wall.copy()
    shelves[::20] = 100
    assert is_plain(wall, 2, box) and not is_plain(shelves, 2, box)


def test_the_fourth_channel_shows_the_change_where_the_crop_shows_the_thing():
    box, window = Box(300, 150, 32, 16), Window(284, 142, 64, 32, 128, 64)
    image = shot(thing=box)
    crop = cut(image, window)
    both = with_change(crop, window, changes([shot(), image])[-1])
    moved = (np.abs(both[..., 3].astype(int) - 128) > 85).astype(np.uint8)
    assert cv2.boundingRect(moved) == pytest.approx((32, 16, 64, 32), abs=5)
    assert (both[..., :3] == crop).all() and not with_change(crop, window, None)[..., 3].any()

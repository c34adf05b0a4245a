"""Stray stamps and frozen pictures are skipped. Pauses, loops and still scenes are not."""

import cv2
import numpy as np
import pytest

from uav_detect import offline
from uav_detect.frame import ImageFrame
from uav_detect.io.frozen import LiveFreeze
from uav_detect.io.sources import Shot
from uav_detect.timeline import StrayGate

STEP_NS, HOUR_NS = 33_000_000, 3600 * 10**9
STAMPS = [2 * HOUR_NS + n * STEP_NS for n in range(60)]
SOUND = {
    "pause": STAMPS[:30] + [x + HOUR_NS for x in STAMPS[30:]],
    "loop": STAMPS + STAMPS,
    "slow": [x * 90 for x in STAMPS],
}


def kept(stamps, end_s=None):
    shots = (Shot(n, x, "", list, stamped=True) for n, x in enumerate(stamps))
    return [x.number for x in offline.trimmed(shots, 0, end_s)]


def moved(strays, by_ns):
    return [x + by_ns * (n in strays) for n, x in enumerate(STAMPS)]


@pytest.mark.parametrize("by_ns", [HOUR_NS, 10**9, -(10**9), -HOUR_NS])
@pytest.mark.parametrize("strays", [[0], [1], [30], [58], [59], [20, 21, 22], [10, 40]])
def test_stray_stamps_alone_are_skipped(warned, strays, by_ns):
    assert kept(moved(strays, by_ns), 5) == [x for x in range(60) if x not in strays]
    assert len(warned) == 1


@pytest.mark.parametrize("stamps", SOUND.values(), ids=SOUND)
def test_a_pause_or_a_loop_costs_no_frame(warned, stamps):
    gate = StrayGate(lambda: 0)
    live = [x for n, stamp in enumerate(stamps) for x in gate.admit(stamp, n)]
    assert live == kept(stamps) == [*range(len(stamps))] and not warned


@pytest.mark.parametrize("by_ns", [HOUR_NS, 10**9 // 2, -(10**9), -HOUR_NS])
def test_a_live_stray_is_dropped_and_delays_nothing(by_ns):
    gate = StrayGate(lambda: 0)
    found = [gate.admit(x, n) for n, x in enumerate(moved([11], by_ns))]
    assert found == [[n] * (n != 11) for n in range(60)] and gate.dropped == 1


def test_a_live_pause_that_the_clock_saw_is_not_held_back():
    stamps = SOUND["pause"]
    gate = StrayGate(iter(stamps).__next__)
    assert all(gate.admit(x, x) == [x] for x in stamps)


def scene(place, noise):
    image = np.full((180, 320, 3), 150, np.uint8)
    cv2.rectangle(image, (20 + 3 * place, 80), (40 + 3 * place, 88), (20, 20, 20), -1)
    return np.uint8(image + np.random.default_rng(place).normal(0, noise, image.shape).round())


def unfrozen(places, noise):
    frames = ((Shot(n, n, "", None), scene(x, noise)) for n, x in enumerate(places))
    return [shot.number for shot, _ in offline.unfrozen(frames)]


@pytest.mark.parametrize("noise", [0, 2])
@pytest.mark.parametrize("copies", [1, 3, 30])
def test_a_picture_that_freezes_in_mid_motion_is_a_gap(warned, noise, copies):
    frozen = range(11, 11 + copies)
    places = [10 if n in frozen else n for n in range(50)]
    assert unfrozen(places, noise) == [n for n in range(50) if n not in frozen]
    assert len(warned) == 1 and "froze" in warned[0]


def test_a_camera_that_freezes_for_good_gives_no_more_frames():
    assert unfrozen([*range(10), *[9] * 10], 2) == [*range(10)]


@pytest.mark.parametrize(
    ("places", "noise"),
    [
        ([5] * 20, 0),
        ([5] * 20, 2),
        ([0] * 10 + [*range(10)], 0),
        ([*range(10)] + [9] * 10, 0),
        ([*range(10)] + [9] * 10 + [*range(10, 20)], 0),
        ([*range(10)] + [9] * 10 + [*range(10, 20)], 2),
    ],
)
def test_a_scene_that_truly_stands_still_keeps_every_frame(warned, places, noise):
    assert unfrozen(places, noise) == [*range(len(places))] and not warned


@pytest.mark.parametrize(("noise", "dropped"), [(0, 0), (2, 5)])
def test_live_only_a_noisy_cameras_copies_are_frozen(noise, dropped):
    freeze, images = LiveFreeze(), (scene(x, noise) for x in [*range(8), *[7] * 5, 13, 14])
    assert sum(freeze.frozen(x.tobytes(), ImageFrame.of(x)) for x in images) == dropped

"""The one tracker, on boxes that the tests make up."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from uav_detect.records import Box, Observation
from uav_detect.settings import Settings
from uav_detect.track.main_target import MainTarget
from uav_detect.track.tracks import Tracks


def at(x, y=100, score=0.9, width=50):
    return Observation(Box.around(x, y, width, 20), score)


def trusted(frames, rate=30, **settings):
    tracks, chosen = Tracks(trusted=True), Settings(**settings)
    return [tracks.step(x, round(n * 1e9 / rate), chosen) for n, x in enumerate(frames)]


def weighed(evidence, rate, **settings):
    """One box in every frame, with this evidence for each."""
    tracks, out = Tracks(trusted=False), []
    for index, each in enumerate(evidence):
        tracks.predict(round(index * 1e9 / rate), None)
        tracks.start(tracks.associate([at(100)]))
        tracks.tracks[0].weigh(each)
        tracks.settle(Settings(**settings))
        out.append(tracks.report())
    return out


def test_a_track_is_confirmed_after_the_same_time_at_any_rate():
    for rate in (10, 30, 120):
        first = next(n for n, x in enumerate(weighed([1.0] * rate, rate)) if x)
        assert 0.15 < first / rate <= 0.21


def test_middling_evidence_confirms_nothing_however_often_it_is_repeated():
    assert not any(weighed([-0.3] * 1200, 120))


@given(st.lists(st.floats(-8, 8), max_size=60), st.floats(0.05, 0.95))
def test_no_published_score_is_under_min_score(evidence, least):
    assert all(
        x.score >= least - 1e-9 for seen in weighed(evidence, 30, min_score=least) for x in seen
    )


def test_a_confirmed_track_outlasts_a_short_doubt_but_not_a_long_one():
    out = weighed([5.0] * 30 + [-3.0] * 45, 30)
    assert all(out[5:38]) and not any(out[65:])


@pytest.mark.parametrize("every", [3, 5])
def test_boxes_in_only_some_frames_make_one_track(every):
    out = trusted([[at(100 + 6 * n)] * (n % every == 0) for n in range(60)])
    assert {x.id for seen in out for x in seen} == {1}
    assert all(out[2 * every :]) and out[-1][0].box.centre[0] == pytest.approx(454, abs=6)


def test_max_targets_keeps_the_best_even_if_it_comes_last():
    weak = [at(100, score=0.55), at(300, score=0.6)]
    out = trusted([weak] * 10 + [[*weak, at(500, score=0.99)]] * 10, max_targets=2)
    assert sorted(round(x.box.centre[0]) for x in out[-1]) == [300, 500]


@pytest.mark.parametrize("speed", [3, 8])
def test_drones_that_cross_behind_one_box_keep_their_ids_and_say_that_they_doubt(speed):
    frames = []
    for step in range(-30, 31):
        left, right = at(300 + speed * step), at(300 - speed * step, 104)
        frames.append([left] if left.box.overlaps(right.box) else [left, right])
    out = trusted(frames)
    assert [(x.id, round(x.box.centre[0])) for x in out[-1]] == [
        (1, 300 + 30 * speed),
        (2, 300 - 30 * speed),
    ]
    assert max(x.box_sigma for x in out[30]) > 0.2 and not any(x.box_sigma for x in out[-1])


@pytest.mark.parametrize(("away", "gap", "key"), [(30, 30, 1), (3000, 30, 2), (30, 90, 2)])
def test_a_lost_drone_gets_its_id_back_only_nearby_and_soon(away, gap, key):
    assert trusted([[at(100)]] * 10 + [[]] * gap + [[at(100 + away)]])[-1][0].id == key


@pytest.mark.parametrize(
    ("score", "selected", "main"), [(0.6, False, 2), (0.82, False, 1), (0.6, True, 1)]
)
def test_a_sure_track_takes_main_only_from_a_doubtful_one_that_nobody_chose(score, selected, main):
    choice, first = MainTarget(), Observation(at(100).box, score, 1)
    choice.update([first], {1}, 0, 0.8)
    if selected:
        choice.select(1)
    for index in range(1, 30):
        choice.update([first, Observation(at(300).box, 0.99, 2)], {1, 2}, index * 10**8, 0.8)
    assert choice.id == main

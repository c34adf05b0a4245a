"""The first half of the pipeline, with the shipped model on the sample bag's frames."""

import cv2
import numpy as np
import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from samples import sample_boxes, sample_frames
from uav_detect.detect import session
from uav_detect.detect.drone import DroneModel
from uav_detect.detect.drone_file import (
    FORMAT_KEY,
    SHIPPED,
    as_float,
    networks_of,
    open_networks,
    read_drone_model,
)
from uav_detect.errors import InputError
from uav_detect.frame import ImageFrame, Window, cut
from uav_detect.pipeline import Finder
from uav_detect.records import Box, Observation
from uav_detect.settings import Settings
from uav_detect.track.search.clutter_map import ClutterMap
from uav_detect.track.search.scheduler import everything, sweep


@pytest.fixture(scope="module")
def model():
    return DroneModel(Settings(device="cpu"))


def run(model, images, **settings):
    finder = Finder(model, Settings(**settings))
    return [
        finder.update(ImageFrame.of(image, index * 33_333_333))
        for index, image in enumerate(images)
    ]


def emptied(image):
    """The curtain alone: its folds run from top to bottom."""
    return np.repeat(np.median(image, axis=0, keepdims=True).astype(np.uint8), len(image), axis=0)


@pytest.mark.parametrize("tracker", ["window", "none"])
def test_one_drone_is_followed_under_one_id(model, tracker):
    out = run(model, sample_frames()[:40], tracker=tracker)
    assert all([x.id for x in seen] == [1] for seen in out[1:])
    assert (
        min(seen[0].box.iou(box) for seen, box in zip(out[1:], sample_boxes()[1:], strict=False))
        > 0.7
    )


def test_two_drones_keep_their_ids(model):
    frames = sample_frames()
    out = run(model, [np.vstack(pair) for pair in zip(frames[:60], frames[60:], strict=True)])
    assert (
        len({tuple(x.id for x in sorted(seen, key=lambda x: x.box.top)) for seen in out[2:]}) == 1
    )
    assert len(out[-1]) == 2


def test_max_targets_is_kept_to(model):
    out = run(model, [np.vstack([frame] * 3) for frame in sample_frames()[:10]], max_targets=2)
    assert {len(seen) for seen in out[2:]} == {2}


def test_a_short_miss_is_coasted_through(model):
    images = [emptied(x) if 20 <= index < 26 else x for index, x in enumerate(sample_frames()[:35])]
    out = run(model, images)
    assert [(x.id, x.measured) for (x,) in out[19:27]] == [(1, True)] + [(1, False)] * 6 + [
        (1, True)
    ]
    assert out[23][0].box.iou(sample_boxes()[23]) > 0.5


def test_a_lost_drone_is_dropped_and_found_again(model):
    images = [emptied(x) if 10 <= index < 80 else x for index, x in enumerate(sample_frames()[:90])]
    out = run(model, images, max_coast=0.2)
    assert not any(out[17:80])
    assert all(len(seen) == 1 and seen[0].measured for seen in out[85:])


def test_a_second_drone_is_found_while_the_first_is_followed(model):
    frames = sample_frames()[:40]
    out = run(
        model, [np.hstack([x, x if index >= 20 else emptied(x)]) for index, x in enumerate(frames)]
    )
    assert (len(out[19]), len(out[30])) == (1, 2)


@pytest.mark.parametrize("zoom", [0.3, 1, 4])
@pytest.mark.parametrize("grey", [False, True])
def test_boxes_are_in_source_pixels_at_any_size(model, zoom, grey):
    image = cv2.resize(sample_frames()[0], None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    image = (
        cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR) if grey else image
    )
    (found,) = model.detect(ImageFrame.of(image), 0.5, 16)
    assert found.box.iou(Box(*np.multiply(sample_boxes()[0], zoom))) > 0.65


def test_a_drone_that_fills_the_frame_is_found(model):
    box = sample_boxes()[0]
    part = sample_frames()[0][
        int(box.top) - 15 : int(box.bottom) + 15, int(box.left) - 4 : int(box.right) + 5
    ]
    image = cv2.resize(part, None, fx=8, fy=8)
    assert model.detect(ImageFrame.of(image), 0.5, 16)[0].box.width > 0.8 * image.shape[1]


@pytest.mark.parametrize("size", [(1, 1), (7, 300), (360, 640)])
def test_a_blank_frame_of_any_size_holds_nothing(model, size):
    assert run(model, [np.zeros((*size, 3), np.uint8)] * 3) == [[], [], []]


@given(st.integers(1, 2500), st.integers(1, 1500))
def test_the_sweep_visits_every_tile_and_the_finest_cover_the_frame(width, height):
    tiles, covered = everything(width, height, 6), np.zeros((height, width), bool)
    for x in (x for x in tiles if x.width == x.out_width):
        covered[max(x.top, 0) : x.top + x.height, max(x.left, 0) : x.left + x.width] = True
    assert covered.all()
    groups = sweep(width, height, 6)
    assert {x for _ in range(12 * len(tiles)) for x in next(groups)} == set(tiles)


@given(st.integers(-40, 60), st.integers(-40, 60), st.sampled_from([8, 16, 32, 48]))
def test_a_crop_maps_back_to_its_source_pixels(left, top, side):
    ramp = np.dstack(
        [*np.meshgrid(np.arange(100) * 2, np.arange(100) * 2), np.zeros((100, 100))]
    ).astype(np.uint8)
    window = Window(left, top, side, side, 16, 16)
    crop, (x, y) = cut(ramp, window), window.to_source(8, 8)
    if min(x, y) > 3 and max(x, y) < 96:
        assert crop[8, 8, :2] / 2 == pytest.approx((x, y), abs=0.51)
    elif min(x, y) < -4:
        assert crop[8, 8].tolist() == [128] * 3


def test_the_float_graph_for_gpus_gives_the_int8_graphs_answers(model, monkeypatch):
    stored, frame = read_drone_model(SHIPPED), ImageFrame.of(sample_frames()[0])
    assert not {"QuantizeLinear", "DequantizeLinear"} & {
        node.op_type for node in as_float(networks_of(stored)["follow"]).graph.node
    }
    floats = DroneModel(Settings(device="cpu"))
    monkeypatch.setattr(session, "_providers", lambda *_: [(session.CPU, {})])
    floats._sessions = open_networks(stored, "cuda", 1)
    (first,), (second,) = (x.detect(frame, 0.5, 16) for x in (model, floats))
    assert tuple(second.box) == pytest.approx(tuple(first.box), abs=2)
    assert second.box != first.box


@pytest.mark.parametrize("device", ["cuda:99", "tensorrt:99"])
def test_a_gpu_that_does_not_work_is_an_error_and_no_fallback(device):
    with pytest.raises(InputError, match=device):
        DroneModel(Settings(device=device))


def test_a_provider_that_fails_to_load_is_noticed(monkeypatch):
    monkeypatch.setattr(session, "why_no_gpu", lambda: None)
    with pytest.raises(InputError, match="cuda:99"):
        DroneModel(Settings(device="cuda:99"))


def test_bound_buffers_give_the_plain_runs_answers(model):
    search, rng = model._sessions["search"], np.random.default_rng(0)
    for rows in (32, 48, 32):
        tile = rng.integers(0, 255, (1, rows, 64, 4), np.uint8)
        assert (search.run_bound(tile)[0] == search.run(tile)[0]).all()


def test_two_models_never_share_a_tensorrt_engine(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(session, "why_no_gpu", lambda: None)
    first, second = (session._providers("tensorrt", x)[0][1] for x in (b"one", b"other"))
    assert first["trt_engine_cache_path"] != second["trt_engine_cache_path"]


def test_the_shipped_model_is_small():
    assert SHIPPED.stat().st_size < 5e6


def test_the_judge_counts_in_a_tracks_score(model, monkeypatch):
    scores = []
    for verdict in (-2.0, 2.0):
        monkeypatch.setattr(model, "verify", lambda _, boxes, x=verdict: [x] * len(boxes))
        scores.append(run(model, sample_frames()[:15], min_score=0.1)[-1][0].score)
    assert scores[0] < scores[1]


def before_shelves(image, shift=0):
    """The sample's drone, alone moved by `shift`, with stripes all round it."""
    left, top, width, height = map(round, sample_boxes()[0])
    room = emptied(image)
    room[::8] //= 3
    room[1::8] //= 3
    rows = slice(top - 4, top + height + 4)
    room[rows] = emptied(image)[rows]
    room[rows, left - 4 + shift : left + width + 4 + shift] = image[
        rows, left - 4 : left + width + 4
    ]
    return room


def test_in_clutter_a_drone_waits_until_it_moves_and_is_kept_when_it_stops(model):
    shifts = [0] * 30 + list(range(0, 200, 5)) + [200] * 45
    out = run(model, [before_shelves(sample_frames()[0], x) for x in shifts])
    assert model.detect(ImageFrame.of(before_shelves(sample_frames()[0])), 0.5, 1)
    assert not any(out[:31])
    assert all([x.id for x in seen] == [1] for seen in out[45:])


@pytest.mark.parametrize("rate", [10, 30, 120])
def test_a_new_drone_is_reported_within_half_a_second_at_any_rate(model, rate):
    finder, frames = Finder(model, Settings()), sample_frames()
    for index in range(rate + 1):
        image = frames[index * 30 // rate]
        image = image if 2 * index >= rate else emptied(frames[0])
        seen = finder.update(ImageFrame.of(image, round(index * 1e9 / rate)))
    assert len(seen) == 1


def test_a_model_of_the_first_format_answers_as_it_did(tmp_path):
    earlier = read_drone_model(SHIPPED)
    for stored in earlier.graph.initializer:
        if stored.name.endswith(".0.weight.q"):
            weights = onnx.numpy_helper.to_array(stored)[:, :3].copy()
            stored.CopyFrom(onnx.numpy_helper.from_array(weights, stored.name))
    for entry in earlier.graph.input:
        entry.type.tensor_type.shape.dim[3].dim_value = 3
    del earlier.graph.value_info[:]
    onnx.helper.set_model_props(earlier, {FORMAT_KEY: "1"})
    onnx.save(earlier, tmp_path / "earlier.onnx")
    upgraded = DroneModel(Settings(model=str(tmp_path / "earlier.onnx"), device="cpu"))
    images = np.random.default_rng(0).integers(0, 255, (1, 64, 128, 4), np.uint8)
    for name in ("search", "follow"):
        then = session.Session(networks_of(earlier)[name], "cpu", 1).run(images[..., :3].copy())
        assert upgraded._sessions[name].run(images)[0] == pytest.approx(then[0], abs=0.05)


def test_a_model_with_no_judge_still_tracks(tmp_path):
    stored = read_drone_model(SHIPPED)
    ends = ([f"{name}_{end}" for name in ("search", "follow")] for end in ("input", "output"))
    earlier = onnx.utils.Extractor(stored).extract_model(*ends)
    onnx.helper.set_model_props(earlier, {FORMAT_KEY: "2"})
    onnx.save(earlier, tmp_path / "two.onnx")
    two = DroneModel(Settings(model=str(tmp_path / "two.onnx")))
    for tracker in ("window", "none"):
        assert (
            run(two, sample_frames()[:3], tracker=tracker)[-1][0].box.iou(sample_boxes()[2]) > 0.7
        )


def test_min_size_leaves_out_the_finest_scales():
    assert {x.width // x.out_width for x in everything(1280, 720, 30)} == {4, 8, 16}


def test_a_hurried_dismissal_ends_on_time_behind_a_longer_one():
    memory, first, second = ClutterMap(), *(Observation(Box(x, 0, 50, 20), 0.2) for x in (0, 99))
    memory.add([first], 0, hurried=False)
    memory.add([second], 0, hurried=True)
    assert [memory.covers(x, 10**9) for x in (first, second)] == [True, False]


@pytest.mark.parametrize(
    ("name", "shape"), [("search", (1, 48, 80, 4)), ("follow", (2, 64, 128, 4))]
)
def test_a_network_rearranged_for_speed_answers_as_the_stored_one(model, name, shape):
    stored = session.Session(networks_of(read_drone_model(SHIPPED))[name], "cpu", 1)
    images = np.random.default_rng(0).integers(0, 255, shape, np.uint8)
    assert model._sessions[name].run(images)[0] == pytest.approx(stored.run(images)[0], abs=0.05)


def test_a_dismissed_place_is_looked_at_again_later_or_when_its_score_rises():
    memory, box = ClutterMap(), Box(0, 0, 50, 20)
    memory.add([Observation(box, 0.2)], 0, hurried=False)
    assert memory.covers(Observation(box, 0.25), 10**8)
    assert not memory.covers(Observation(box, 0.5), 10**8)
    assert not memory.covers(Observation(box, 0.2), 3 * 10**9)


@given(st.integers(-3, 3), st.integers(-3, 3), st.sampled_from([2, 4, 8]))
def test_a_tile_that_overhangs_is_as_if_the_frame_had_a_grey_border(left, top, step):
    image = np.random.default_rng(0).integers(0, 255, (40, 64, 3), np.uint8)
    bordered = cv2.copyMakeBorder(image, *[200] * 4, cv2.BORDER_CONSTANT, value=(128,) * 3)
    window = Window(left * step, top * step, 16 * step, 16 * step, 16, 16)
    moved = window._replace(left=window.left + 200, top=window.top + 200)
    assert (cut(image, window) == cut(bordered, moved)).all()


def test_a_drone_that_vanishes_does_not_leave_its_track_on_the_room(model, monkeypatch):
    finder, first = Finder(model, Settings()), sample_frames()[0]
    frames = [before_shelves(first, 5 * n) for n in range(20)]
    for index, image in enumerate(frames):
        seen = finder.update(ImageFrame.of(image, index * 33_333_333))
    # A network that takes the room for a drone.
    fooled = Observation(Box(430, seen[0].box.top, *seen[0].box[2:]), 0.9)
    monkeypatch.setattr(model, "refine", lambda _, guesses, __: [fooled] * len(guesses))
    for index in range(len(frames), len(frames) + 14):
        seen = finder.update(ImageFrame.of(frames[0], index * 33_333_333))
        assert not any(x.measured for x in seen)


def test_a_drone_that_flies_out_of_the_picture_is_not_predicted_beyond_it(model):
    first, room = sample_frames()[0], emptied(sample_frames()[0])
    out = run(
        model, [np.hstack([room, room, first])[:, 1280 - 20 * n :][:, :640] for n in range(40)]
    )
    assert all(out[3:10]) and all(x.box.area for seen in out for x in seen) and not out[-1]

"""Other people's ONNX files."""

from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import parser

from tiny_models import (
    CELLS,
    CENTRED,
    EXPORTS,
    ONE_CLASS,
    PICTURE,
    SCORE,
    STRETCHED,
    TARGET,
    ULTRALYTICS,
    UNCLEAR,
    WHOLE,
    Tiny,
    centred,
    table,
    triple,
)
from uav_detect.detect.detector import keep_classes, open_detector
from uav_detect.detect.feed import Feeder
from uav_detect.detect.layouts import LAYOUTS
from uav_detect.detect.session import Session
from uav_detect.errors import InputError
from uav_detect.frame import ImageFrame
from uav_detect.settings import Settings

FRAME = ImageFrame.of(PICTURE)


@pytest.fixture
def load(tmp_path):
    return lambda tiny, **given: open_detector(Settings(model=tiny.save(tmp_path), **given))


def assert_finds_the_target(model):
    (found,) = model.detect(FRAME, 0.5, 16)
    assert tuple(found.box) == pytest.approx(tuple(TARGET), abs=0.05)
    assert found.score == pytest.approx(SCORE, abs=1e-3)


def test_every_layout_has_a_tiny_graph_and_a_row_in_the_docs():
    assert {name.split()[0] for name in EXPORTS | UNCLEAR} == set(LAYOUTS)
    page = (Path(__file__).parents[2] / "docs/models.md").read_text()
    assert [name for name in LAYOUTS if f"| `{name}`" not in page] == []


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_gives_its_box_with_no_settings(load, name):
    model = load(EXPORTS[name])
    assert f" as {name.split()[0]} (" in model.describe()
    assert model.detect(ImageFrame.of(PICTURE[:77, :50]), 0.5, 16) == []
    assert_finds_the_target(model)
    assert model.detect(FRAME, 0.95, 16) == [] and model.network_s > 0
    keep_classes(model, ("0",))
    assert model.detect(FRAME, 0.5, 16) == []
    keep_classes(model, ("1",))
    assert_finds_the_target(model)


@pytest.mark.parametrize("name", ONE_CLASS)
def test_one_class_is_told_from_the_other_tables_of_its_shape(load, name):
    assert_finds_the_target(load(ONE_CLASS[name]))


@pytest.mark.parametrize("name", UNCLEAR)
def test_a_file_with_several_readings_asks_for_the_layout(load, name):
    with pytest.raises(InputError, match=rf"set layout to .*{name}") as refusal:
        load(UNCLEAR[name])
    assert " or " in str(refusal.value) and "tensorflow" not in str(refusal.value)
    assert_finds_the_target(load(UNCLEAR[name], layout=name))


def test_a_layout_that_does_not_fit_is_refused_and_the_setting_beats_the_metadata(load):
    with pytest.raises(InputError, match=r"layout is 'yolox'.*set layout to torchvision"):
        load(EXPORTS["torchvision trained"], layout="yolox")
    mislabelled = EXPORTS["torchvision trained"].saying(layout="NCHW")
    with pytest.raises(InputError, match="metadata is 'NCHW'"):
        load(mislabelled)
    assert_finds_the_target(load(mislabelled, layout="torchvision"))


def test_a_grid_asks_for_its_anchors_and_they_change_the_models_name(load):
    bare = EXPORTS["yolov2 trained"].but(metadata={})
    for wrong in ((), (1, 1, 2), (1, 1) * 3, (1, 1, 0, 1)):
        with pytest.raises(InputError, match="set anchors to the 1 or 2 pairs"):
            load(bare, anchors=wrong)
    model = load(bare, anchors=(1, 1, 2, 0.5))
    assert_finds_the_target(model)
    assert model.name != load(bare, anchors=(1, 1, 2, 1)).name


def test_input_size_sizes_a_dynamic_model_and_must_agree_with_a_fixed_one(load):
    fixed = EXPORTS["torchvision trained"]
    dynamic = fixed.but(image=("images", np.float32, (1, 3, "height", "width")))
    assert load(dynamic).detect(FRAME, 0.5, 16) == []
    assert_finds_the_target(load(dynamic, input_size=(128, 96)))
    with pytest.raises(InputError, match="takes only 128x96"):
        load(fixed, input_size=(64, 64))
    with pytest.raises(InputError, match="input_size is 0, 64"):
        load(dynamic, input_size=(0, 64))


def test_classes_go_by_name_and_an_unknown_one_is_refused(load):
    tiny = EXPORTS["ultralytics"]
    assert_finds_the_target(load(tiny, classes="Drone"))
    assert_finds_the_target(load(EXPORTS["rfdetr"], classes="drone"))
    assert load(tiny, classes="bird").detect(FRAME, 0.5, 16) == []
    for word, advice in (("drones", "did you mean 'drone'"), ("2", "0 'bird', 1 'drone'")):
        with pytest.raises(InputError, match=advice):
            load(tiny, classes=word)
    with pytest.raises(InputError, match="unnamed; give their numbers"):
        load(EXPORTS["tensorflow 1"], classes="drone")


def test_boxes_come_surest_first_once_each_inside_the_frame_and_finite(load):
    rows = [
        (0, 20, 10, 30, 0.6, 0),
        (*CENTRED, SCORE, 1),
        (*CENTRED, 0.8, 0),
        (np.nan, 20, 10, 30, 0.99, 0),
        (0, 0, 50, 10, 0.99, 0),
        (120, 80, 140, 90, 0.7, 0),
    ]
    model = load(EXPORTS["ultralytics-boxes"].but(outputs={"output0": table(300, *rows)}))
    found = model.detect(FRAME, 0.5, 16)
    assert [x.score for x in found] == pytest.approx([SCORE, 0.7, 0.6])
    assert (found[1].box.right, found[1].box.bottom) == (319.5, 179.5)
    assert model.detect(FRAME, 0.5, 2) == found[:2]


def test_a_bird_does_not_suppress_the_drone_behind_it(load):
    rows = table(CELLS, (*centred(CENTRED) + 1, 0.99, 0), (*centred(CENTRED), 0, SCORE))
    tiny = EXPORTS["ultralytics"].but(outputs={"output0": rows.transpose(0, 2, 1)})
    assert len(load(tiny).detect(FRAME, 0.5, 16)) == 2
    assert_finds_the_target(load(tiny, classes="drone"))


@pytest.mark.parametrize(
    ("name", "shape", "padding"),
    [
        ("ultralytics", (1, 3, 96, 128), 114 / 255),
        ("yolox", (1, 3, 96, 128), 114),
        ("yolov3", (1, 3, 416, 416), 128 / 255),
        ("zoo-faster-rcnn", (3, 800, 1440), 0),
    ],
)
def test_a_letterbox_has_its_exporters_padding_in_a_kept_tensor(load, name, shape, padding):
    feeder: Feeder = load(EXPORTS[name])._feeder
    feeder.fill(np.ascontiguousarray(PICTURE.transpose(1, 0, 2)))
    tensor, _ = feeder.fill(PICTURE)
    assert tensor.shape == shape and tensor[..., -1, -1] == pytest.approx(padding)
    assert feeder.fill(PICTURE)[0] is tensor


def _columns(count, value):
    values = {"output0": np.full((1, count, CELLS), value, np.float32)}
    return Tiny(values, CENTRED, idle=values)


_MASKS = {"masks": np.zeros((2, 1, 8, 8), np.float32)}


@pytest.mark.parametrize(
    ("tiny", "complaint"),
    [
        (Tiny({"logits": np.zeros((1, 1000), np.float32)}, WHOLE), r"\[1, 1000\].*Classifiers"),
        (Tiny({"out": np.zeros((1, 21, 96, 128), np.float32)}, WHOLE), "no known layout"),
        (Tiny(triple("a b c", STRETCHED) | _MASKS, STRETCHED), "no known layout"),
        (_columns(56, 50), "no known layout"),
        (_columns(7, 0.5).saying(**ULTRALYTICS), "names 2 classes"),
        *((_columns(7, 0).saying(task=x), f"task '{x}'") for x in ("segment", "pose", "obb")),
        (_columns(6, 0).but(image=("x", np.float32, (8, 3, 96, 128))), "batch of 1"),
        (_columns(6, 0).but(image=("x", np.float32, (1, 3, 10**5, 10**5))), "up to 8192"),
        (_columns(6, 0).but(image=("x", np.int64, (1, 128))), "takes one picture"),
        (_columns(6, 0).but(image=("x", np.uint8, (1, 3, 96, 128))), "uint8"),
        (_columns(6, 0).but(operator="Unheard"), "ONNX Runtime cannot load"),
    ],
)
def test_what_is_no_detector_is_refused_by_name(load, tiny, complaint):
    with pytest.raises(InputError, match=rf"model\.onnx is not usable: .*{complaint}"):
        load(tiny)


def test_a_file_cut_anywhere_is_refused(tmp_path):
    path = Path(EXPORTS["yolox"].save(tmp_path))
    whole = path.read_bytes()
    for length in (*range(0, len(whole), 397), len(whole) - 1):
        path.write_bytes(whole[:length])
        with pytest.raises(InputError, match="cut short"):
            open_detector(Settings(model=str(path)))


def test_weights_in_another_file_are_read_and_must_be_whole(tmp_path):
    path, data = tmp_path / "model.onnx", tmp_path / "model.data"
    onnx.save(EXPORTS["yolox"].model(), path, save_as_external_data=True, location=data.name)
    settings = Settings(model=str(path))
    assert_finds_the_target(open_detector(settings))
    for spoil in (lambda: data.write_bytes(data.read_bytes()[:-100]), data.unlink):
        spoil()
        with pytest.raises(InputError, match=r"its weights in another file|raw_data size"):
            open_detector(settings)


def test_bound_buffers_follow_outputs_that_change_in_length():
    model = parser.parse_model(
        '<ir_version: 8, opset_import: ["": 17]> g (float[4] x) => (int64[1, N] y) {y = NonZero(x)}'
    )
    session, inputs = Session(model, "cpu", 1), [[0, 1, 0, 0], [1, 1, 0, 1], [0] * 4, [0, 0, 1, 0]]
    answers = [session.run_bound(np.float32(x))[0] for x in inputs]
    assert [x[0].tolist() for x in answers] == [[1], [0, 1, 3], [], [2]]

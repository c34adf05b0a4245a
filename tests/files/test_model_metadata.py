"""An ONNX file's metadata is a stranger's text."""

import json
from contextlib import suppress

import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tiny_models import EXPORTS, PICTURE
from uav_detect.detect import export
from uav_detect.detect.detector import open_detector
from uav_detect.detect.metadata import read_metadata
from uav_detect.errors import InputError
from uav_detect.frame import ImageFrame
from uav_detect.settings import Settings

KEYS = ("names", "anchors", "imgsz", "stride", "layout", "task", "head", "rfdetr_inference")
PIECES = (*"[]{}()'\",:\\ -.019e", "1e999", "nan", "null", "'a'", '"a"', "\x1b", "\n", "٣")
TEXTS = st.lists(st.sampled_from(PIECES), max_size=12).map("".join) | st.text(max_size=20)


def metadata(**texts):
    model = onnx.ModelProto()
    onnx.helper.set_model_props(model, texts)
    return read_metadata(model)


@given(st.lists(st.text(max_size=9).filter(str.isprintable), max_size=6))
def test_names_survive_being_printed_by_python_or_as_json(names):
    numbered = dict(enumerate(names))
    for text in (str(names), str(numbered), json.dumps(names), json.dumps(numbered)):
        assert metadata(names=text).names == numbered


@given(st.sampled_from(["ultralytics dynamic", "yolov2 trained"]), st.sampled_from(KEYS), TEXTS)
def test_any_text_gives_a_working_model_or_a_short_refusal(tmp_path, name, key, text):
    try:
        model = open_detector(Settings(model=EXPORTS[name].saying(**{key: text}).save(tmp_path)))
    except InputError as error:
        assert len(str(error)) < 600 and str(error).isprintable()
    else:
        assert model.describe().isprintable()
        assert len(model.detect(ImageFrame.of(PICTURE), 0.5, 16)) <= 1


@given(st.sampled_from(KEYS), TEXTS, TEXTS.filter(bool), TEXTS)
def test_long_repeats_raise_nothing_but_a_refusal(key, start, piece, end):
    with suppress(InputError):
        metadata(**{key: start + piece * (100_000 // len(piece)) + end})


@pytest.mark.parametrize(
    ("key", "text"),
    [
        ("names", "[" * 200_000),
        ("names", "{0: '" + "a" * 200_000),
        ("names", "['a'] * 10**9"),
        ("names", "{" + "9" * 5000 + ": 'a'}"),
        ("names", '[["a"]]'),
        ("names", str(["drone"] * 10**6)),
        ("rfdetr_inference", '{"a":' * 50_000),
        ("anchors", "[1, NaN]"),
        ("imgsz", "[9000, 9000]"),
        ("imgsz", "[1, 2, 3]"),
        ("stride", "0"),
        ("stride", "9999"),
    ],
    ids=lambda text: text[:16],
)
def test_hostile_metadata_is_refused_before_the_network_loads(tmp_path, monkeypatch, key, text):
    monkeypatch.setattr(export, "Session", None)
    with pytest.raises(InputError, match=f"metadata '{key}'") as refusal:
        open_detector(Settings(model=EXPORTS["ultralytics"].saying(**{key: text}).save(tmp_path)))
    assert len(str(refusal.value)) < 400


@pytest.mark.parametrize("key", ["names", "anchors", "imgsz", "stride"])
def test_code_is_not_run(tmp_path, key):
    with pytest.raises(InputError):
        metadata(**{key: f"[open({str(tmp_path / 'ran')!r}, 'w').name]"})
    assert not (tmp_path / "ran").exists()


def test_bytes_that_are_not_text_are_refused():
    model = onnx.ModelProto()
    onnx.helper.set_model_props(model, {"names": "abcd"})
    with pytest.raises(InputError, match="metadata 'names'"):
        read_metadata(
            onnx.load_from_string(model.SerializeToString().replace(b"abcd", b"\xff" * 4))
        )

"""Haar and LBP cascades."""

from pathlib import Path

import cv2
import pytest

from samples import write
from tiny_models import cascade, patch_at
from uav_detect.detect import detector
from uav_detect.errors import InputError
from uav_detect.frame import ImageFrame
from uav_detect.records import Box
from uav_detect.settings import Settings


def load(path, **given):
    return detector.open_detector(Settings(model=str(path), **given))


@pytest.mark.parametrize("size", [(), (160, 90)])
def test_a_cascade_frames_its_patch_and_every_group_passes_the_default_score(tmp_path, size):
    model, frame = load(cascade(tmp_path), input_size=size), patch_at(140, 80, 40, 14)
    assert "LBP, 39x15 window" in model.describe()
    found = model.detect(frame, 0.01, 64)
    assert found[0].box.centre == pytest.approx(Box(139.5, 79.5, 40, 14).centre, abs=2)
    assert found == model.detect(frame, Settings().min_score, 64)
    assert 0.5 < found[-1].score <= found[0].score < 1
    assert model.detect(frame, found[0].score + 1e-6, 64) == []
    assert model.detect(ImageFrame.of(frame.image[:9, :9]), 0.5, 16) == []


def test_a_cascades_name_need_not_be_utf_8(tmp_path):
    model = load(cascade(tmp_path).rename(tmp_path / "caf\udce9.xml"))
    assert model.detect(patch_at(140, 80, 40, 14), 0.5, 16)


def test_a_cascades_boxes_are_opencvs_with_pixel_centres_on_whole_numbers(tmp_path):
    frame, path = patch_at(140, 80, 40, 14), cascade(tmp_path)
    theirs = cv2.CascadeClassifier(str(path)).detectMultiScale(frame.image)
    ours = [x.box for x in load(path).detect(frame, 0.5, 64)]
    assert ours and sorted(ours) == sorted(Box(x - 0.5, y - 0.5, w, h) for x, y, w, h in theirs)


@pytest.mark.parametrize("name", ["eye", "license_plate_rus_16stages"])
def test_haar_cascades_of_both_formats_run(name):
    model = load(Path(cv2.data.haarcascades) / f"haarcascade_{name}.xml")
    assert "(Haar, " in model.describe() and model.detect(patch_at(0, 0, 0, 0), 0.5, 16) == []


def test_c_lbp_is_the_shipped_cascade(tmp_path, monkeypatch):
    cascade(tmp_path).rename(tmp_path / "c-lbp.xml")
    monkeypatch.setattr(detector, "_MODELS", tmp_path)
    assert load("C-LBP").name.startswith("c-lbp.xml@")


def test_what_is_no_cascade_is_refused(tmp_path):
    whole = cascade(tmp_path).read_text()
    other = '<?xml version="1.0"?>\n<opencv_storage><k>1</k></opencv_storage>'
    for text in ("", "junk", other, *(whole[:at] for at in range(1, len(whole) - 20, 7))):
        with pytest.raises(InputError, match="not a Haar or LBP cascade"):
            load(write(tmp_path / "bad.xml", text))


def test_a_named_gpu_is_an_error_and_no_fallback(tmp_path):
    with pytest.raises(InputError, match="device cuda cannot be used"):
        load(cascade(tmp_path), device="cuda")


def test_an_opencv_without_cascades_is_named(tmp_path, monkeypatch):
    monkeypatch.delattr(cv2, "CascadeClassifier")
    with pytest.raises(InputError, match="install opencv-contrib-python-headless"):
        load(cascade(tmp_path))

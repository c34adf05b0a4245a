"""Darknet files and cascades."""

from pathlib import Path

import cv2
import numpy as np
import pytest

from samples import write
from tiny_models import RGB, SCORE, cascade, darknet
from uav_detect.detect import detector
from uav_detect.errors import InputError
from uav_detect.frame import ImageFrame
from uav_detect.records import Box
from uav_detect.settings import Settings


def load(path, **given):
    return detector.open_detector(Settings(model=str(path), **given))


def patch_at(left, top, width, height):
    picture = np.zeros((180, 320, 3), np.uint8)
    picture[top : top + height, left : left + width] = RGB[::-1]
    return ImageFrame.of(picture)


@pytest.mark.parametrize("head", ["region", "yolo"])
@pytest.mark.parametrize("suffix", [".cfg", ".weights"])
def test_either_darknet_file_gives_the_box(tmp_path, head, suffix):
    model = load(darknet(tmp_path, head).with_suffix(suffix))
    (found,) = model.detect(patch_at(160, 60, 80, 60), 0.5, 16)
    assert tuple(found.box) == pytest.approx((159.5, 59.5, 80, 60), abs=0.01)
    assert found.score == pytest.approx(SCORE, abs=0.01)


def test_darknet_honours_its_letterbox_its_names_and_its_weights_suffixes(tmp_path):
    cfg = darknet(tmp_path, net="letter_box=1")
    write(tmp_path / "tiny.names", "bird\r\ndrone\r\n\r\n")
    weights = cfg.with_suffix(".weights").rename(tmp_path / "tiny_final.weights")
    frame = patch_at(160, 50, 80, 80)
    (found,) = load(weights, classes="drone").detect(frame, 0.7, 16)
    assert tuple(found.box) == pytest.approx((159.5, 49.5, 80, 80), abs=0.01)
    assert load(weights, classes="bird").detect(frame, 0.7, 16) == []
    with pytest.raises(InputError, match=r"needs tiny\.weights beside it"):
        load(cfg)


def test_input_size_replaces_the_cfgs(tmp_path):
    model = load(darknet(tmp_path), input_size=(320, 192))
    (found,) = model.detect(patch_at(64, 30, 32, 30), 0.5, 16)
    assert tuple(found.box) == pytest.approx((63.5, 29.5, 32, 30), abs=0.01)


@pytest.mark.parametrize("length", [0, 3, 20, 5000, 86144, 86152])
def test_weights_of_another_length_are_refused(tmp_path, length):
    weights = darknet(tmp_path).with_suffix(".weights")
    weights.write_bytes(weights.read_bytes().ljust(length)[:length])
    with pytest.raises(InputError, match=rf"has {length:,} bytes and the \.cfg needs 86,14"):
        load(weights)


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("stride=32", "stride=0", "stride=0"),
        ("[yolo]", "[route]\nlayers=-7\n[yolo]", "layers=-7"),
        ("mask=0", "mask=4", "mask=4"),
        ("[yolo]", "[lstm]\n[yolo]", "OpenCV cannot run it.*lstm"),
        ("[yolo]", "[softmax]", "end with"),
        ("classes=2", "classes=3", "OpenCV cannot run it"),
        ("width=128", "", "width and height"),
    ],
)
def test_a_bad_cfg_is_refused(tmp_path, old, new, complaint):
    cfg = darknet(tmp_path, "yolo")
    with pytest.raises(InputError, match=f"(?s){complaint}"):
        load(write(cfg, cfg.read_text().replace(old, new)))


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


@pytest.mark.parametrize("make", [darknet, cascade])
def test_a_named_gpu_is_an_error_and_no_fallback(tmp_path, make):
    with pytest.raises(InputError, match="device cuda cannot be used"):
        load(make(tmp_path), device="cuda")

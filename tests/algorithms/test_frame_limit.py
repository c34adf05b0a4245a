"""Track-by-detection, by the tracker paper's rules."""

import cv2
import numpy as np
import pytest

from samples import sample_boxes, sample_frames, write
from uav_detect.detect.detector import open_detector
from uav_detect.errors import InputError
from uav_detect.frame import ImageFrame
from uav_detect.pipeline import Finder
from uav_detect.records import Box, Observation
from uav_detect.settings import Settings
from uav_detect.track import frame_limit

FRAME_NS = 33_333_333
# The inputs and output of the published network, with no weights.
PROTOTXT = """
input: "data1" input_dim: 1 input_dim: 3 input_dim: 227 input_dim: 227
input: "data2" input_dim: 1 input_dim: 3 input_dim: 227 input_dim: 227
layer { name: "both" type: "Concat" bottom: "data1" bottom: "data2" top: "both" }
layer { name: "pool" type: "Pooling" bottom: "both" top: "pool"
        pooling_param { pool: AVE global_pooling: true } }
layer { name: "cut" type: "Slice" bottom: "pool" top: "four" top: "two"
        slice_param { axis: 1 slice_point: 4 } }
layer { name: "scale" type: "Power" bottom: "four" top: "out" power_param { scale: 0 shift: 100 } }
"""


class Scripted:
    name = provider = "scripted"

    def __init__(self, boxes_at):
        self.boxes_at, self.calls = boxes_at, []

    def detect(self, frame, min_score, most):
        self.calls.append(frame.stamp_ns // FRAME_NS)
        return [Observation(x, 0.9) for x in self.boxes_at(self.calls[-1])]


def run(model, images, tracker, limit, **settings):
    finder = Finder(model, Settings(tracker=tracker, frame_limit=limit, **settings))
    return [finder.update(ImageFrame.of(x, n * FRAME_NS)) for n, x in enumerate(images)]


@pytest.mark.parametrize("name", frame_limit.NAMES)
def test_each_tracker_follows_the_sample_between_detections(name):
    exact = sample_boxes()[:8]
    model = Scripted(lambda n: [exact[n]])
    out = run(model, sample_frames()[:8], name, 6)
    assert model.calls == [0, 6] and out[6][0].box == pytest.approx(exact[6])
    assert all(x.box.iou(box) > 0.4 for (x,), box in zip(out, exact, strict=True))


def test_several_boxes_are_a_failure_and_the_old_tracker_goes_on():
    exact = sample_boxes()
    model = Scripted(lambda n: [] if n < 2 else [exact[n]] + [Box(5, 5, 30, 30)] * (n == 7))
    out = run(model, sample_frames()[:13], "medianflow", 5)
    assert model.calls == [0, 1, 2, 7, 12] and not any(out[:2])
    assert out[7][0].box != pytest.approx(exact[7]) and out[7][0].box.iou(exact[7]) > 0.6


def test_a_tracker_that_throws_fails_its_frames_and_the_detector_is_not_called_early(monkeypatch):
    class Throws:
        def init(self, image, box):
            pass

        def update(self, image):
            raise cv2.error("no")

    monkeypatch.setitem(frame_limit.OPENCV, "kcf", Throws)
    model = Scripted(lambda n: [sample_boxes()[n]])
    assert list(map(len, run(model, sample_frames()[:6], "kcf", 4))) == [1, 0, 0, 0, 1, 0]


@pytest.mark.parametrize("name", frame_limit.NAMES)
def test_awkward_boxes_and_frames_cost_their_own_frames_at_most(name):
    boxes = [Box(-20, -9, 30, 12), Box(50, 40, 1, 1), Box(0, 0, 160, 90), Box(150, 2, 30, 70)]
    grey = [np.repeat(x[::4, ::4, :1], 3, 2) for x in sample_frames()[:8]]
    out = run(Scripted(lambda n: [boxes[n // 2 % 4]]), grey + [0 * grey[0]] * 4, name, 2)
    assert all(len(seen) == 1 for seen in out[::2])
    assert all(np.isfinite(x.box).all() and x.box.right <= 160 for seen in out for x in seen)


def test_goturn_takes_caffe_files(tmp_path):
    files = write(tmp_path / "goturn.prototxt", PROTOTXT)
    model = Scripted(lambda n: [sample_boxes()[n]])
    with pytest.raises(InputError, match=r"goturn\.caffemodel"):
        run(model, [], "goturn", 5, goturn_model=str(files))
    write(tmp_path / "goturn.caffemodel", "")
    assert len(run(model, sample_frames()[:3], "goturn", 5, goturn_model=str(files))[0]) == 1


def test_a_plain_opencv_is_named_and_the_default_tracker_needs_no_other(monkeypatch):
    monkeypatch.delattr(cv2, "legacy")
    model = Scripted(lambda n: [sample_boxes()[n]])
    with pytest.raises(InputError, match="opencv-contrib-python-headless"):
        run(model, [], "mosse", 5)
    assert run(open_detector(Settings()), sample_frames()[:3], "window", 5)[-1]

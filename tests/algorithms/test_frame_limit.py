"""Track-by-detection, by the tracker paper's rules."""

import cv2
import numpy as np
import onnx
import pytest

from samples import sample_boxes, sample_frames
from uav_detect.detect.detector import open_detector
from uav_detect.errors import InputError
from uav_detect.frame import ImageFrame
from uav_detect.pipeline import Finder
from uav_detect.records import Box, Observation
from uav_detect.settings import Settings
from uav_detect.track import frame_limit
from uav_detect.track.goturn import Goturn

FRAME_NS = 33_333_333
# The published network's inputs and output. The box moves right by the second crop's mean blue,
# and down by the first's.
PUBLISHED = """
<ir_version: 8, opset_import: ["": 17]>
goturn (float[1, 3, 227, 227] data1, float[1, 3, 227, 227] data2) => (float[1, N] out)
<int64[1] blue = {0}, float[4] still = {56.75, 56.75, 170.25, 170.25}> {
    first = ReduceMean<axes=[2, 3], keepdims=0>(data1)
    second = ReduceMean<axes=[2, 3], keepdims=0>(data2)
    down = Gather<axis=1>(first, blue)
    right = Gather<axis=1>(second, blue)
    shift = Concat<axis=1>(right, down, right, down)
    out = Add(still, shift)
}"""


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


def goturn(folder, text=PUBLISHED):
    onnx.save(onnx.parser.parse_model(text), folder / "goturn.onnx")
    return Goturn(Settings(goturn_model=str(folder / "goturn.onnx")))


@pytest.mark.parametrize(("left", "top"), [(60, 30), (0, 0), (120, 70)])
def test_the_published_goturn_is_fed_and_read_in_its_own_units(tmp_path, left, top):
    tracker = goturn(tmp_path)
    before, now = (np.full((90, 160, 3), (blue, 0, 255), np.uint8) for blue in (108, 178))
    tracker.init(before, (left, top, 40, 20))
    held, box = tracker.update(now)
    assert held
    assert box == pytest.approx((left + 50 * 80 / 227, top - 20 * 40 / 227, 40, 20), abs=0.01)


def test_a_goturn_that_gives_no_numbers_loses_its_target(tmp_path):
    tracker = goturn(tmp_path, PUBLISHED.replace("Add(still, shift)", "Div(shift, shift)"))
    grey = np.full((90, 160, 3), 128, np.uint8)
    tracker.init(grey, (60, 30, 40, 20))
    assert not tracker.update(grey)[0]


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("data2", "search", r"takes \('data1', 'search'\)"),
        ("227, 227", "224, 224", r"two crops of \[1, 3, 227, 227\]"),
        ("Add(still, shift)", "Identity(first)", "into one box"),
    ],
)
def test_another_network_is_refused_as_goturn(tmp_path, old, new, complaint):
    with pytest.raises(InputError, match=complaint):
        goturn(tmp_path, PUBLISHED.replace(old, new))


@pytest.mark.parametrize(
    ("name", "complaint"),
    [("a.prototxt", "to ONNX"), ("a.caffemodel", "to ONNX"), ("a.onnx", "not a file")],
)
def test_goturn_names_the_way_out_of_caffe_and_missing_files(tmp_path, name, complaint):
    with pytest.raises(InputError, match=complaint):
        Goturn(Settings(goturn_model=str(tmp_path / name)))


def test_a_plain_opencv_is_named_and_the_default_tracker_needs_no_other(monkeypatch):
    monkeypatch.delattr(cv2, "legacy")
    model = Scripted(lambda n: [sample_boxes()[n]])
    with pytest.raises(InputError, match="opencv-contrib-python-headless"):
        run(model, [], "mosse", 5)
    assert all(run(model, sample_frames()[:3], "goturn", 5))
    assert run(open_detector(Settings()), sample_frames()[:3], "window", 5)[-1]

"""Each `train --arch` learns a step, and writes a file that the product reads."""

import shutil
import subprocess
import sys

import pytest

from samples import SAMPLE, sample_boxes, sample_frames
from uav_detect.cli.main import main
from uav_detect.detect.detector import open_detector
from uav_detect.frame import ImageFrame
from uav_detect.settings import Settings
from uav_detect.track.goturn import open_goturn

THESIS = [
    "ssd-mobilenet-v1",
    "ssd-inception-v2",
    "faster-rcnn-inception-v2",
    "yolo-v2",
    "tiny-yolo",
]
# In a process of its own, since PyTorch's LLVM cannot load after the renderer's.
SCRIPT = """
import contextlib, sys, timm
from uav_detect.cli.main import main
create = timm.create_model
timm.create_model = lambda name, **_: create(name)  # Nothing is downloaded.
for arch in sys.argv[1:]:
    with contextlib.suppress(SystemExit):
        main(f"train set --arch {arch} --input-size 96x64 --minutes 1e-4 --out {arch}".split())
"""


@pytest.fixture(scope="module")
def train(tmp_path_factory, opengl):
    work = tmp_path_factory.mktemp("architectures")
    with pytest.raises(SystemExit):
        main(["label", str(SAMPLE), "--airframe=ardrone2", "--every=20", f"--out={work}/set"])
    command = [sys.executable, "-c", SCRIPT, *THESIS, "goturn", "judge"]
    said = subprocess.run(command, cwd=work, capture_output=True, text=True).stderr
    assert said.count("against PyTorch") == 7, said
    yield lambda arch: str(work / arch / "model.onnx")
    shutil.rmtree(work)


@pytest.mark.parametrize("arch", THESIS)
def test_the_thesis_networks_load_with_no_settings(train, arch):
    model = open_detector(Settings(model=train(arch)))
    found = model.detect(ImageFrame.of(sample_frames()[0]), 1e-6, 3)
    assert "96x64" in model.describe() and all(x.box.right < 640 for x in found)


def test_goturn_starts_by_holding_still(train):
    tracker, box = open_goturn(Settings(goturn_model=train("goturn"))), sample_boxes()[0]
    tracker.init(sample_frames()[0], box)
    assert tracker.update(sample_frames()[1])[1] == pytest.approx(box, abs=15)


def test_a_new_judge_takes_the_old_ones_place(train):
    model = open_detector(Settings(model=train("judge")))
    assert model.name.partition("@")[2] == open_detector(Settings()).name.partition("@")[2]
    assert model.judge(ImageFrame.of(sample_frames()[0]), sample_boxes()[:1]) == pytest.approx(
        [0], abs=0.5
    )

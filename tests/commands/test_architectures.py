"""Each `train --arch` learns, and writes a file that the product reads."""

import io
import multiprocessing
import shutil
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stderr

import numpy as np
import onnx
import pytest

from samples import SAMPLE, metrics, sample_boxes, sample_frames, write
from uav_detect.cli.main import main
from uav_detect.detect.detector import open_detector
from uav_detect.frame import ImageFrame
from uav_detect.settings import Settings
from uav_detect.track.goturn import Goturn

THESIS = [
    "ssd-mobilenet-v1",
    "ssd-inception-v2",
    "faster-rcnn-inception-v2",
    "yolo-v2",
    "tiny-yolo",
]


def shrink_batches():
    import timm

    from uav_detect.learn import drone_course, goturn_course, judge, score_fit, thesis_course

    create = timm.create_model
    timm.create_model = lambda name, **_: create(name)  # Nothing is downloaded.
    thesis_course._BATCH, goturn_course._SCENES = 2, 4
    judge._SCENES, judge._BATCH, judge._VALIDATION_SCENES = 2, 24, 4
    drone_course._VALIDATION_SCENES, score_fit._SCENES = 10, 10


def stderr_of(arguments):
    with redirect_stderr(io.StringIO()) as said, pytest.raises(SystemExit) as stop:
        main([str(x) for x in arguments])
    assert not stop.value.code, said.getvalue()
    return said.getvalue()


@pytest.fixture(scope="module")
def apart(opengl):
    """Runs uav-detect in another process, since PyTorch's LLVM cannot load after the renderer's."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        process.submit(shrink_batches).result()
        yield lambda *arguments: process.submit(stderr_of, arguments).result()


@pytest.fixture(scope="module")
def labels(tmp_path_factory):
    folder = tmp_path_factory.mktemp("labels") / "set"
    stderr_of(["label", SAMPLE, "--airframe", "ardrone2", "--every", 20, "--out", folder])
    write(folder / "images/train/sample_000001.jpg", "broken")
    return folder


@pytest.fixture
def train(apart, labels, tmp_path):
    def one_step(arch):
        given = ["--arch", arch, "--input-size", "96x64", "--minutes", 1e-4, "--out", tmp_path]
        assert "against PyTorch" in apart("train", labels, *given)
        return str(tmp_path / "model.onnx")

    yield one_step
    shutil.rmtree(tmp_path)


def test_training_resumes_after_a_kill_and_its_model_finds_the_drone(cli, apart, labels, tmp_path):
    run = tmp_path / "run"
    given = ["train", labels, "--minutes", "0.07", "--out", run]
    with subprocess.Popen([sys.executable, "-m", "uav_detect", *given]) as first:
        while not (run / "checkpoint.pt").exists():
            assert first.poll() is None
            time.sleep(0.05)
        first.kill()
    said = apart(*given)
    assert all(words in said for words in ("resuming", "sample_000001.jpg", "against PyTorch"))
    written = {x.name for x in run.iterdir() if x.name[0] != "."}
    assert written == {"losses.csv", "losses.png", "model.onnx"}
    notes = {x.key: x.value for x in onnx.load(run / "model.onnx").metadata_props}
    assert "Trained on set" in notes["description"]
    tuned = ["--model", run / "model.onnx", "--airframe", "ardrone2", "--no-report"]
    cli("evaluate", SAMPLE, *tuned, "--out", tmp_path / "out")
    assert metrics(tmp_path / "out")["capture_rate"] > 0.95


def hard_share_of_a_replay():
    import torch

    from uav_detect.learn.replay import ReplayBuffer

    torch.manual_seed(0)
    replay, samples = ReplayBuffer(100), torch.arange(100.0)
    replay.rate((replay.batch(samples, samples, 100)[0] >= 90).float())
    images, targets = replay.batch(samples[:1] - 1, samples[:1] - 1, 1000)
    assert images[0] == -1 and (images == targets).all()
    return float((images >= 90).float().mean())


def weights_fitted_to(true):
    from uav_detect.learn.score_fit import logistic_fit

    rng = np.random.default_rng(0)
    features = np.column_stack([rng.normal(0, 1, (20_000, 5)), np.ones(20_000)])
    return tuple(logistic_fit(np.column_stack([features, rng.logistic(features @ true) > 0])))


def test_hard_samples_are_replayed_most_and_the_scores_weights_are_recovered():
    true = (1.0, -0.5, 0.0, 2.0, 0.3, -1.0)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        assert process.submit(hard_share_of_a_replay).result() > 0.75
        assert process.submit(weights_fitted_to, true).result() == pytest.approx(true, abs=0.1)


def test_a_model_to_start_from_is_never_silently_ignored(cli, tmp_path):
    given = ["train", tmp_path, "--from", "mine.onnx", "--out", tmp_path]
    cli(*given, "--scratch", fails="give only one")
    cli(*given, "--arch", "goturn", fails="does not take --from")


@pytest.mark.parametrize("arch", THESIS)
def test_the_thesis_networks_load_with_no_settings(train, arch):
    model = open_detector(Settings(model=train(arch)))
    found = model.detect(ImageFrame.of(sample_frames()[0]), 1e-6, 3)
    assert "96x64" in model.describe() and all(x.box.right < 640 for x in found)


def test_goturn_starts_by_holding_still(train):
    tracker, box = Goturn(Settings(goturn_model=train("goturn"))), sample_boxes()[0]
    tracker.init(sample_frames()[0], box)
    assert tracker.update(sample_frames()[1])[1] == pytest.approx(box, abs=15)


def test_a_new_judge_takes_the_old_ones_place(train):
    model = open_detector(Settings(model=train("judge")))
    assert model.name.partition("@")[2] == open_detector(Settings()).name.partition("@")[2]
    assert model.verify(ImageFrame.of(sample_frames()[0]), sample_boxes()[:1]) == pytest.approx(
        [0], abs=0.5
    )

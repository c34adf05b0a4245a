"""What `device` does about a GPU that is there but does not work. The GPU is a stand-in."""

import ctypes
from types import SimpleNamespace

import onnxruntime
import pytest

from tiny_models import EXPORTS, darknet
from uav_detect.detect import session
from uav_detect.detect.detector import open_detector
from uav_detect.errors import InputError
from uav_detect.settings import Settings

MODELS = {
    "shipped": lambda folder: "",
    "export": EXPORTS["torchvision trained"].save,
    "darknet": darknet,
}


@pytest.fixture
def cuda_that_cannot_run(monkeypatch):
    real = onnxruntime.InferenceSession

    def load(model, options, providers, **more):
        loaded = real(model, options, [session.CPU], **more)
        loaded.get_providers = lambda: [name for name, _ in providers]
        return loaded

    def fail(*_):
        raise RuntimeError("Conv node:\nlibcudnn.so.9 is missing")

    monkeypatch.setattr(session, "why_no_gpu", lambda: None)
    monkeypatch.setattr(onnxruntime, "preload_dlls", lambda: None)
    monkeypatch.setattr(onnxruntime, "InferenceSession", load)
    monkeypatch.setattr(session.Session, "run_bound", fail)


@pytest.mark.parametrize("kind", MODELS)
def test_auto_takes_the_cpu_when_the_first_run_on_cuda_fails(kind, cuda_that_cannot_run, tmp_path):
    detector = open_detector(Settings(model=str(MODELS[kind](tmp_path)), device="auto"))
    assert f"on {session.CPU}; not on a GPU: " in detector.describe()
    assert "Conv node: libcudnn.so.9 is missing" in detector.describe()


@pytest.mark.parametrize("kind", MODELS)
def test_a_named_gpu_whose_first_run_fails_is_an_error(kind, cuda_that_cannot_run, tmp_path):
    with pytest.raises(InputError, match=r"(?s)device cuda:1 cannot be used.*libcudnn"):
        open_detector(Settings(model=str(MODELS[kind](tmp_path)), device="cuda:1"))


@pytest.mark.parametrize(
    ("built_for", "driver", "usable"),
    [("13.0", 12080, False), ("13.2", 13000, True), ("12.8", 13000, True), ("", 12060, True)],
)
def test_a_driver_is_too_old_only_by_cudas_major_release(built_for, driver, usable, monkeypatch):
    def tell_version(pointer):
        ctypes.cast(pointer, ctypes.POINTER(ctypes.c_int))[0] = driver

    library = SimpleNamespace(cuInit=lambda _: 0, cuDriverGetVersion=tell_version)
    monkeypatch.setattr(ctypes, "CDLL", lambda _: library)
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [session.CUDA])
    monkeypatch.setattr(onnxruntime, "cuda_version", built_for)
    reason = session.why_no_gpu()
    assert reason is None if usable else "stops at CUDA 12" in reason and "580 or later" in reason

"""What every detector offers, and which one a `model` setting names."""

from pathlib import Path
from typing import Protocol

from uav_detect.detect.cascade import Cascade
from uav_detect.detect.network import NetworkDetector
from uav_detect.errors import InputError
from uav_detect.frame import Frame
from uav_detect.records import Observation
from uav_detect.settings import SHIPPED_CASCADE, Settings

_MODELS = Path(__file__).parents[1] / "models"


class Detector(Protocol):
    name: str
    """Differs between any two models whose boxes may differ."""
    provider: str

    def describe(self) -> str:
        """One line: which model this is, how it was understood, and what runs it."""

    def detect(self, frame: Frame, min_score: float, most: int) -> list[Observation]:
        """Every drone in one frame, on its own evidence, the surest first."""


# These two import late, so that commands which run no network start without ONNX Runtime.
def _open_onnx(path: Path, settings: Settings) -> Detector:
    from uav_detect.detect.drone import DroneModel
    from uav_detect.detect.drone_file import is_drone_model
    from uav_detect.detect.onnx_detector import open_export
    from uav_detect.detect.session import read_onnx

    if not settings.model or is_drone_model(model := read_onnx(path)):
        return DroneModel(settings)
    return open_export(path, model, settings)


def _open_darknet(path: Path, settings: Settings) -> Detector:
    from uav_detect.detect.external.darknet.detector import open_darknet

    return open_darknet(path, settings)


_OPENERS = {".onnx": _open_onnx, ".cfg": _open_darknet, ".weights": _open_darknet, ".xml": Cascade}
MODEL_SUFFIXES = tuple(_OPENERS)
_CHECKPOINTS = (".pt", ".pth", ".ckpt", ".safetensors", ".pb", ".h5", ".tflite", ".engine")


def open_detector(settings: Settings) -> Detector:
    shipped = settings.model.lower() == SHIPPED_CASCADE
    path = _MODELS / f"{SHIPPED_CASCADE}.xml" if shipped else Path(settings.model)
    if settings.model and not path.is_file():
        raise InputError(
            f"the model {path} {'is not a file' if path.exists() else 'does not exist'}; "
            f"name a {', '.join(MODEL_SUFFIXES)} file, or {SHIPPED_CASCADE}"
        )
    if path.suffix.lower() in _CHECKPOINTS:
        raise InputError(f"{path} is not an ONNX model; export it to ONNX, and name that file")
    return _OPENERS.get(path.suffix.lower(), _open_onnx)(path, settings)


def keep_classes(model: Detector, classes: tuple[str, ...]) -> None:
    """Changes the class filter of an open detector. One that knows no classes is left as it is."""
    if isinstance(model, NetworkDetector):
        model.classes.keep(classes)

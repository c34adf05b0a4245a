"""An ONNX Runtime session on the device asked for, which never falls back in silence."""

import ctypes
import hashlib
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import onnx
import onnxruntime
from google.protobuf.message import DecodeError

from uav_detect.errors import InputError
from uav_detect.records import Array

CPU, CUDA, TENSORRT = "CPUExecutionProvider", "CUDAExecutionProvider", "TensorrtExecutionProvider"
_MOST_SHAPES = 64
_GPU_LIBRARIES = "the 'cuda' extra installs the CUDA and cuDNN that ONNX Runtime needs"
_FIRST_DRIVER = {12: 525, 13: 580}
"""The oldest NVIDIA driver for each major release of CUDA."""


def read_onnx(path: Path) -> onnx.ModelProto:
    try:
        model = onnx.load(path, format="protobuf", load_external_data=False)
    except DecodeError as error:
        raise InputError(f"{path} is not an ONNX model, or is cut short ({error})") from error
    if not model.graph.node or not model.opset_import:
        raise InputError(f"{path} is not an ONNX model, or is cut short (it holds no graph)")
    try:
        onnx.load_external_data_for_model(model, str(path.absolute().parent))
    except (onnx.checker.ValidationError, ValueError, OSError) as error:
        raise InputError(
            f"{path} keeps its weights in another file, which must be whole and beside it: {error}"
        ) from error
    return model


def why_no_gpu() -> str | None:
    """Asked first, because ONNX Runtime takes long over failing and fills the log."""
    if CUDA not in onnxruntime.get_available_providers():
        return "this ONNX Runtime has no CUDA provider; install onnxruntime-gpu in its place"
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return "no NVIDIA driver is installed (libcuda.so.1 is missing)"
    if status := driver.cuInit(0):
        return f"the NVIDIA driver finds no usable GPU (CUDA error {status})"
    version = ctypes.c_int()
    driver.cuDriverGetVersion(ctypes.byref(version))
    # A build from source may not say which CUDA it was made with.
    needed = int((onnxruntime.cuda_version or "0").partition(".")[0])
    if (offered := version.value // 1000) < needed:
        which = f" ({_FIRST_DRIVER[needed]} or later)" if needed in _FIRST_DRIVER else ""
        return (
            f"ONNX Runtime {onnxruntime.__version__} needs CUDA {needed}, and the NVIDIA driver "
            f"stops at CUDA {offered}; install a newer driver{which}"
        )
    return None


def on_device[T](device: str, open_on: Callable[[str], T]) -> tuple[T, str]:
    """Only `auto` may settle for the CPU. The text then says why, as the end of a sentence.

    `open_on` must run each session once: CUDA loads cuDNN and its kernels no sooner than that.
    """
    if device != "auto":
        return open_on(device), ""
    try:
        return open_on("cuda"), ""
    except InputError as error:
        reason = " ".join(str(error).split()).removeprefix("device cuda cannot be used: ")
    return open_on("cpu"), f"; not on a GPU: {reason}"


def _providers(device: str, model: bytes) -> list[tuple[str, dict[str, Any]]]:
    kind, _, index = device.partition(":")
    if kind == "cpu":
        return [(CPU, {})]
    if reason := why_no_gpu():
        raise InputError(f"device {device} cannot be used: {reason}")
    onnxruntime.preload_dlls()
    # The default, an exhaustive search, would stall on each new size of window.
    cuda = (CUDA, {"device_id": int(index or 0), "cudnn_conv_algo_search": "HEURISTIC"})
    if kind == "cuda":
        return [cuda]
    # ONNX Runtime names an engine by its graph and not its weights, so each model needs a folder.
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    cache = (
        home
        / "uav_detect"
        / "tensorrt"
        / f"{onnxruntime.__version__}-{hashlib.sha256(model).hexdigest()[:16]}"
    )
    cache.mkdir(parents=True, exist_ok=True)
    tensorrt = {
        "device_id": int(index or 0),
        "trt_engine_cache_enable": True,
        "trt_engine_cache_path": str(cache),
        "trt_timing_cache_enable": True,
        "trt_timing_cache_path": str(cache),
    }
    return [(TENSORRT, tensorrt), cuda]


class Session:
    """`device` is cpu, cuda[:N] or tensorrt[:N]. `tensorrt` holds further options for that one."""

    def __init__(
        self,
        model: onnx.ModelProto,
        device: str,
        threads: int,
        tensorrt: dict[str, Any] | None = None,
    ) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.inter_op_num_threads = threads, 1
        options.log_severity_level = 3
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        serialised = model.SerializeToString()
        providers = _providers(device, serialised)
        self._device, self.provider = device, providers[0][0]
        if self.provider == TENSORRT:
            providers[0][1].update(tensorrt or {})
        try:
            self._session = onnxruntime.InferenceSession(
                serialised, options, providers, enable_fallback=0
            )
        except Exception as error:  # ONNX Runtime's exceptions share no narrower base.
            raise InputError(f"ONNX Runtime cannot load the model on {device}: {error}") from error
        if self._session.get_providers()[0] != self.provider:
            raise InputError(
                f"device {device} cannot be used: {self.provider} did not load, as logged above; "
                f"{_GPU_LIBRARIES}, and tensorrt needs TensorRT 10"
            )
        self._inputs = [entry.name for entry in self._session.get_inputs()]
        self._outputs = [entry.name for entry in self._session.get_outputs()]
        self._memory = (
            ("cpu", 0) if self.provider == CPU else ("cuda", providers[0][1]["device_id"])
        )
        self._bound: dict[object, tuple[Any, list[Any]]] = {}
        self.seconds = 0.0
        """How long the last `run` took."""

    def run(self, *inputs: Array) -> list[Array]:
        began = time.perf_counter()
        if self.provider == CPU:
            outputs = self._session.run(self._outputs, dict(zip(self._inputs, inputs, strict=True)))
        else:
            try:
                outputs = self.run_bound(*inputs)
            except Exception as error:  # ONNX Runtime's exceptions share no narrower base.
                raise InputError(
                    f"device {self._device} cannot be used: {self.provider} loaded, but a run "
                    f"failed ({error}); {_GPU_LIBRARIES}"
                ) from error
        self.seconds = time.perf_counter() - began
        return list(outputs)

    def run_bound(self, *inputs: Array) -> list[Array]:
        """Through input buffers that stay on the device. A stream uses only a few shapes."""
        shapes = tuple(x.shape for x in inputs)
        if shapes not in self._bound:
            if len(self._bound) > _MOST_SHAPES:
                self._bound.clear()
            buffers = [
                onnxruntime.OrtValue.ortvalue_from_shape_and_type(
                    x.shape, x.dtype.type, *self._memory
                )
                for x in inputs
            ]
            self._bound[shapes] = self._session.io_binding(), buffers
        binding, buffers = self._bound[shapes]
        for name, buffer, values in zip(self._inputs, buffers, inputs, strict=True):
            buffer.update_inplace(values)
            binding.bind_ortvalue_input(name, buffer)
        # Bound afresh each time, or an output would have to keep the last run's number of boxes.
        for name in self._outputs:
            binding.bind_output(name, "cpu")
        self._session.run_with_iobinding(binding)
        return list(binding.copy_outputs_to_cpu())

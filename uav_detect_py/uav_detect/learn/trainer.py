"""The one training loop: a time budget, checkpoints, and loss curves."""

import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol

import torch
from torch import Tensor, nn

from uav_detect.errors import InputError
from uav_detect.io.results import replacing
from uav_detect.learn.optimiser import Optimiser

_CHECKPOINT_EVERY_S = 60.0


class Course(Protocol):
    """A network and what it is to learn."""

    @property
    def network(self) -> nn.Module: ...

    @property
    def learning_rate(self) -> float: ...

    def losses(self) -> dict[str, Tensor]:
        """On a new batch."""

    def validation_losses(self) -> dict[str, float]: ...

    def export(self, path: Path, notes: dict[str, str]) -> str:
        """Writes the ONNX file, and says how closely it follows the network."""


def _fast_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported())
    return bool(torch.cpu._is_avx512_bf16_supported())


def train(
    course: Course, seconds: float, checkpoint: Path, recipe: str, progress: Callable[[float], None]
) -> list[dict[str, float]]:
    """Trains until `seconds` are spent, those before a checkpoint included. Returns the curves."""
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    network = course.network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    torch.backends.cudnn.benchmark = True
    halved = _fast_bfloat16(device)
    optimiser = Optimiser(network, torch.bfloat16 if halved else torch.float32)
    state: dict[str, Any] = {"recipe": recipe, "spent": 0.0, "steps": 0, "curves": []}
    if checkpoint.exists():
        try:
            state = torch.load(checkpoint, device, weights_only=True)
            its_recipe = state["recipe"]
        except Exception as error:
            raise InputError(
                f"{checkpoint} is not a checkpoint of ours; move it, or choose another --out"
            ) from error
        if its_recipe != recipe:
            raise InputError(
                f"{checkpoint} is from another run ({its_recipe}); "
                "repeat that one to resume it, or choose another --out"
            )
        network.load_state_dict(state["network"])

    # The optimiser is not kept, so a resumed run warms up again.
    first_step = state["steps"]
    began, saved_at = time.monotonic() - state["spent"], state["spent"]
    recent: dict[str, list[Tensor]] = defaultdict(list)
    while state["spent"] < seconds:
        # The cache would keep weights that were cast with no gradient, while mining.
        with torch.autocast(device.type, torch.bfloat16, halved, cache_enabled=False):
            losses = course.losses()
        network.zero_grad()
        torch.stack(list(losses.values())).sum().backward()  # type: ignore[no-untyped-call]
        if nn.utils.clip_grad_norm_(network.parameters(), 10.0).isfinite():
            warmth, left = (state["steps"] - first_step + 1) / 50, 1 - state["spent"] / seconds
            optimiser.step(course.learning_rate * min(warmth, left / 0.8, 1.0))
        for name, loss in losses.items():
            recent[name].append(loss.detach())
        state["steps"] += 1
        state["spent"] = time.monotonic() - began
        progress(state["spent"])
        if state["spent"] >= min(saved_at + min(_CHECKPOINT_EVERY_S, seconds / 10), seconds):
            point = {"minutes": state["spent"] / 60, "steps": state["steps"]}
            point |= {
                f"{name} training": float(torch.stack(x).mean()) for name, x in recent.items()
            }
            point |= {f"{name} validation": x for name, x in course.validation_losses().items()}
            state["curves"].append(point)
            state["network"] = network.state_dict()
            # Given a path, PyTorch does not say why it could not write.
            with replacing(checkpoint) as draft, draft.open("wb") as file:
                torch.save(state, file)
            saved_at = state["spent"]
            recent.clear()
    return list(state["curves"])

"""How wrong each network is, given lessons in which NaN means that any answer will do."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from uav_detect.detect import crops

# For each of crops.GROUPS: its weight, and a typical error against which its spread is judged.
_WEIGHTS = (5.0, 4.0, 1.5, 5.0, 8.0, 1.0, 1.5)
_TYPICAL = (0.02, 0.04, 0.08, 0.02, 0.04, 0.08, 0.4)


def _cross_entropy(logits: Tensor, wanted: Tensor) -> Tensor:
    loss = binary_cross_entropy_with_logits(logits, wanted.nan_to_num(), reduction="none")
    return loss * wanted.isfinite()


def search_loss(output: Tensor, wanted: Tensor) -> Tensor:
    """Of each sample."""
    # A miss costs more than a false alarm, which the follow network will turn down.
    heat = _cross_entropy(output[:, 0], wanted[:, 0]) * (1 + 2 * wanted[:, 0].nan_to_num())
    box = (output[:, 1:] - wanted[:, 1:].nan_to_num()).abs() * wanted[:, 1:].isfinite()
    return heat.sum((1, 2)) + 0.4 * box.sum((1, 2, 3))


def follow_loss(output: Tensor, wanted: Tensor) -> tuple[Tensor, Tensor]:
    """Of each sample: in telling whether it is a drone, and in placing it."""
    output = output.flatten(1)
    # In use there are far more crops of other things than of drones.
    care = 3.5 - 2 * wanted[:, crops.LOGIT].nan_to_num()
    telling = care * _cross_entropy(output[:, crops.LOGIT], wanted[:, crops.LOGIT])
    total = torch.zeros_like(telling)
    errors = (output[:, : wanted.shape[1]] - wanted.nan_to_num()).abs()
    spreads = output[:, crops.SPREADS].clamp(-7, 2).unbind(1)
    for group, weight, typical, spread in zip(
        crops.GROUPS, _WEIGHTS, _TYPICAL, spreads, strict=True
    ):
        error = errors[:, group].mean(1)
        # The full Laplace likelihood would give up on hard crops; its square root only eases off.
        trust = torch.sqrt(typical / spread.detach().exp()).clamp(0.3, 2.5)
        likelihood = error.detach() * torch.exp(-spread) + spread
        known = wanted[:, group.start].isfinite()
        total = total + known * (weight * trust * error + 0.05 * likelihood)
    return telling, total


def hint_loss(hint: Tensor, wanted: Tensor) -> Tensor:
    """A lesson for every cell of the crop, from which early layers learn sooner than from one."""
    step = crops.CROP_WIDTH / hint.shape[-1] / crops.NOMINAL
    rows, columns = (
        (torch.arange(n, device=hint.device) - (n - 1) / 2) * step for n in hint.shape[-2:]
    )
    known = wanted.nan_to_num()[..., None, None]
    x, y = known[:, crops.BOX_CENTRE].unbind(1)
    dx, dy = x - columns, y - rows[:, None]
    across = (known[:, crops.BOX_WIDTH.start].exp() / 2 - dx.abs()) / step + 0.5
    down = (known[:, crops.BOX_HEIGHT.start].exp() / 2 - dy.abs()) / step + 0.5
    inside = across.clamp(0, 1) * down.clamp(0, 1) * wanted[:, crops.LOGIT, None, None]
    way = (hint[:, 1] - 4 * dx).abs() + (hint[:, 2] - 4 * dy).abs()
    return 2 * (_cross_entropy(hint[:, 0], inside) + inside.nan_to_num() * way).mean()

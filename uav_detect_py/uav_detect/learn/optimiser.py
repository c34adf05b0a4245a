"""Muon for the inner kernels, where it needs far fewer steps than Adam; Adam for the rest."""

import torch
from torch import Tensor, nn

_LARGEST_FOR_MUON = 700_000
"""On larger kernels its step would take longer than the gradient does."""
_MOMENTUM, _DECAY, _BLOCK = 0.95, 0.05, 64


def _orthogonal(matrix: Tensor) -> Tensor:
    """With its singular values pushed towards 1, by Muon's quintic Newton-Schulz iteration."""
    if len(matrix) > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    # The cost grows with the square of the rows, so a large kernel is taken in blocks of them.
    blocks = matrix.reshape(
        -1, _BLOCK if len(matrix) % _BLOCK == 0 else len(matrix), matrix.shape[1]
    )
    blocks = blocks / blocks.square().sum((1, 2), keepdim=True).sqrt().clamp(min=1e-7)
    for _ in range(5):
        gram = blocks @ blocks.mT
        blocks = blocks.baddbmm(
            gram.baddbmm(gram, gram, beta=-4.775, alpha=2.0315), blocks, beta=3.4445
        )
    return blocks.flatten(0, 1)


class Optimiser:
    """torch.optim.Muon always works in bfloat16, which most CPUs emulate many times slower."""

    def __init__(self, network: nn.Module, precision: torch.dtype) -> None:
        learnt = [p for p in network.parameters() if p.requires_grad]
        self._kernels = [
            p
            for p in learnt
            if p.ndim == 4 and min(p.shape[:2]) >= 32 and p.numel() < _LARGEST_FOR_MUON
        ]
        self._momenta, self._precision = [torch.zeros_like(p) for p in self._kernels], precision
        rest = [p for p in learnt if not any(p is kernel for kernel in self._kernels)]
        self._adam = torch.optim.AdamW(rest, betas=(0.9, 0.99), weight_decay=0.0, fused=True)

    def step(self, rate: float) -> None:
        for kernel, momentum in zip(self._kernels, self._momenta, strict=True):
            if kernel.grad is not None:
                ahead = kernel.grad.lerp(momentum.lerp_(kernel.grad, 1 - _MOMENTUM), _MOMENTUM)
                change = _orthogonal(ahead.flatten(1).to(self._precision))
                # This makes the step as large as Adam's, so that one rate serves both.
                size = 0.2 * max(change.shape) ** 0.5
                kernel.data.mul_(1 - rate * _DECAY).sub_(
                    change.reshape_as(kernel), alpha=rate * size
                )
        self._adam.param_groups[0]["lr"] = rate
        self._adam.step()

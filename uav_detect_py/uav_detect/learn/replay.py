"""Samples kept on the training device, of which the hard ones come round again most often."""

import torch
from torch import Tensor

_LEAST_PRIORITY, _MOST_PRIORITY = 0.02, 1.0
"""The cap keeps a wrong label or a hidden drone from taking over."""


class ReplayBuffer:
    def __init__(self, capacity: int) -> None:
        self._capacity, self._added = capacity, 0

    def batch(self, images: Tensor, targets: Tensor, size: int) -> tuple[Tensor, Tensor]:
        """These fresh samples, and earlier ones up to `size` in all. `rate` must follow."""
        if not self._added:
            self._images = images.new_empty((self._capacity, *images.shape[1:]))
            self._targets = targets.new_empty((self._capacity, *targets.shape[1:]))
            self._priorities = torch.zeros(self._capacity, device=images.device)
        fresh = (torch.arange(len(images), device=images.device) + self._added) % self._capacity
        self._images[fresh], self._targets[fresh] = images, targets
        self._priorities[fresh] = _LEAST_PRIORITY
        self._added += len(images)
        totals = self._priorities.cumsum(0)
        draws = torch.rand(size, device=images.device) * totals[-1]
        self._chosen = torch.searchsorted(totals, draws).clamp(max=self._capacity - 1)
        self._chosen[: len(fresh)] = fresh[:size]
        return self._images[self._chosen], self._targets[self._chosen]

    def rate(self, losses: Tensor) -> None:
        """Takes each sample's loss on the last batch."""
        losses = losses.detach().float().nan_to_num()
        self._priorities[self._chosen] = losses.clamp(0, _MOST_PRIORITY) + _LEAST_PRIORITY

    def latest(self, count: int) -> Tensor:
        """Images, as they came."""
        places = torch.arange(max(self._added - count, 0), self._added) % self._capacity
        return self._images[places].cpu()

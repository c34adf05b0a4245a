"""The two networks of a drone model: plain convolutions and ReLU, which int8 runs fastest."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from uav_detect.detect import crops

INPUT_STEP = 1 / 64
"""A byte b enters a network as (b - 128) * INPUT_STEP."""

# Output channels, kernel, stride and padding of each layer but the last, which is 1 x 1.
_SEARCH = ((32, 4, 4, 0), (32, 3, 2, 1), (32, 3, 1, 1), (64, 3, 2, 1), (64, 3, 1, 1), (64, 3, 1, 1))
_FOLLOW = (
    (32, 4, 4, 0),
    (32, 3, 1, 1),
    (96, 3, 2, 1),
    (96, 3, 1, 1),
    (96, 3, 1, 1),
    (192, 3, 2, 1),
    (192, 3, 1, 1),
    (192, 3, 2, 1),
    (256, (2, 4), 1, 0),
    (256, 1, 1, 0),
)
_HINT_LAYER = 4


class Stack(nn.Module):
    """Takes bytes as [batch, rows, columns, channels]."""

    def __init__(
        self, layers: Sequence[tuple[int, Any, int, int]], outputs: int, inputs: int = 3
    ) -> None:
        super().__init__()
        self.convolutions: list[nn.Conv2d] = []
        for channels, kernel, stride, padding in (*layers, (outputs, 1, 1, 0)):
            layer = nn.Conv2d(inputs, channels, kernel, stride, padding)
            nn.init.kaiming_normal_(layer.weight, nonlinearity="relu")
            nn.init.zeros_(layer.get_parameter("bias"))
            if channels == inputs and stride == 1:
                # Starting near the identity trains like a residual block, and costs nothing to run.
                layer.weight.data *= 0.3
                layer.weight.data[:, :, kernel // 2, kernel // 2] += 0.9 * torch.eye(channels)
            self.add_module(str(len(self.convolutions)), layer)
            self.convolutions.append(layer)
            inputs = channels
        self.convolutions[-1].weight.data *= 0.02

    def activations(self, images: Tensor) -> Iterator[Tensor]:
        """The output of each layer but the last."""
        values = images.permute(0, 3, 1, 2).float().sub_(128).mul_(INPUT_STEP)
        for layer in self.convolutions[:-1]:
            values = layer(values).relu_()
            yield values

    def forward(self, images: Tensor) -> Tensor:
        *_, features = self.activations(images)
        return self.head(features)

    def head(self, features: Tensor) -> Tensor:
        # 16 bits would round away the sub-pixel part of the answer.
        with torch.autocast(features.device.type, enabled=False):
            return torch.as_tensor(self.convolutions[-1](features.float()))


class DroneNetworks(nn.Module):
    def __init__(self, widths: Mapping[str, int] | None = None) -> None:
        """`widths` has a stored model's output channels, by names such as `follow.3`."""
        super().__init__()
        search, follow = (
            [((widths or {}).get(f"{name}.{i}", x[0]), *x[1:]) for i, x in enumerate(layers)]
            for name, layers in (("search", _SEARCH), ("follow", _FOLLOW))
        )
        self.search = Stack(search, crops.SEARCH_OUTPUTS, crops.CHANNELS)
        self.follow = Stack(follow, crops.SPREADS.stop, crops.CHANNELS)
        self.search.convolutions[-1].get_parameter("bias").data[0] = -4.0
        self.follow.convolutions[-1].get_parameter("bias").data[crops.SPREADS] = -2.0
        self.hint = nn.Conv2d(follow[_HINT_LAYER][0], 3, 1)

    def follow_with_hint(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """Also a map, from halfway up, of the box and the way to its centre, for training alone."""
        layers = list(self.follow.activations(images))
        return self.follow.head(layers[-1]), self.hint(layers[_HINT_LAYER]).float()

    def stacks(self) -> dict[str, Stack]:
        return {"search": self.search, "follow": self.follow}

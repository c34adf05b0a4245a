"""The thesis's backbones. MobileNet v1 is timm's; no library has the others as it used them."""

from collections.abc import Sequence

import timm
import torch
from torch import Tensor, nn


def convolution(
    inputs: int, outputs: int, kernel: int, stride: int = 1, leaky: bool = False
) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False),
        nn.BatchNorm2d(outputs),
        nn.LeakyReLU(0.1, inplace=True) if leaky else nn.ReLU(inplace=True),
    )


def mobilenet_v1() -> tuple[nn.Module, nn.Module]:
    """Up to the 11th pointwise layer (512 channels, stride 16), and on to the 13th (1024)."""
    whole = timm.create_model("mobilenetv1_100")
    *early, last = whole.get_submodule("blocks").children()
    return nn.Sequential(*map(whole.get_submodule, ("conv_stem", "bn1")), *early), last


# Widths of the 1x1 branch; the 3x3 and its reduction; the double 3x3 and its; the pool's
# projection. A block with no 1x1 branch halves the resolution. (Ioffe and Szegedy, 2015.)
_INCEPTION = {
    "3b": (64, 64, 64, 64, 96, 32),
    "3c": (64, 64, 96, 64, 96, 64),
    "4a": (0, 128, 160, 64, 96, 0),
    "4b": (224, 64, 96, 96, 128, 128),
    "4c": (192, 96, 128, 96, 128, 128),
    "4d": (160, 128, 160, 128, 160, 96),
    "4e": (96, 128, 192, 160, 192, 96),
    "5a": (0, 128, 192, 192, 256, 0),
    "5b": (352, 192, 320, 160, 224, 128),
    "5c": (352, 192, 320, 192, 224, 128),
}


class _Mixed(nn.Module):
    def __init__(self, inputs: int, name: str) -> None:
        super().__init__()
        single, reduced, wide, twice_reduced, twice, projected = _INCEPTION[name]
        stride = 1 if single else 2
        pool = (nn.AvgPool2d if single and name != "5c" else nn.MaxPool2d)(3, stride, 1)
        branches = [
            convolution(inputs, reduced, 1) + convolution(reduced, wide, 3, stride),
            convolution(inputs, twice_reduced, 1)
            + convolution(twice_reduced, twice, 3)
            + convolution(twice, twice, 3, stride),
            nn.Sequential(pool, convolution(inputs, projected, 1)) if single else pool,
        ]
        self.branches = nn.ModuleList(
            branches + ([convolution(inputs, single, 1)] if single else [])
        )
        self.outputs = single + wide + twice + (projected or inputs)

    def forward(self, values: Tensor) -> Tensor:
        return torch.cat([branch(values) for branch in self.branches], 1)


def inception_v2(last_of_first: str) -> tuple[nn.Module, nn.Module]:
    """Up to and with this block (576 channels, stride 16, for 4a to 4e), and the rest (1024)."""
    layers: list[nn.Module] = [
        nn.Conv2d(3, 24, 7, 2, 3, groups=3, bias=False),
        convolution(24, 64, 1),
        nn.MaxPool2d(3, 2, 1),
        convolution(64, 64, 1),
        convolution(64, 192, 3),
        nn.MaxPool2d(3, 2, 1),
    ]
    split, channels = len(layers) + list(_INCEPTION).index(last_of_first) + 1, 192
    for name in _INCEPTION:
        layers.append(block := _Mixed(channels, name))
        channels = block.outputs
    return nn.Sequential(*layers[:split]), nn.Sequential(*layers[split:])


def darknet(inputs: int, plan: Sequence[int | str]) -> nn.Sequential:
    """A number is a 3x3 layer of that width, or 1x1 where it narrows. "pool" halves."""
    layers = nn.Sequential()
    for step in plan:
        if isinstance(step, str):
            layers.append(nn.MaxPool2d(2))
        else:
            layers.append(convolution(inputs, step, 1 if step < inputs else 3, leaky=True))
            inputs = step
    return layers

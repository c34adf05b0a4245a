"""SSD and Faster R-CNN for one class: torchvision's heads and losses on the thesis's backbones."""

from collections import OrderedDict
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils._pytree import tree_map
from torchvision.models.detection import FasterRCNN
from torchvision.models.detection.anchor_utils import AnchorGenerator, DefaultBoxGenerator
from torchvision.models.detection.faster_rcnn import FastRCNNPredictor
from torchvision.models.detection.rpn import RPNHead
from torchvision.models.detection.ssd import SSD
from torchvision.ops import MultiScaleRoIAlign

from uav_detect.learn.backbones import convolution, inception_v2, mobilenet_v1
from uav_detect.records import Array

_EXTRA_MAPS = (512, 256, 256, 128)
_LEVELS = {"image_mean": [0.5] * 3, "image_std": [0.5] * 3}


class Anchored(nn.Module):
    OUTPUTS = ("boxes", "labels", "scores")

    def __init__(self, detector: nn.Module, *in_float: str) -> None:
        super().__init__()
        self.detector = detector
        # torchvision does box arithmetic in these parts' type, and 16 bits would round pixels.
        for name in in_float:
            detector.get_submodule(name).register_forward_hook(
                lambda _, __, output: tree_map(Tensor.float, output)
            )

    def forward(self, images: Tensor) -> tuple[Tensor, ...]:
        (found,) = self.detector([images[0]])
        return tuple(found[name] for name in self.OUTPUTS)

    def metadata(self) -> dict[str, str]:
        return {"layout": "torchvision", "names": '["background", "drone"]'}

    def loss(self, images: Tensor, boxes: Sequence[Tensor]) -> Tensor:
        wanted = [{"boxes": x, "labels": x.new_ones(len(x), dtype=torch.int64)} for x in boxes]
        return torch.stack(list(self.detector(list(images), wanted).values())).sum()


class _Maps(nn.Module):
    """SSD's six feature maps: two of the backbone's, and four more, each half the last."""

    def __init__(self, parts: Sequence[nn.Module], channels: int) -> None:
        super().__init__()
        self.out_channels = [channels, 1024, *_EXTRA_MAPS]
        extras = [
            convolution(inputs, outputs // 2, 1) + convolution(outputs // 2, outputs, 3, 2)
            for inputs, outputs in zip(self.out_channels[1:], _EXTRA_MAPS, strict=False)
        ]
        self.parts = nn.ModuleList([*parts, *extras])

    def forward(self, values: Tensor) -> Any:
        values = values.contiguous(memory_format=torch.channels_last)
        return OrderedDict((str(n), values := part(values)) for n, part in enumerate(self.parts))


def ssd(inception: bool, sizes: Array, size: tuple[int, int]) -> Anchored:
    """The smallest default box suits `sizes`, the data's widths and heights in input pixels."""
    maps = _Maps(inception_v2("4c"), 576) if inception else _Maps(mobilenet_v1(), 512)
    smallest = min(float(np.median(np.sqrt((sizes / size).prod(axis=1)))), 0.2)
    defaults = DefaultBoxGenerator([[2, 3]] * len(maps.parts), smallest, 0.95)
    detector = SSD(maps, defaults, size, 2, detections_per_img=100, topk_candidates=100, **_LEVELS)
    for layer in detector.head.modules():
        if isinstance(layer, nn.Conv2d):
            layer.weight.data *= 0.1
    return Anchored(detector, "backbone", "head")


def faster_rcnn(sizes: Array, size: tuple[int, int]) -> Anchored:
    """Blocks up to 4e propose, and blocks 5a to 5c look at each of 32 proposals."""
    first, second = inception_v2("4e")
    first.out_channels = 576  # type: ignore[assignment]
    usual = float(np.median(np.sqrt(sizes.prod(axis=1))))
    anchors = AnchorGenerator(([usual * x for x in (0.7, 1.2, 2, 4)],), ((0.3, 0.6, 1.2),))
    detector = FasterRCNN(
        first,
        min_size=min(size),
        max_size=max(size),
        rpn_anchor_generator=anchors,
        rpn_head=RPNHead(576, 12),
        rpn_pre_nms_top_n_train=300,
        rpn_pre_nms_top_n_test=300,
        rpn_post_nms_top_n_train=64,
        rpn_post_nms_top_n_test=32,
        rpn_fg_iou_thresh=0.5,
        rpn_batch_size_per_image=64,
        box_roi_pool=MultiScaleRoIAlign(["0"], 7, 1),
        box_head=nn.Sequential(second, nn.AdaptiveAvgPool2d(1), nn.Flatten()),
        box_predictor=FastRCNNPredictor(1024, 2),
        box_batch_size_per_image=16,
        box_positive_fraction=0.5,
        box_score_thresh=0.01,
        **_LEVELS,
    )
    return Anchored(detector, "backbone", "rpn.head", "roi_heads.box_predictor")

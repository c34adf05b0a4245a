"""YOLO v2 and Tiny YOLO, for one class."""

import json
from collections.abc import Sequence
from typing import Any

import torch
from scipy.cluster.vq import kmeans
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, pad, pixel_unshuffle
from torchvision.ops import box_convert, box_iou

from uav_detect.learn.backbones import convolution, darknet
from uav_detect.records import Array

_CELL, _ANCHORS, _VALUES = 32, 5, 6
_P = "pool"


class _Darknet19(nn.Module):
    """With YOLO v2's three further layers, and its passthrough from stride 16."""

    outputs = 1024

    def __init__(self) -> None:
        super().__init__()
        self.fine = darknet(
            3, (32, _P, 64, _P, 128, 64, 128, _P, 256, 128, 256, _P, 512, 256, 512, 256, 512)
        )
        self.coarse = darknet(512, (_P, 1024, 512, 1024, 512, 1024, 1024, 1024))
        self.passthrough = darknet(512, (64,))
        self.joined = convolution(1280, 1024, 3, leaky=True)

    def forward(self, images: Tensor) -> Any:
        fine = self.fine(images)
        both = [pixel_unshuffle(self.passthrough(fine), 2), self.coarse(fine)]
        return self.joined(torch.cat(both, 1))


class _Tiny(nn.Module):
    outputs = 1024

    def __init__(self) -> None:
        super().__init__()
        self.early = darknet(3, (16, _P, 32, _P, 64, _P, 128, _P, 256, _P, 512))
        self.late = nn.Sequential(nn.MaxPool2d(2, 1), darknet(512, (1024, 1024)))

    def forward(self, images: Tensor) -> Any:
        return self.late(pad(self.early(images), (0, 1, 0, 1), "replicate"))


class Yolo(nn.Module):
    """The anchors are clusters of `sizes`, the data's widths and heights in input pixels."""

    OUTPUTS = ("grid",)
    anchors: Tensor

    def __init__(self, tiny: bool, sizes: Array) -> None:
        super().__init__()
        self.body = _Tiny() if tiny else _Darknet19()
        self.head = nn.Conv2d(self.body.outputs, _ANCHORS * _VALUES, 1)
        self.head.weight.data *= 0.1
        self.head.get_parameter("bias").data.zero_()[4::_VALUES] = -3.0
        logs = torch.tensor(sizes / _CELL).log().numpy()
        centres = torch.tensor(kmeans(logs, min(_ANCHORS, len(logs)), seed=0)[0]).float().exp()
        self.register_buffer("anchors", centres[torch.arange(_ANCHORS) % len(centres)])

    def forward(self, images: Tensor) -> Tensor:
        return torch.as_tensor(self.head(self.body(images - 0.5))).float()

    def metadata(self) -> dict[str, str]:
        anchors = json.dumps(self.anchors.flatten().tolist())
        return {"layout": "yolov2", "names": '["drone"]', "anchors": anchors}

    def loss(self, images: Tensor, boxes: Sequence[Tensor]) -> Tensor:
        """The anchor nearest in shape, in the cell of its centre, answers for each drone."""
        grid = self(images).unflatten(1, (_ANCHORS, _VALUES)).permute(0, 3, 4, 1, 2)
        down, across = (torch.arange(n, device=grid.device) for n in grid.shape[1:3])
        corners = torch.stack(torch.meshgrid(across, down, indexing="xy"), -1)[:, :, None]
        total = grid.new_zeros(())
        for answer, corners_px in zip(grid, boxes, strict=True):
            wanted, care = torch.zeros_like(answer[..., 4]), torch.ones_like(answer[..., 4])
            if len(corners_px):
                centre, size = box_convert(corners_px / _CELL, "xyxy", "cxcywh").split(2, 1)
                centres, logs = corners + answer[..., :2].sigmoid(), answer[..., 2:4]
                guesses = torch.cat([centres, self.anchors * logs.clamp(max=4).exp()], -1).detach()
                overlap = box_iou(
                    box_convert(guesses.flatten(0, 2), "cxcywh", "xyxy"), corners_px / _CELL
                )
                care[overlap.amax(1).view_as(care) > 0.5] = 0
                column, row = centre.long().unbind(1)
                growth = (size[:, None] / self.anchors).log()
                # Every anchor of the cell learns the box, so that whichever wins is right.
                offsets = (centres[row, column] - centre[:, None]) / size[:, None].clamp(min=0.3)
                total = (
                    total
                    + 0.6 * offsets.abs().sum()
                    + 0.3 * (logs[row, column] - growth).abs().sum()
                )
                best = growth.abs().sum(2).argmin(1)
                wanted[row, column, best] = care[row, column, best] = 1
            total = total + binary_cross_entropy_with_logits(
                answer[..., 4], wanted, care * (0.5 + wanted), reduction="sum"
            )
        return torch.as_tensor(total / max(sum(map(len, boxes)), 1))

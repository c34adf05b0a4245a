"""Tiny models in other people's layouts. Each finds TARGET in PICTURE, if it is fed properly."""

from dataclasses import dataclass, field, replace

import cv2
import numpy as np
import onnx
from onnx import helper, numpy_helper, parser

from uav_detect.frame import ImageFrame
from uav_detect.records import Box

RGB = np.array([200.0, 120.0, 40.0])
PICTURE = np.full((180, 320, 3), 20, np.uint8)
PICTURE[45:105, 100:180] = RGB[::-1]
TARGET = Box(99.5, 44.5, 80, 60)
SCORE = 0.9

# The target's edges in the picture, and on a canvas of 128x96.
WHOLE = np.array([100.0, 45, 180, 105])
SHARES = WHOLE / (320, 180, 320, 180)
STRETCHED = SHARES * (128, 96, 128, 96)
CORNERED = WHOLE * 0.4
CENTRED = CORNERED + (0, 12, 0, 12)
CELLS = 16 * 12 + 8 * 6 + 4 * 3
NORMALISED = (RGB / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
ULTRALYTICS = {"task": "detect", "stride": "32", "names": "{0: 'bird', 1: 'drone'}"}

_EYE = """
eye (float[3, H, W] planes) => (bool seen) {
    off = Sub(planes, colour)
    far = Abs(off)
    worst = ReduceMax<axes=[0], keepdims=0>(far)
    hit = Less(worst, tolerance)
    mask = Cast<to=1>(hit)
    columns = ReduceMax<axes=[0], keepdims=0>(mask)
    rows = ReduceMax<axes=[1], keepdims=0>(mask)
    left = ArgMax(columns)
    top = ArgMax(rows)
    right = ArgMax<select_last_index=1>(columns)
    bottom = ArgMax<select_last_index=1>(rows)
    whole = Concat<axis=0>(left, top, right, bottom)
    found = Cast<to=1>(whole)
    miss = Sub(found, expected)
    misses = Abs(miss)
    most = ReduceMax<keepdims=0>(misses)
    seen = Less(most, slack)
}"""


@dataclass(frozen=True)
class Tiny:
    """It gives `outputs` where its input has `colour` at `corners`, and `idle` or zeros if not."""

    outputs: dict
    corners: np.ndarray
    colour: np.ndarray = field(default_factory=lambda: RGB / 255)
    image: tuple = ("images", np.float32, (1, 3, 96, 128))
    size: tuple = ()
    """The name, type and right value of an input for the picture's size."""
    metadata: dict = field(default_factory=dict)
    idle: dict = field(default_factory=dict)
    operator: str = ""
    """One that the graph holds to no effect."""

    def but(self, **changes):
        return replace(self, **changes)

    def saying(self, **metadata):
        return self.but(metadata=self.metadata | metadata)

    def model(self):
        name, dtype, shape = self.image
        inputs, node = [_value(name, dtype, shape)], helper.make_node
        constants = {
            "colour": np.float32(self.colour).reshape(-1, 1, 1),
            "tolerance": np.float32(np.abs(self.colour).max() / 50),
            "expected": np.float32(self.corners - (0, 0, 1, 1)),
            "slack": np.float32(1.5),
            "first": np.int64(0),
        }
        nodes = [
            node("Cast", [name], ["floats"], to=onnx.TensorProto.FLOAT),
            node("Gather", ["floats", "first"], ["one"])
            if len(shape) == 4
            else node("Identity", ["floats"], ["one"]),
            node("Transpose", ["one"], ["planes"], perm=[2, 0, 1] if shape[-1] == 3 else [0, 1, 2]),
            *parser.parse_graph(_EYE).node,
        ]
        if self.operator:
            nodes.append(node(self.operator, ["most"], ["unused"]))
        if self.size:
            inputs.append(_value(self.size[0], self.size[1], ("batch", 2)))
            constants["size"] = np.array([self.size[2]], self.size[1])
            nodes += [
                node("Equal", [self.size[0], "size"], ["same"]),
                node("Gather", ["same", "first"], ["sides"]),
                node("Gather", ["sides", "first"], ["told"]),
                node("And", ["seen", "told"], ["fed"]),
            ]
        for key, value in self.outputs.items():
            constants |= {f"{key}.yes": value, f"{key}.no": self.idle.get(key, value * 0)}
            choice = ["fed" if self.size else "seen", f"{key}.yes", f"{key}.no"]
            nodes.append(node("Where", choice, [key]))
        graph = helper.make_graph(
            nodes,
            "tiny",
            inputs,
            [_value(key, x.dtype, [None] * x.ndim) for key, x in self.outputs.items()],
            [numpy_helper.from_array(np.asarray(x), key) for key, x in constants.items()],
        )
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
        helper.set_model_props(model, self.metadata)
        return model

    def save(self, folder):
        onnx.save(self.model(), folder / "model.onnx")
        return str(folder / "model.onnx")


def _value(name, dtype, shape):
    return helper.make_tensor_value_info(
        name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), shape
    )


def centred(corners):
    return np.r_[(corners[:2] + corners[2:]) / 2, corners[2:] - corners[:2]]


def logit(share):
    return np.log(share / (1 - share))


def table(count, *rows, at=3):
    """[1, count, columns], of zeros but for these rows."""
    result = np.zeros((1, count, len(rows[0])), np.float32)
    result[0, at : at + len(rows)] = rows
    return result


def triple(names, corners, batched=False, label_type=np.int64):
    """The target as class 1, and a doubtful box. `names` are of boxes, labels and scores."""
    values = np.float32([corners, corners / 2]), label_type([1, 0]), np.float32([SCORE, 0.2])
    return {name: x[None] if batched else x for name, x in zip(names.split(), values, strict=True)}


def grid(anchors, classes):
    """The target is class 1, or the only one, on the second anchor of the cell at (1, 1)."""
    x, y, width, height = centred(STRETCHED) / 32
    result = np.full((len(anchors) // 2, 5 + classes, 3, 4), -20, np.float32)
    sizes = np.log(np.divide((width, height), anchors[2:4]))
    result[1, :5, 1, 1] = logit(x - 1), logit(y - 1), *sizes, logit(SCORE)
    result[1, 5 + min(classes - 1, 1), 1, 1] = 5
    return result.reshape(1, -1, 3, 4)


def _tensorflow(end, image, *others):
    names = " ".join(f"detection_{x}{end}" for x in ("boxes", "classes", "scores"))
    outputs = {name: np.ones((1, 2, 4), np.float32) for name in others}
    outputs |= triple(names, SHARES[[1, 0, 3, 2]], True, np.float32)
    return Tiny(outputs | {f"num_detections{end}": np.float32([2])}, WHOLE, RGB, image)


def _yolov3(kept):
    outputs = {
        "yolonms_layer_1": table(9, WHOLE[[1, 0, 3, 2]], WHOLE),
        "yolonms_layer_1:1": table(9, (0, SCORE), (0.8, 0)).transpose(0, 2, 1),
        "yolonms_layer_1:2": np.int32(kept),
    }
    image = "input_1", np.float32, ("batch", 3, "height", "width")
    size = "image_shape", np.float32, (180, 320)
    return Tiny(outputs, WHOLE * 1.3 + (0, 91, 0, 91), image=image, size=size)


def _yolox(*scores):
    # The cell at (3, 1) of the grid of stride 16.
    x, y, width, height = centred(CORNERED) / 16
    row = x - 3, y - 1, np.log(width), np.log(height), *scores
    return Tiny({"output": table(CELLS, row, at=16 * 12 + 8 + 3)}, CORNERED, RGB[::-1])


def _raw(corners, *scores):
    """With a weaker twin, for NMS to remove."""
    box = centred(corners)
    rows = table(CELLS, (*box + 1, *np.multiply(scores, 0.8)), (*box, *scores))
    return {"output0": rows.transpose(0, 2, 1)}


def _queries(boxes, logits):
    answers = table(9, (1, 20 + logit(SCORE), 1, 1)) - 20
    return {boxes: table(9, centred(SHARES)), logits: answers}


_NOTHING = np.tile(np.float32([-20, -20, 8]), (1, 9, 1))
_ANY_SIZE = ("batch", "height", "width", 3)
_DECODED = table(CELLS, (*centred(CORNERED), 1, 0, SCORE))
_VOC = (1.08, 1.19, 3.42, 4.41, 6.63, 11.38, 9.42, 5.11, 16.62, 10.52)
_COCO = (0.57273, 0.677385, 1.87446, 2.06253, 3.33843, 5.47434, 7.88282, 3.52778, 9.77052, 9.16828)
_NAMED = {"layout": "torchvision", "names": '["background", "drone"]'}

EXPORTS = {
    "tensorflow 1": _tensorflow(":0", ("image_tensor:0", np.uint8, _ANY_SIZE)),
    "tensorflow 2": _tensorflow("", ("input_tensor", np.uint8, _ANY_SIZE), "raw_detection_boxes"),
    "tensorflow float": _tensorflow("", ("input_tensor", np.float32, _ANY_SIZE)),
    "torchvision trained": Tiny(
        triple("boxes labels scores", STRETCHED), STRETCHED, metadata=_NAMED
    ),
    "torchvision dynamic": Tiny(
        dict(reversed(triple("c b a", WHOLE).items())),
        WHOLE,
        image=("x", np.float32, (3, "height", "width")),
    ),
    "zoo-ssd": Tiny(
        triple("bboxes labels scores", SHARES, True),
        STRETCHED,
        NORMALISED,
        ("image", np.float32, (1, 3, 96, 128)),
    ),
    "zoo-faster-rcnn": Tiny(
        triple("6379 6381 6383", WHOLE * 800 / 180),
        WHOLE * 800 / 180 + (2, 2, -2, -2),
        RGB[::-1] - (102.9801, 115.9465, 122.7717),
        ("image", np.float32, (3, "height", "width")),
    ),
    "yolov2 trained": Tiny(
        {"grid": grid((1, 1, 2, 0.5), 2)},
        STRETCHED,
        metadata={"layout": "yolov2", "names": '["bird", "drone"]', "anchors": "[1, 1, 2, 0.5]"},
    ),
    "yolov2 keras": Tiny(
        {"conv2d": grid((1, 1, 2, 0.5), 2).transpose(0, 2, 3, 1)},
        STRETCHED,
        image=("input_1", np.float32, (1, 96, 128, 3)),
        metadata={"anchors": "1,1, 2,0.5"},
    ),
    "yolov2 zoo": Tiny(
        {"218": grid(_COCO, 80)}, STRETCHED, image=("input.1", np.float32, (1, 3, 96, 128))
    ),
    "zoo-tiny-yolov2": Tiny(
        {"grid": grid(_VOC, 20)}, STRETCHED, RGB, ("image", np.float32, ("batch", 3, 96, 128))
    ),
    "yolov3": _yolov3([[0, 1, 3]]),
    "yolov3 tiny": _yolov3([[[0, 1, 3]]]),
    "yolov5": Tiny(
        {"output0": table(3 * CELLS, (*centred(CENTRED), 0.95, 0, 0.9 / 0.95))}, CENTRED
    ),
    "yolov5 with its grids": Tiny(
        {"output": table(3 * CELLS, (*centred(CENTRED), 0.95, 0, 0.9 / 0.95))}
        | {f"p{n}": np.ones((1, 3, 96 >> n, 128 >> n, 7), np.float32) for n in (3, 4, 5)},
        CENTRED,
    ),
    "yolov7-boxes": Tiny({"output": np.float32([(0, *CENTRED, 1, SCORE)])}, CENTRED),
    "yolov9-dual": Tiny(
        _raw(CENTRED + 9, 0.1, SCORE) | {"main": _raw(CENTRED, 0.1, SCORE)["output0"]}, CENTRED
    ),
    "ultralytics": Tiny(_raw(CENTRED, 0.1, SCORE), CENTRED, metadata=ULTRALYTICS),
    "ultralytics with its grids": Tiny(
        _raw(CENTRED, 0.1, SCORE)
        | {f"p{n}": np.ones((1, 66, 96 >> n, 128 >> n), np.float32) for n in (3, 4, 5)},
        CENTRED,
    ),
    "ultralytics bare": Tiny(_raw(CENTRED, 0.1, SCORE), CENTRED),
    "ultralytics dynamic": Tiny(
        # 160x90 needs only 96 rows of the 160.
        _raw(WHOLE / 2 + (0, 3, 0, 3), 0.1, SCORE),
        WHOLE / 2 + (0, 3, 0, 3),
        image=("images", np.float32, ("batch", 3, "height", "width")),
        metadata=ULTRALYTICS | {"imgsz": "[160, 160]"},
    ),
    "ultralytics-boxes": Tiny(
        {"output0": table(300, (*CENTRED, SCORE, 1))}, CENTRED, metadata=ULTRALYTICS
    ),
    "ultralytics-boxes fp16": Tiny(
        {"output0": np.float16(table(300, (*CENTRED, SCORE, 1)))},
        CENTRED,
        image=("images", np.float16, (1, 3, 96, 128)),
        metadata=ULTRALYTICS | {"end2end": "True"},
    ),
    "ultralytics-rtdetr": Tiny(
        {"output0": table(300, (*centred(SHARES), SCORE, 1))},
        STRETCHED,
        metadata=ULTRALYTICS | {"head": "RTDETRDecoder"},
    ),
    "ultralytics-rtdetr older": Tiny(
        {"output0": table(300, (*centred(SHARES), 0.6, SCORE))},
        STRETCHED,
        metadata=ULTRALYTICS | {"description": "Ultralytics rtdetr-l model"},
        idle={"output0": np.full((1, 300, 6), 0.01, np.float32)},
    ),
    "yolox": _yolox(0.95, 0, 0.9 / 0.95),
    "yolox-decoded": Tiny(
        {"output": _DECODED},
        CORNERED,
        RGB[::-1],
        idle={"output": _DECODED * np.float32([1, 1, 1, 1, 0, 0, 0])},
        operator="Exp",
    ),
    "rtdetr": Tiny(
        triple("boxes labels scores", WHOLE, True),
        STRETCHED,
        size=("orig_target_sizes", np.int64, (320, 180)),
    ),
    "rfdetr": Tiny(
        _queries("dets", "labels"),
        STRETCHED,
        NORMALISED,
        metadata={"rfdetr_inference": '{"class_id_to_name": {"0": "bird", "1": "drone"}}'},
    ),
    "detr": Tiny(
        {
            "logits": _NOTHING + table(9, (0, 28 + logit(SCORE), 0)),
            "pred_boxes": table(9, centred(SHARES)),
        },
        STRETCHED,
        NORMALISED,
        idle={"logits": _NOTHING},
    ),
}
"""By the layout's name, and then the variant's. In each, the target is of class 1."""

ONE_CLASS = {
    "yolov5": Tiny({"output0": table(3 * CELLS, (*centred(CENTRED), SCORE, 1))}, CENTRED),
    "yolox": _yolox(SCORE, 1),
    "ultralytics": Tiny(_raw(CENTRED, SCORE), CENTRED),
    "ultralytics grey": Tiny(
        _raw(CENTRED, SCORE),
        CENTRED,
        np.array([RGB @ (0.299, 0.587, 0.114) / 255]),
        ("images", np.float32, (1, 1, 96, 128)),
    ),
    "yolov2": Tiny({"grid": grid(_VOC, 1)}, STRETCHED, metadata={"anchors": str(list(_VOC))}),
}

UNCLEAR = {
    "ultralytics-boxes": EXPORTS["ultralytics-boxes"].but(metadata={}),
    "ultralytics-rtdetr": EXPORTS["ultralytics-rtdetr"].but(metadata={}),
    "yolox-decoded": EXPORTS["yolox-decoded"].but(operator=""),
    "rtdetr-logits": Tiny(_queries("pred_boxes", "logits"), STRETCHED),
    "rfdetr": Tiny(_queries("pred_boxes", "logits"), STRETCHED, NORMALISED),
    "zoo-ssd": Tiny(triple("a b c", SHARES, True), STRETCHED, NORMALISED),
}
"""Files that could be read in several ways, by the right one."""


def darknet(folder, head="region", net=""):
    """The second of two classes, in whichever cell of 32x32 is nearly all the target's red."""
    anchors = (
        "anchors = 1,1\nsoftmax=1\nthresh=.95" if head == "region" else "anchors=32,32\nmask=0"
    )
    (folder / "tiny.cfg").write_text(
        f"\ufeff# Tiny\r\n[net]\r\nwidth=128\r\nheight = 96\r\nchannels=3\n{net}\n"
        "[convolutional]\nbatch_normalize=1\nfilters=7\nsize=32\nstride=32\nactivation=linear\n"
        f"[{head}]\nclasses=2\nnum=1\n{anchors}\n"
    )
    kernels = np.zeros((7, 3, 32, 32))
    kernels[4, 0] = 10 / 32**2 / (RGB[0] / 255)
    biases = 0, 0, 0, 0, logit(SCORE) - 10, -20, 20
    numbers = np.r_[biases, np.ones(7), np.zeros(7), np.ones(7), kernels.ravel()]
    header = np.int32([0, 2, 0, 0, 0])
    (folder / "tiny.weights").write_bytes(header.tobytes() + np.float32(numbers).tobytes())
    return folder / "tiny.cfg"


def cascade(folder):
    """An LBP cascade of one feature: a wide patch that is brighter than the eight around it."""
    (folder / "patch.xml").write_text(
        """<?xml version="1.0"?>
<opencv_storage><cascade>
<stageType>BOOST</stageType><featureType>LBP</featureType><height>15</height><width>39</width>
<featureParams><maxCatCount>256</maxCatCount></featureParams>
<stages><_><stageThreshold>0.</stageThreshold><weakClassifiers><_>
<internalNodes>0 -1 0 1 0 0 0 0 0 0 0</internalNodes><leafValues>1. -1.</leafValues>
</_></weakClassifiers></_></stages>
<features><_><rect>0 0 13 5</rect></_></features>
</cascade></opencv_storage>
"""
    )
    return folder / "patch.xml"


def patch_at(left, top, width, height):
    picture = np.zeros((180, 320, 3), np.uint8)
    picture[top : top + height, left : left + width] = RGB[::-1]
    return ImageFrame.of(picture)


def save_picture(folder):
    cv2.imwrite(str(folder / "picture.png"), PICTURE)
    return folder / "picture.png"

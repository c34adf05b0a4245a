"""Exports PyTorch detectors with seeded random weights, and records their libraries' own boxes.

exports_torch.py FOLDER FAMILY [CHECKOUT], in an environment of its own that has that library, since
some are AGPL. yolox, rtdetr and dfine take a checkout of their repository.
"""

import os
import re
import shutil
import sys
from functools import partial
from pathlib import Path

import cv2
import torch
from PIL import Image

from exports_cases import HEIGHT, WIDTH, picture, record

FOLDER = Path(sys.argv[1]).resolve()
BGR = picture(FOLDER)
RGB = cv2.cvtColor(BGR, cv2.COLOR_BGR2RGB)
NAMES = {0: "bird", 1: "drone", 2: "pilot's kite"}


def pixels(size: tuple[int, int] = (WIDTH, HEIGHT)) -> torch.Tensor:
    return torch.from_numpy(cv2.resize(RGB, size)).permute(2, 0, 1)[None] / 255


def as_opencv_rounds(canvas: torch.Tensor) -> torch.Tensor:
    """A random DETR picks other queries at one grey level's change, so it gets our rounding."""
    ours = pixels(canvas.shape[:1:-1])
    assert (ours - canvas).abs().max() < 1.5 / 255
    return ours


def loosen(model: torch.nn.Module) -> None:
    """A DETR starts with every box on its prior, and every score near 0."""
    for key, value in model.named_parameters():
        if re.search(r"(score_head|class_embed).*bias", key):
            value.zero_()
        elif "bbox" in key and not value.any():
            value.normal_(0, 0.02)


def enliven(model: torch.nn.Module, sample: torch.Tensor, spread: float = 0.0) -> torch.nn.Module:
    """Fresh weights give one answer everywhere. These depend on the picture, without chaos."""
    model.eval()
    for layer in model.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.train().momentum = 1.0
            layer.weight.fill_(0.5)
            layer.bias.fill_(0.5)
        elif spread and isinstance(layer, torch.nn.Conv2d) and layer.bias is not None:
            layer.weight.normal_(0, spread / layer.weight[0].numel() ** 0.5)
            layer.bias.fill_(1)
    model(torch.cat([sample, sample.flip(1, 2, 3), torch.rand_like(sample) * sample.max()]))
    return model.eval()


def torchvision() -> None:
    from torchvision.models import detection

    fresh = {"weights_backbone": None, "num_classes": 3}
    makers = {
        "ssdlite": detection.ssdlite320_mobilenet_v3_large,
        "ssd": detection.ssd300_vgg16,
        "faster-rcnn": detection.fasterrcnn_mobilenet_v3_large_320_fpn,
    }
    for name, make in makers.items():
        model = enliven(make(**fresh), pixels(), 0.3 * (name != "ssd"))
        if name == "ssd":  # With no batch norm to hold them, its scores would all round to 1.
            for weights in model.head.parameters():
                weights.mul_(0.1)
        (found,) = model(pixels())
        traces = {
            "fixed": (pixels(), None),
            "dynamic": ([pixels((300, 320))[0]], {"x": {1: "height", 2: "width"}}),
        }
        for kind, (sample, axes) in traces.items():
            path = FOLDER / f"torchvision-{name}-{kind}.onnx"
            torch.onnx.export(model, (sample,), path, input_names=["x"], dynamic_axes=axes)
            record(path, found["boxes"], found["scores"])


def ultralytics() -> None:
    from ultralytics import RTDETR, YOLO

    cases = {
        "v5u": ("yolov5n", 3, {}),
        "v8": ("yolov8n", 80, {}),
        "v8-one-class": ("yolov8n", 1, {}),
        "11-dynamic": ("yolo11n", 3, {"dynamic": True}),
        "11-fp16": ("yolo11n", 3, {"quantize": 16}),
        "11-nms": ("yolo11n", 1, {"nms": True}),
        "26": ("yolo26n", 2, {}),
        "26-end-to-end": ("yolo26n", 1, {"nms": False}),
        "rtdetr": ("rtdetr-l", 3, {}),
    }
    for name, (design, classes, options) in cases.items():
        kind, size = (RTDETR, 256) if name == "rtdetr" else (YOLO, (256, 320))
        maker = kind(f"{design}.yaml")
        maker.model = type(maker.model)(f"{design}.yaml", nc=classes, verbose=False)
        maker.model.args, maker.model.task = {}, "detect"
        enliven(maker.model, pixels((320, 256)), 1.0)
        maker.save(weights := FOLDER / f"ultralytics-{name}.pt")
        path = Path(kind(weights).export(format="onnx", imgsz=size, **options))
        # Ultralytics runs the same file, with its own steps before and after.
        found = YOLO(path) if kind is YOLO else kind(weights)
        boxes = found.predict(BGR, imgsz=size, conf=0.01)[0].boxes
        record(path, boxes.xyxy, boxes.conf)


def yolov5() -> None:
    import yolov5
    from yolov5.export import export_onnx
    from yolov5.models.yolo import DetectionModel
    from yolov5.utils.augmentations import letterbox
    from yolov5.utils.general import non_max_suppression, scale_boxes

    for classes in (1, 3):
        model = DetectionModel(
            str(Path(yolov5.__file__).parent / "models/yolov5n.yaml"), nc=classes
        )
        enliven(model, pixels((320, 320)), 1.0)
        model.model[-1].export = True
        canvas = torch.from_numpy(letterbox(RGB, 320, auto=False)[0]).permute(2, 0, 1)[None] / 255
        (found,) = non_max_suppression(model(canvas), 0.01)
        export_onnx(model, canvas, path := FOLDER / f"yolov5-{classes}.onnx", 17, False, False)
        record(path, scale_boxes((320, 320), found[:, :4], BGR.shape), found[:, 4])


def yolox() -> None:
    from yolox.data.data_augment import preproc
    from yolox.exp import get_exp
    from yolox.utils import postprocess

    for classes, decoded in ((1, False), (3, False), (1, True)):
        design = get_exp(f"{sys.argv[3]}/exps/default/yolox_nano.py")
        design.num_classes = classes
        canvas, zoom = preproc(BGR, (256, 320))
        canvas = torch.from_numpy(canvas)[None]
        model = enliven(design.get_model(), canvas, 1.0)
        (found,) = postprocess(model(canvas), classes, 0.01, 0.45)
        model.head.decode_in_inference = decoded
        path = FOLDER / f"yolox-{classes}{'-decoded' * decoded}.onnx"
        torch.onnx.export(model, (canvas,), path, input_names=["images"], output_names=["output"])
        record(path, found[:, :4] / zoom, found[:, 4] * found[:, 5])


class _Deployed(torch.nn.Module):
    def __init__(self, network: torch.nn.Module, after: torch.nn.Module) -> None:
        super().__init__()
        self.network, self.after = network, after

    def forward(self, images: torch.Tensor, sizes: torch.Tensor) -> tuple[torch.Tensor, ...]:
        return self.after(self.network(images), sizes)


def _authors_detr(name: str, config: str, backbone: str) -> None:
    from src.core import YAMLConfig
    from torchvision import transforms

    changes = {"eval_spatial_size": [448, 448], "num_classes": 3, backbone: {"pretrained": False}}
    parts = YAMLConfig(f"{sys.argv[3]}/configs/{config}", **changes)
    resized = transforms.Resize((448, 448))(Image.fromarray(RGB))
    canvas = as_opencv_rounds(transforms.ToTensor()(resized)[None])
    model = _Deployed(enliven(parts.model, canvas).deploy(), parts.postprocessor.deploy()).eval()
    loosen(model)
    inputs, path = (canvas, torch.tensor([[WIDTH, HEIGHT]])), FOLDER / f"{name}.onnx"
    _, boxes, scores = model(*inputs)
    names = {"images": {0: "N"}, "orig_target_sizes": {0: "N"}}
    outputs = ["labels", "boxes", "scores"]
    torch.onnx.export(
        model, inputs, path, input_names=list(names), output_names=outputs, dynamic_axes=names
    )
    record(path, boxes[0], scores[0])


def transformers() -> None:
    from transformers import RTDetrConfig, RTDetrForObjectDetection, RTDetrImageProcessor

    config = RTDetrConfig(id2label=NAMES, decoder_layers=1, freeze_backbone_batch_norms=False)
    processor = RTDetrImageProcessor(size={"height": 448, "width": 448})
    canvas = as_opencv_rounds(processor(Image.fromarray(RGB), return_tensors="pt").pixel_values)
    model, path = enliven(RTDetrForObjectDetection(config), canvas), FOLDER / "transformers.onnx"
    loosen(model)
    (found,) = processor.post_process_object_detection(model(canvas), 0.01, [(HEIGHT, WIDTH)])
    outputs = ["logits", "pred_boxes"]
    torch.onnx.export(model, (canvas,), path, input_names=["pixel_values"], output_names=outputs)
    record(path, found["boxes"], found["scores"], layout="rtdetr-logits")


def rfdetr() -> None:
    from rfdetr import RFDETRNano

    model = RFDETRNano(pretrain_weights=None, num_classes=3, device="cpu")
    model.model.class_names = list(NAMES.values())
    loosen(model.model.model)
    # It stretches with no antialiasing, as OpenCV does, but does not round to bytes.
    found = model.predict(Image.fromarray(cv2.resize(RGB, (384, 384))), threshold=0.01)
    corners = found.xyxy / 384 * ((WIDTH, HEIGHT) * 2)
    written = model.export(str(FOLDER / "rfdetr"), verbose=False)
    record(Path(shutil.move(written, FOLDER / "rfdetr.onnx")), corners, found.confidence)


FAMILIES = {
    **{x.__name__: x for x in (torchvision, ultralytics, yolov5, yolox, transformers, rfdetr)},
    "rtdetr": partial(_authors_detr, "rtdetr", "rtdetrv2/rtdetrv2_r18vd_120e_coco.yml", "PResNet"),
    "dfine": partial(_authors_detr, "dfine", "dfine/dfine_hgnetv2_n_coco.yml", "HGNetv2"),
}

if __name__ == "__main__":
    os.environ |= {"YOLO_OFFLINE": "1", "YOLO_AUTOINSTALL": "false", "HF_HUB_OFFLINE": "1"}
    os.environ["YOLOv5_AUTOINSTALL"] = "false"  # noqa: SIM112
    sys.path[:0] = sys.argv[3:]
    # These libraries were written for the tracing exporter, which is no longer the default.
    torch.onnx.export = partial(torch.onnx.export, dynamo=False, opset_version=17)
    torch.set_num_threads(1)
    torch.manual_seed(0)
    with torch.no_grad():
        FAMILIES[sys.argv[2]]()

"""Every way to read an ONNX export, by the name that the `layout` setting takes."""

from uav_detect.detect.layouts.detr import Detr
from uav_detect.detect.layouts.layout import Layout
from uav_detect.detect.layouts.rfdetr import RfDetr
from uav_detect.detect.layouts.rtdetr import RtDetr
from uav_detect.detect.layouts.rtdetr_logits import RtDetrLogits
from uav_detect.detect.layouts.tensorflow import TensorFlow
from uav_detect.detect.layouts.torchvision import Torchvision
from uav_detect.detect.layouts.ultralytics import Ultralytics
from uav_detect.detect.layouts.ultralytics_boxes import UltralyticsBoxes
from uav_detect.detect.layouts.ultralytics_rtdetr import UltralyticsRtDetr
from uav_detect.detect.layouts.yolov2 import YoloV2, ZooTinyYoloV2
from uav_detect.detect.layouts.yolov3 import YoloV3
from uav_detect.detect.layouts.yolov5 import YoloV5
from uav_detect.detect.layouts.yolov7_boxes import YoloV7Boxes
from uav_detect.detect.layouts.yolov9_dual import YoloV9Dual
from uav_detect.detect.layouts.yolox import YoloX, YoloXDecoded
from uav_detect.detect.layouts.zoo_faster_rcnn import ZooFasterRcnn
from uav_detect.detect.layouts.zoo_ssd import ZooSsd

_TABLE: tuple[type[Layout], ...] = (
    TensorFlow,
    Torchvision,
    ZooSsd,
    ZooFasterRcnn,
    YoloV2,
    ZooTinyYoloV2,
    YoloV3,
    YoloV5,
    YoloV7Boxes,
    YoloV9Dual,
    Ultralytics,
    UltralyticsBoxes,
    UltralyticsRtDetr,
    YoloX,
    YoloXDecoded,
    RtDetr,
    RtDetrLogits,
    RfDetr,
    Detr,
)
LAYOUTS = {layout.name: layout for layout in _TABLE}

"""YOLOv9 before its conversion: two tables in Ultralytics' form, of which the main one is last."""

from uav_detect.detect.export import Export
from uav_detect.detect.layouts.ultralytics import Ultralytics
from uav_detect.detect.reading import Outputs
from uav_detect.records import Array


class YoloV9Dual(Ultralytics):
    name = "yolov9-dual"

    @staticmethod
    def table_of(outputs: Outputs) -> Array:
        table: Array = list(outputs.values())[1][0]
        return table

    @classmethod
    def ignores(cls, export: Export) -> bool:
        first, *others = export.trial.values()
        return [x.shape for x in others if x.ndim != 4] == [first.shape] == [others[0].shape]

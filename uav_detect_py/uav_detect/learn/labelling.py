"""Labels from motion capture, written as a data set that YOLO and COCO readers take too."""

import json
import random
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from uav_detect.frame import Image, Window, cut
from uav_detect.geometry.airframe import Airframe
from uav_detect.geometry.camera import Camera
from uav_detect.geometry.outline import outline_box
from uav_detect.geometry.view import attitude_in_view, view_at
from uav_detect.io.images import jpeg
from uav_detect.learn.annotations import OWN_KEY
from uav_detect.learn.pictures import Label
from uav_detect.records import Appearance, Array, Box

FILES = ("contact_sheet.png", "images", "labels", "data.yaml", "annotations")
_TILE, _ACROSS, _DOWN = 192, 8, 6


def label_of(camera_from_airframe: Array, camera: Camera, airframe: Airframe) -> Label | None:
    rotation, centre = camera_from_airframe[:3, :3], camera_from_airframe[:3, 3]
    if (box := outline_box(camera_from_airframe, camera, airframe)) is None:
        return None
    pixel, view, pixel_angle = view_at(camera, centre)
    scale = airframe.size / (float(np.linalg.norm(centre)) * pixel_angle)
    look = Appearance(*pixel.tolist(), scale, *attitude_in_view(view.T @ rotation))  # type: ignore[call-arg]
    return Label(box, look)


def _tile(image: Image, label: Label, caption: str) -> Image:
    side, (x, y) = max(round(1.6 * label.box.size), 32), label.box.centre
    window = Window(round(x - side / 2), round(y - side / 2), side, side, _TILE, _TILE)
    tile, shown = cut(image, window).copy(), label.through(window)
    box, look = shown.box, shown.appearance
    assert look
    cv2.rectangle(
        tile, (round(box.left), round(box.top)), (round(box.right), round(box.bottom)), (80, 230, 0)
    )
    tip = (round(look.x + 30 * look.up_x), round(look.y + 30 * look.up_y))
    cv2.arrowedLine(tile, (round(look.x), round(look.y)), tip, (0, 170, 255), 1, cv2.LINE_AA)
    tile[-14:] //= 3
    cv2.putText(
        tile,
        caption[-30:],
        (2, _TILE - 4),
        cv2.FONT_HERSHEY_SIMPLEX,
        0.35,
        (255, 255, 255),
        1,
        cv2.LINE_AA,
    )
    return tile


class DataSet:
    def __init__(self, folder: Path) -> None:
        self._folder, self._random = folder, random.Random(0)
        self._coco: dict[str, dict[str, list[dict[str, Any]]]] = {}
        self._tiles: dict[int, tuple[int, Image]] = {}
        self.count = 0

    def add(self, split: str, recording: str, frame: int, image: Image, label: Label) -> None:
        assert label.appearance
        name, (height, width) = f"{recording}_{frame:06d}", image.shape[:2]
        # Both formats measure from the image's corner, not from its first pixel's centre.
        whole = label.mapped(1, 1, 0.5, 0.5).box
        box = whole.intersection(Box(0, 0, width, height))
        shares = np.divide((*box.centre, box.width, box.height), (width, height) * 2)
        line = "0 " + " ".join(f"{share:.6f}" for share in shares) + "\n"
        for kind, suffix, content in (
            ("images", "jpg", jpeg(image, 96).tobytes()),
            ("labels", "txt", line.encode()),
        ):
            (self._folder / kind / split).mkdir(parents=True, exist_ok=True)
            (self._folder / kind / split / f"{name}.{suffix}").write_bytes(content)

        self.count += 1
        coco = self._coco.setdefault(split, {"images": [], "annotations": []})
        coco["images"].append(
            {
                "id": self.count,
                "file_name": f"{name}.jpg",
                "width": width,
                "height": height,
                "recording": recording,
                "frame": frame,
            }
        )
        own = {
            "bbox": np.round(whole, 3).tolist(),
            "appearance": np.round(label.appearance[:7], 5).tolist(),
        }
        coco["annotations"].append(
            {
                "id": self.count,
                "image_id": self.count,
                "category_id": 1,
                "bbox": np.round(box, 3).tolist(),
                "area": round(box.area, 1),
                "iscrowd": 0,
                OWN_KEY: own,
            }
        )
        # Reservoir sampling: an even choice, however many there turn out to be.
        place = (
            self.count - 1 if self.count <= _ACROSS * _DOWN else self._random.randrange(self.count)
        )
        if place < _ACROSS * _DOWN:
            self._tiles[place] = (self.count, _tile(image, label, name))

    def finish(self) -> None:
        (self._folder / "annotations").mkdir()
        for split, content in self._coco.items():
            info = {"description": "Labelled by projecting motion capture with uav-detect label."}
            text = json.dumps({"info": info, "categories": [{"id": 1, "name": "drone"}], **content})
            (self._folder / "annotations" / f"instances_{split}.json").write_text(text)
        unseen = (
            "images/val"
            if "val" in self._coco
            else "images/train  # too few flights to hold one out"
        )
        (self._folder / "data.yaml").write_text(
            f"train: images/train\nval: {unseen}\nnames:\n  0: drone\n"
        )
        tiles = [tile for _, tile in sorted(self._tiles.values(), key=lambda entry: entry[0])]
        tiles += [np.zeros_like(tiles[0])] * (-len(tiles) % _ACROSS)
        sheet = np.vstack(
            [np.hstack(tiles[at : at + _ACROSS]) for at in range(0, len(tiles), _ACROSS)]
        )
        (self._folder / "contact_sheet.png").write_bytes(cv2.imencode(".png", sheet)[1].tobytes())

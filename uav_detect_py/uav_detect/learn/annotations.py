"""Box labels as other tools export them: COCO, Pascal VOC and YOLO."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

import numpy as np

from uav_detect.errors import InputError
from uav_detect.io.sources import PICTURE_SUFFIXES
from uav_detect.io.tables import LARGEST_TABLE, is_number
from uav_detect.io.text import check_size, read_text, read_yaml
from uav_detect.learn.picture_lists import LIST_NAME, visible_files
from uav_detect.records import Appearance, Box

Skip = Callable[[str], None]
OWN_KEY = "uav_detect"
"""In COCO files from `label`: the whole box and the appearance, beside the standard fields."""
_LARGEST_XML = 1 << 24
_BAD = (
    InputError,
    OSError,
    ValueError,
    KeyError,
    TypeError,
    IndexError,
    AttributeError,
    OverflowError,
    RecursionError,
    ElementTree.ParseError,
)


class Thing(NamedTuple):
    name: str
    box: Box
    """From the image's corner, as these formats have it; in shares of the image for YOLO."""
    appearance: Appearance | None = None
    ignored: bool = False


@dataclass(frozen=True)
class Annotated:
    image: Path
    things: list[Thing]
    size: tuple[float, float] | None = None
    """Of the picture that the boxes were drawn on, where the file says."""
    recording: str = ""
    classes: tuple[str, ...] = ()
    """All that the data set declares."""

    @property
    def normalised(self) -> bool:
        return self.size == (1, 1)


def _reason(error: Exception) -> str:
    return f"it has no {error}" if isinstance(error, KeyError) else str(error)


def _number(value: Any) -> float:
    """Tools that follow the user's locale write decimal commas."""
    try:
        return float(str(value).replace(",", "."))
    except ValueError:
        raise ValueError(f"it has {value!r} in place of a number") from None


def _box(left: Any, top: Any, width: Any, height: Any) -> Box:
    box = Box(*map(_number, (left, top, width, height)))
    if not (math.isfinite(sum(box)) and box.width > 0 and box.height > 0):
        raise ValueError(f"it has the box {tuple(box)}")
    return box


def _size(width: Any, height: Any) -> tuple[float, float] | None:
    """Some tools write 0 or nothing for a size that they do not know."""
    across, down = (_number(x) if is_number(str(x).strip()) else 0 for x in (width, height))
    return (across, down) if min(across, down) > 1 else None


def _holds_labels(file: Path) -> bool:
    """Whether it is some picture's own, where there are no pictures to tell by."""
    if file.suffix != ".txt" or LIST_NAME.fullmatch(file.stem):
        return file.suffix == ".xml"
    first = next(iter(read_text(file, LARGEST_TABLE >> 3).split(maxsplit=1)), "0")
    listing = Path(first).suffix.lower() in PICTURE_SUFFIXES
    return file.stem != "classes" and not listing and (is_number(first) or file.stem[-1].isdigit())


class _Pictures:
    """Finds the file that a label names. Exports often name a folder that is long gone."""

    def __init__(self, root: Path, needed: bool) -> None:
        self.files = visible_files(root)
        self.all = [
            x
            for x in self.files
            if x.suffix.lower() in PICTURE_SUFFIXES and x.stem != "contact_sheet"
        ]
        self._absent = not self.all and not needed
        if self._absent:
            self.all = [x.with_suffix(".jpg") for x in self.files if _holds_labels(x)]
        self._by_stem = defaultdict(list)
        for path in self.all:
            self._by_stem[path.stem].append(path)

    def find(self, name: str, near: Path) -> Path:
        name = name.replace("\\", "/")
        found = self._by_stem[Path(name).stem]
        for narrower in (
            lambda x: x.as_posix().endswith("/" + name),
            lambda x: near.parent in x.parents,
            lambda x: x.parent.name in near.stem,
        ):
            found = list(filter(narrower, found)) or found
        if not found and self._absent:
            return near.parent / name
        if len(found) != 1:
            raise ValueError(f"{len(found) or 'no'} pictures are called {name}")
        return found[0]


def _coco_thing(entry: dict[str, Any], names: dict[str, str]) -> Thing:
    own = entry.get(OWN_KEY)
    look = Appearance(*map(float, own["appearance"])) if own else None
    if (key := str(entry["category_id"])) not in names:
        raise ValueError(f"the category {key} is not among the file's categories")
    crowd = str(entry.get("iscrowd")).lower() in ("1", "1.0", "true")
    return Thing(names[key], _box(*(own or entry)["bbox"]), look, crowd)


def _without_masks(entry: dict[str, Any]) -> dict[str, Any]:
    entry.pop("segmentation", None)
    return entry


def _coco(root: Path, pictures: _Pictures, skip: Skip) -> Iterator[Annotated]:
    for file in (x for x in pictures.files if x.suffix == ".json"):
        try:
            content = json.loads(read_text(file, LARGEST_TABLE), object_hook=_without_masks)
            if not isinstance(content, dict) or "images" not in content:
                continue
            names = {str(x["id"]): str(x["name"]).strip() for x in content["categories"]}
            by_image = defaultdict(list)
            for entry in content["annotations"]:
                by_image[str(entry["image_id"])].append(entry)
            images = [(str(x["id"]), str(x["file_name"]), x) for x in content["images"]]
        except MemoryError:
            raise InputError(f"{file} is too large for the memory at hand; split it") from None
        except _BAD as error:
            skip(f"{file}: {_reason(error)}")
            continue
        for key, name, image in images:
            try:
                yield Annotated(
                    pictures.find(name, file),
                    [_coco_thing(x, names) for x in by_image[key]],
                    _size(image.get("width"), image.get("height")),
                    str(image.get("recording", "")),
                )
            except _BAD as error:
                skip(f"{name} in {file}: {_reason(error)}")


def _voc(root: Path, pictures: _Pictures, skip: Skip) -> Iterator[Annotated]:
    for file in (x for x in pictures.files if x.suffix == ".xml"):
        try:
            check_size(file, _LARGEST_XML)
            tree, things = ElementTree.parse(file).getroot(), []
            for element in tree.iter():
                element.tag = element.tag.lower()
            if tree.tag != "annotation":
                continue
            for entry in tree.findall("object"):
                left, top, right, bottom = (
                    _number(entry.findtext(f"bndbox/{x}", ""))
                    for x in ("xmin", "ymin", "xmax", "ymax")
                )
                box = _box(left, top, right - left, bottom - top)
                things.append(
                    Thing(
                        entry.findtext("name", "").strip(),
                        box,
                        ignored=entry.findtext("difficult", "").strip().lower() in ("1", "true"),
                    )
                )
            size = _size(tree.findtext("size/width"), tree.findtext("size/height"))
            yield Annotated(pictures.find(file.with_suffix(".jpg").name, file), things, size)
        except _BAD as error:
            skip(f"{file}: {error}")


def class_names(file: Path) -> list[str]:
    return list(filter(None, map(str.strip, read_text(file).splitlines())))


def _yolo_settings(root: Path, files: list[Path]) -> tuple[dict[int, str], int]:
    """The classes' names, and how many numbers of key points follow each box."""
    # The folder given may be only a part of the data set, such as its `labels/val`.
    tops = [x.parent for x in (root.absolute(), root.absolute().parent) if x.name == "labels"]
    above = [file for top in tops for x in (top, top.parent) for file in x.glob("data.y*ml")]
    own = sorted((x for x in files if x.suffix in (".yaml", ".yml")), key=lambda x: len(x.parts))
    for file in (x for x in own + above if x.parent == root or x.stem in ("data", "dataset")):
        content = read_yaml(file)
        if (names := content.get("names") or {}) or "kpt_shape" in content:
            numbered = dict(enumerate(names)) if isinstance(names, list) else names
            if not (isinstance(numbered, dict) and all(str(x).isdecimal() for x in numbered)):
                raise InputError(f"{file}: names must be a list, or lines such as `0: drone`")
            shape = content.get("kpt_shape", [0, 0])
            if not (isinstance(shape, list) and [str(x).isdecimal() for x in shape] == [True] * 2):
                raise InputError(f"{file}: kpt_shape must be two whole numbers, such as [4, 3]")
            return {int(key): str(x) for key, x in numbered.items()}, math.prod(map(int, shape))
    lists = (x for x in files if x.name == "classes.txt" or x.suffix in (".names", ".labels"))
    return next((dict(enumerate(class_names(x))) for x in lists), {}), 0


def _polygon_box(values: list[float]) -> list[float]:
    points = np.reshape(values, (-1, 2))
    box, rest = Box.around(*values[:4]), Box.bounding(points[2:])
    # Key points fill the box that comes before them, and its size is no point near them.
    if box.iou(rest) > 0.4 and not box.contains(*points[1]):
        raise ValueError("it seems to hold key points; give their kpt_shape in data.yaml")
    outline = Box.bounding(points)
    return [*outline.centre, outline.width, outline.height]


def _yolo_thing(line: str, names: dict[int, str], point_numbers: int) -> Thing:
    key, *values = map(_number, line.split())
    if len(values) in (4, 5, 4 + point_numbers, 5 + point_numbers):
        values = values[:4]
    elif not point_numbers and len(values) % 2 == 0 and len(values) > 4 and max(values) <= 1.5:
        values = _polygon_box(values)
    if len(values) != 4 or max(values) > 1.5:
        raise ValueError(
            f"{line[:80]!r} is not a class and a box in shares of the image"
            + "; key points need their kpt_shape in data.yaml" * (len(values) > 5)
        )
    return Thing(names.get(int(key), str(int(key))), _box(*Box.around(*values[:4])))


def _yolo(root: Path, pictures: _Pictures, skip: Skip) -> Iterator[Annotated]:
    (names, point_numbers), files = _yolo_settings(root, pictures.files), {}
    classes = tuple(names.values())
    for image in pictures.all:
        mirrored = root / re.sub(
            r"(^|.*/)images/", r"\1labels/", image.relative_to(root).as_posix(), count=1
        )
        files[image] = next(
            (x for path in (mirrored, image) if (x := path.with_suffix(".txt")).exists()), None
        )
    # In this format, a picture with no file is one with nothing in it.
    for image, file in files.items() if any(files.values()) else ():
        try:
            lines = read_text(file).splitlines() if file else []
            things = [_yolo_thing(line, names, point_numbers) for line in lines if line.strip()]
            yield Annotated(image, things, (1, 1), classes=classes)
        except _BAD as error:
            skip(f"{file}: {error}")


def read_annotations(root: Path, skip: Skip, needs_pictures: bool = True) -> list[Annotated]:
    pictures = _Pictures(root, needs_pictures)
    unfinished = root.resolve().name.startswith(".partial-")
    if unfinished or (not pictures.files and any(root.glob(".partial-*"))):
        raise InputError(f"{root} holds no finished data set; run `uav-detect label` again")
    for reader in (_coco, _voc, _yolo):
        if found := list(reader(root, pictures, skip)):
            return found
    raise InputError(
        f"{root} is not a data set: it holds no pictures with COCO, VOC or YOLO labels"
    )

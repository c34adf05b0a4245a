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

from uav_detect.errors import InputError
from uav_detect.io.sources import PICTURE_SUFFIXES
from uav_detect.io.tables import LARGEST_TABLE
from uav_detect.io.text import read_text, read_yaml
from uav_detect.records import Appearance, Box

Skip = Callable[[str], None]
OWN_KEY = "uav_detect"
"""In COCO files from `label`: the whole box and the appearance, beside the standard fields."""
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
    normalised: bool = False
    recording: str = ""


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


class _Pictures:
    """Finds the file that a label names. Exports often name a folder that is long gone."""

    def __init__(self, root: Path, needed: bool) -> None:
        self.all = sorted(
            x
            for x in root.rglob("*")
            if x.suffix.lower() in PICTURE_SUFFIXES
            and x.name[0] != "."
            and x.stem != "contact_sheet"
        )
        if not self.all and not needed:
            labels = (x for x in sorted(root.rglob("*")) if x.suffix in (".txt", ".xml"))
            self.all = [x.with_suffix(".jpg") for x in labels if x.stem != "classes"]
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


def _coco(root: Path, pictures: _Pictures, skip: Skip) -> Iterator[Annotated]:
    for file in sorted(root.rglob("*.json")):
        try:
            content = json.loads(read_text(file, LARGEST_TABLE))
            if not isinstance(content, dict) or "images" not in content:
                continue
            names = {str(x["id"]): str(x["name"]).strip() for x in content["categories"]}
            by_image = defaultdict(list)
            for entry in content["annotations"]:
                by_image[str(entry["image_id"])].append(entry)
            images = [
                (str(x["id"]), str(x["file_name"]), str(x.get("recording", "")))
                for x in content["images"]
            ]
        except _BAD as error:
            skip(f"{file}: {_reason(error)}")
            continue
        for key, name, recording in images:
            try:
                yield Annotated(
                    pictures.find(name, file),
                    [_coco_thing(x, names) for x in by_image[key]],
                    recording=recording,
                )
            except _BAD as error:
                skip(f"{name} in {file}: {_reason(error)}")


def _voc(root: Path, pictures: _Pictures, skip: Skip) -> Iterator[Annotated]:
    for file in sorted(root.rglob("*.xml")):
        try:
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
            yield Annotated(pictures.find(file.with_suffix(".jpg").name, file), things)
        except _BAD as error:
            skip(f"{file}: {error}")


def _yolo_names(root: Path) -> dict[int, str]:
    for file in sorted(root.glob("*.y*ml")):
        if names := read_yaml(file).get("names"):
            numbered = dict(enumerate(names)) if isinstance(names, list) else names
            if not (isinstance(numbered, dict) and all(str(x).isdecimal() for x in numbered)):
                raise InputError(f"{file}: names must be a list, or lines such as `0: drone`")
            return {int(key): str(x) for key, x in numbered.items()}
    for file in (*root.rglob("classes.txt"), *root.rglob("*.names"), *root.rglob("*.labels")):
        return dict(enumerate(filter(None, map(str.strip, read_text(file).splitlines()))))
    return {}


def _yolo_thing(line: str, names: dict[int, str]) -> Thing:
    key, *values = map(_number, line.split())
    if len(values) not in (4, 5):
        xs, ys = values[0::2], values[1::2]  # A polygon.
        values = (
            [(min(xs) + max(xs)) / 2, (min(ys) + max(ys)) / 2, max(xs) - min(xs), max(ys) - min(ys)]
            if len(xs) == len(ys) > 2
            else []
        )
    if not values or max(values) > 1.5:
        raise ValueError(f"{line!r} is not a class and a box in shares of the image")
    return Thing(names.get(int(key), str(int(key))), _box(*Box.around(*values[:4])))


def _yolo(root: Path, pictures: _Pictures, skip: Skip) -> Iterator[Annotated]:
    names, files = _yolo_names(root), {}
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
            yield Annotated(
                image, [_yolo_thing(line, names) for line in lines if line.strip()], True
            )
        except _BAD as error:
            skip(f"{file}: {error}")


def read_annotations(root: Path, skip: Skip, needs_pictures: bool = True) -> list[Annotated]:
    pictures = _Pictures(root, needs_pictures)
    for reader in (_coco, _voc, _yolo):
        if found := list(reader(root, pictures, skip)):
            return found
    raise InputError(
        f"{root} is not a data set: it holds no pictures with COCO, VOC or YOLO labels"
    )

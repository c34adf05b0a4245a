"""The lists of pictures with which YOLO and VOC data sets say what is for training."""

import re
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from uav_detect.io.text import text_lines

LIST_NAME = re.compile(
    r"(autosplit_)?(?:(?P<training>train)|trainval|(?P<unseen>val|valid|validation|test))(20\d\d)?",
    re.IGNORECASE,
)
_LARGEST_LIST = 1 << 27


def visible_files(root: Path) -> list[Path]:
    """What is hidden is no part of a data set: an unfinished run, an editor's copies."""
    found = []
    for folder, folders, files in root.walk():
        folders[:] = [x for x in folders if not x.startswith((".", "__MACOSX"))]
        found += [folder / x for x in files if not x.startswith(".")]
    return sorted(found)


class PictureLists:
    """Lists often name a folder that is long gone, so only an entry's end is compared."""

    def __init__(self, root: Path, pictures: Iterable[Path]) -> None:
        by_stem: dict[str, list[Path]] = {}
        for picture in pictures:
            by_stem.setdefault(picture.stem, []).append(picture)
        self.training, self.unseen = set[Path](), set[Path]()
        for file in visible_files(root):
            kind = LIST_NAME.fullmatch(file.stem)
            # VOC's lists for segmentation have the same names.
            if not kind or file.suffix != ".txt" or file.parent.name in ("Segmentation", "Layout"):
                continue
            for entry in filter(None, map(str.strip, text_lines(file, _LARGEST_LIST))):
                named = PurePosixPath(entry.replace("\\", "/"))
                found = by_stem.get(named.name) or by_stem.get(named.stem, [])
                found = [x for x in found if x.parent.name == named.parent.name] or found
                if kind["training"] or kind["unseen"]:
                    (self.training if kind["training"] else self.unseen).update(found)
        self.unseen -= self.training
        self._folders = {x.parent for x in self.training}

    def leaves_out(self, picture: Path) -> bool:
        """Whether it lies among listed pictures, and is in no list itself."""
        listed = picture in self.training or picture in self.unseen
        return picture.parent in self._folders and not listed

"""Writing results so that none is ever half written or silently overwritten."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from uav_detect.errors import InputError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft to write, which takes the path's place only once it is whole."""
    draft = path.with_name(f".{os.getpid()}.{path.name}")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def refuse_overwrite(
    out: Path,
    names: Sequence[str],
    overwrite: bool,
    advice: str = "choose another --out, or pass --overwrite",
) -> None:
    for name in names:
        if (out / name).exists() and not overwrite:
            raise InputError(f"{out / name} exists; {advice}")


@contextmanager
def results(out: Path, names: Sequence[str], overwrite: bool) -> Iterator[Path]:
    """A folder to write `names` into. They move to `out` together, and only if all went well."""
    refuse_overwrite(out, names, overwrite)
    created = not out.exists()
    drafts = out / f".partial-{os.getpid()}"
    drafts.mkdir(parents=True)
    try:
        yield drafts
        refuse_overwrite(out, [draft.name for draft in drafts.iterdir()], overwrite)
        for draft in drafts.iterdir():
            if draft.is_dir() and (out / draft.name).is_dir():
                shutil.rmtree(out / draft.name)
            draft.replace(out / draft.name)
    finally:
        shutil.rmtree(drafts)
        if created and not any(out.iterdir()):
            out.rmdir()

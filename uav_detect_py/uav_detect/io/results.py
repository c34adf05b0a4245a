"""Writing results so that none is ever half written or silently overwritten."""

import errno
import logging
import os
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from uav_detect.errors import InputError

_log = logging.getLogger("uav_detect")
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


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


def _move_in(drafts: Path, out: Path) -> None:
    """Renames only, which need no room and take no time. If one fails, all are undone."""
    names = [draft.name for draft in drafts.iterdir()]
    earlier = drafts / ".earlier"
    earlier.mkdir()
    with ExitStack() as undo:
        for name in names:
            if (out / name).is_dir() and not (drafts / name).is_dir():
                raise InputError(f"{out / name} is a folder; move it, or choose another --out")
            if (out / name).exists():
                undo.callback(_move, earlier / name, out / name)
                _move(out / name, earlier / name)
            undo.callback(_move, out / name, drafts / name)
            _move(drafts / name, out / name)
        undo.pop_all()


def _move(source: Path, destination: Path) -> None:
    if source.exists() and not destination.exists():
        source.rename(destination)


@contextmanager
def _ending_in_order() -> Iterator[None]:
    """Makes `kill` and `timeout` unwind as Ctrl-C does, unless the program has its own way."""
    on_main_thread = threading.current_thread() is threading.main_thread()
    if not on_main_thread or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    owner = os.getpid()

    def end(number: int, _: object) -> None:
        # A forked worker inherits this, and must leave its parent's drafts alone.
        (sys.exit if os.getpid() == owner else os._exit)(128 + number)

    signal.signal(signal.SIGTERM, end)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)


@contextmanager
def results(
    out: Path, names: Sequence[str], overwrite: bool, others: Sequence[str] = ()
) -> Iterator[Path]:
    """A folder to write `names` into. They move to `out` together, and only if all went well.

    `others` are what the same command writes with other options.
    """
    refuse_overwrite(out, names, overwrite)
    created = not out.exists()
    out.mkdir(parents=True, exist_ok=True)
    try:
        with _ending_in_order(), TemporaryDirectory(prefix=".partial-", dir=out) as folder:
            drafts = Path(folder)
            yield drafts
            written = [draft.name for draft in drafts.iterdir()]
            refuse_overwrite(out, written, overwrite)
            _move_in(drafts, out)
        for name in (x for x in (*names, *others) if x not in written and (out / x).exists()):
            _log.warning("%s is left from an earlier run, and is not of this one", out / name)
    except OSError as error:
        if error.errno not in _NO_ROOM:
            raise
        raise InputError(
            f"cannot write into {out}: {error.strerror}; make room, or choose another folder"
        ) from error
    finally:
        if created and not any(out.iterdir()):
            out.rmdir()

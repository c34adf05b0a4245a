"""The one writer of results. They appear whole, and take the place of nothing but our own."""

import errno
import fcntl
import logging
import os
import shutil
import signal
import sys
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from uav_detect.errors import InputError
from uav_detect.io.result_record import RECORD, digest, read_runs, run_in, write_runs

_log = logging.getLogger("uav_detect")
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_DRAFTS = ".partial-"
_inputs: ContextVar[tuple[Path, ...]] = ContextVar("inputs", default=())


@contextmanager
def protecting(inputs: Iterable[object]) -> Iterator[None]:
    """Within this, no result replaces or removes these. What is not a path is passed over."""
    paths = [Path(x) for x in inputs if isinstance(x, str | Path) and os.access(x, os.F_OK)]
    token = _inputs.set((*_inputs.get(), *(x.resolve() for x in paths)))
    try:
        yield
    finally:
        _inputs.reset(token)


def _is_input(path: Path, out: Path) -> bool:
    """A folder of inputs may take results too, so one that holds `out` does not count."""
    path, out = path.resolve(), out.resolve()
    return any(
        x.is_relative_to(path) or (path.is_relative_to(x) and not out.is_relative_to(x))
        for x in _inputs.get()
    )


@contextmanager
def _needing_room(folder: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        # A library that meets a full disk often fails again, in another way, as it tidies up.
        cause: BaseException | None = error
        while cause and not (isinstance(cause, OSError) and cause.errno in _NO_ROOM):
            cause = cause.__context__
        if not isinstance(cause, OSError) or isinstance(error, InputError):
            raise
        raise InputError(
            f"cannot write into {folder}: {cause.strerror}; make room, or choose another folder"
        ) from error


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft of a working file, such as a checkpoint, which takes its place once it is whole."""
    draft = path.with_name(f".{os.getpid()}.{path.name}")
    try:
        with _needing_room(path.parent):
            yield draft
            draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def refuse_overwrite(
    out: Path,
    names: Iterable[str],
    overwrite: bool,
    advice: str = "choose another --out, or pass --overwrite",
) -> None:
    for path in (out / name for name in names if os.path.lexists(out / name)):
        if _is_input(path, out):
            raise InputError(f"{path} is an input, or holds one; choose another --out")
        if not overwrite:
            raise InputError(f"{path} exists; {advice}")


def _move_all(moves: Iterable[tuple[Path, Path]]) -> None:
    """Renames only, which need no room and take no time. If one fails, all are undone."""
    with ExitStack() as undo:
        for source, destination in moves:
            for folder in reversed([x for x in destination.parents if not x.is_dir()]):
                folder.mkdir()
                undo.callback(folder.rmdir)
            undo.callback(_move_back, destination, source)
            source.rename(destination)
        undo.pop_all()


def _move_back(source: Path, destination: Path) -> None:
    if os.path.lexists(source) and not os.path.lexists(destination):
        source.rename(destination)


def _publish(drafts: Path, out: Path, names: Sequence[str], overwrite: bool) -> None:
    """The drafts take the place of every earlier run that shares a file with them."""
    new, runs = run_in(drafts), read_runs(out)
    refuse_overwrite(out, new, overwrite)
    earlier = {name: x for run in runs if run.keys() & new.keys() for name, x in run.items()}
    present = [name for name in earlier if (out / name).is_file()]
    ours = {
        name
        for name in present
        if overwrite and digest(out / name) == earlier[name] and not _is_input(out / name, out)
    }
    in_the_way = [name for name in new if os.path.lexists(out / name) and name not in ours]
    # Results that have lost their record still have their first file.
    unrecorded = not earlier and (not names or (out / names[0]).exists())
    for name in in_the_way:
        if (out / name).is_dir() or not (unrecorded or name in earlier):
            raise InputError(
                f"{out / name} was not written by an earlier run; move it, or choose another --out"
            )
    aside = next(x for n in count(1) if not (x := out / f".replaced-{n}").exists())
    write_runs(drafts, [*(run for run in runs if not run.keys() & new.keys()), new])
    # In this order, each of our files is on the record whenever the process may be killed.
    _move_all(
        [(out / name, aside / name) for name in in_the_way]
        + [(out / x, drafts / ".earlier" / x) for x in (*ours, RECORD) if (out / x).exists()]
        + [(drafts / name, out / name) for name in (RECORD, *new)]
    )
    for folder in sorted({x for name in ours for x in Path(name).parents[:-1]}, reverse=True):
        with suppress(OSError):
            (out / folder).rmdir()

    if in_the_way:
        _log.warning(
            "moved %s to %s, as edited or not known to be ours", _listed(in_the_way), aside
        )
    folders = {Path(name).parts[0] for name in new}
    within = (x.relative_to(out) for name in folders for x in (out / name).rglob("*"))
    beside = (x.name for x in out.glob("[!.]*") if unrecorded and in_the_way)
    found = {*present, *names, *beside, *map(str, within)} - new.keys()
    if left := sorted(name for name in found if (out / name).is_file()):
        _log.warning("%s also holds %s, which this run did not write", out, _listed(left))


def _listed(names: Sequence[str]) -> str:
    return ", ".join(names[:3]) + f" and {len(names) - 3} more" * (len(names) > 3)


@contextmanager
def _lock(folder: Path, wait: bool) -> Iterator[bool]:
    """Whether it was got. It ends with the process, however that ends."""
    descriptor, got = os.open(folder, os.O_RDONLY), False
    try:
        with suppress(OSError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB * (not wait))
            got = True
        yield got
    finally:
        os.close(descriptor)


@contextmanager
def _drafts_in(out: Path) -> Iterator[Path]:
    """Also removes the drafts of runs that were killed, which are those that nobody has locked."""
    with ExitStack() as stack:
        with _lock(out, wait=True):
            for left in out.glob(f"{_DRAFTS}{'[a-z0-9_]' * 8}/"):
                with suppress(OSError), _lock(left, wait=False) as abandoned:
                    if abandoned and not _is_input(left, out):
                        shutil.rmtree(left)
            drafts = Path(stack.enter_context(TemporaryDirectory(prefix=_DRAFTS, dir=out)))
            stack.enter_context(_lock(drafts, wait=False))
        yield drafts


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
def results(out: Path, names: Sequence[str], overwrite: bool) -> Iterator[Path]:
    """A folder to write into. Its files move to `out` together, and only if all went well.

    `names` are checked before the work begins. The first must be one that is always written.
    """
    refuse_overwrite(out, names, overwrite)
    created = not out.exists()
    try:
        with _needing_room(out), _ending_in_order():
            out.mkdir(parents=True, exist_ok=True)
            with _drafts_in(out) as drafts:
                yield drafts
                with _lock(out, wait=True):
                    _publish(drafts, out, names, overwrite)
    finally:
        if created:
            with suppress(OSError):
                out.rmdir()

"""Where a study's pieces run: in processes here, or on a Dask cluster."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from typing import Any

from uav_detect.errors import InputError


def _end_with_parent() -> None:
    def watch() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


class _Local(ThreadPoolExecutor):
    """A new process for each piece, so that a crash inside OpenCV costs that piece alone."""

    def __init__(self, jobs: int) -> None:
        super().__init__(jobs)
        self._context = multiprocessing.get_context("forkserver")
        self._context.set_forkserver_preload(["uav_detect.study.runner", "uav_detect.io.bags"])

    def _apart(self, work: Callable[..., Any], *arguments: Any) -> Any:
        try:
            with ProcessPoolExecutor(1, self._context, _end_with_parent) as process:
                return process.submit(work, *arguments).result()
        except BrokenProcessPool as error:
            raise InputError("its process crashed, or was killed") from error

    def submit(self, work: Any, /, *arguments: Any, **_: Any) -> Any:
        return super().submit(self._apart, work, *arguments)


@contextmanager
def workers(scheduler: str, jobs: int) -> Iterator[Executor]:
    if scheduler:
        from distributed import Client

        try:
            client = Client(scheduler, timeout=10, set_as_default=False)  # type: ignore[no-untyped-call]
        except (OSError, ValueError) as error:
            raise InputError(f"no Dask scheduler answers at {scheduler}: {error}") from error
        with client:
            if not client.nthreads():  # type: ignore[no-untyped-call]
                raise InputError(f"the Dask scheduler at {scheduler} has no workers")
            yield client.get_executor(pure=False)  # type: ignore[no-untyped-call]
        return
    local = _Local(jobs)
    try:
        yield local
    finally:
        local.shutdown(wait=False, cancel_futures=True)
        for child in multiprocessing.active_children():
            child.kill()

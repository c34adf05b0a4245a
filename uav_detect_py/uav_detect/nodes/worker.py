"""A thread for inference, which skips to the newest frame rather than fall behind."""

import threading
import time
from collections import deque
from collections.abc import Callable
from typing import Any

from uav_detect.nodes.health import Health

_BACKLOG_S = 0.03
"""Frames that arrive together are all processed, if catching up will take no longer than this."""


class Worker:
    def __init__(self, process: Callable[[Any], None], health: Health) -> None:
        self._process, self._health = process, health
        self._waiting: deque[Any] = deque()
        self._costs_s: deque[float] = deque([0.0], maxlen=3)
        self._changed, self._stopping = threading.Condition(), False
        self._thread = threading.Thread(target=self._run, name="inference", daemon=True)
        self._thread.start()

    def offer(self, item: Any) -> None:
        with self._changed:
            self._waiting.append(item)
            # The least of the recent costs, so that one stall does not pass for a slow model.
            while (len(self._waiting) - 1) * max(min(self._costs_s), 0.003) > _BACKLOG_S:
                self._waiting.popleft()
                self._health.dropped += 1
            self._changed.notify()

    def stop(self) -> None:
        with self._changed:
            self._stopping = True
            self._changed.notify()
        self._thread.join()

    def _run(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting or self._stopping)
                if self._stopping:
                    return
                item = self._waiting.popleft()
            began = time.monotonic()
            self._process(item)
            with self._changed:
                self._costs_s.append(time.monotonic() - began)

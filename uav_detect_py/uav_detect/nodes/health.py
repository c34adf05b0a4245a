"""What a node says of itself on /diagnostics."""

import statistics
import time
from collections import deque

from diagnostic_msgs.msg import DiagnosticStatus, KeyValue

DOUBT = "doubt: "
"""Begins the key of each value that belongs in a report's notes."""
_RECENT_S = 2.0


class Health:
    def __init__(self) -> None:
        self.processed = self.dropped = self.malformed = 0
        self.facts: dict[str, str] = {}
        self._recent: deque[tuple[float, float]] = deque(maxlen=256)
        self._complaint = (0.0, "")

    def count(self, latency_s: float) -> None:
        self.processed += 1
        self._recent.append((time.monotonic(), latency_s))

    def complain(self, text: str) -> bool:
        """Whether it is worth logging: the last complaint is no longer shown."""
        worthwhile = not self.complaint
        if worthwhile:
            self._complaint = (time.monotonic(), text)
        return worthwhile

    @property
    def complaint(self) -> str:
        return self._complaint[1] if time.monotonic() - self._complaint[0] < 5.0 else ""

    def _latest(self) -> list[tuple[float, float]]:
        oldest = time.monotonic() - _RECENT_S
        return [entry for entry in list(self._recent) if entry[0] > oldest]

    @property
    def silent(self) -> bool:
        return not self._recent or time.monotonic() - self._recent[-1][0] > _RECENT_S

    @property
    def latency_s(self) -> float:
        return statistics.median([x for _, x in list(self._recent)[-31:]] or [float("nan")])

    def status(self, name: str, level: bytes, message: str, ready: bool) -> DiagnosticStatus:
        latest = self._latest()
        span_s = latest[-1][0] - latest[0][0] if latest else 0
        values = {
            "rate (Hz)": f"{(len(latest) - 1) / span_s if span_s else 0:.1f}",
            "latency (ms)": f"{self.latency_s * 1e3:.1f}",
            "processed": self.processed,
            "dropped": self.dropped,
            "malformed": self.malformed,
            "connected": ready,
            **self.facts,
        }
        pairs = [KeyValue(key=key, value=str(value)) for key, value in values.items()]
        return DiagnosticStatus(
            level=level, name=name, message=message, hardware_id="uav_detect", values=pairs
        )

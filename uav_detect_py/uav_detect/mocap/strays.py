"""Leaves out a pose whose stamp is out of line, which would pass for the truth at another time."""

import logging
from collections import defaultdict
from collections.abc import Callable

from uav_detect.timeline import StrayGate

_log = logging.getLogger("uav_detect")


class Strays:
    def __init__(self) -> None:
        self._received_ns, self._warned = 0, False
        self._gates = defaultdict[str, StrayGate[Callable[[], object]]](
            lambda: StrayGate(lambda: self._received_ns)
        )

    def unless_stray(
        self, stream: str, stamp_ns: int, received_ns: int, keep: Callable[[], object]
    ) -> None:
        """Calls `keep` now or, after a jump, once the stream's next stamp bears this one out."""
        self._received_ns, gate = received_ns, self._gates[stream]
        for admitted in gate.admit(stamp_ns, keep):
            admitted()
        if gate.dropped and not self._warned:
            self._warned = True
            _log.warning("skipping poses whose stamps are out of line, first of %s", stream)

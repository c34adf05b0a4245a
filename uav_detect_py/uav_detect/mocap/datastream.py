"""Vicon DataStream, through the `motioncapture` package.

Its calls have no time-out, and `connect` holds the interpreter's lock while it waits, so no thread
could contain it. It runs in a process of its own, which can be killed and started again.
"""

import importlib.util
import json
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress

from uav_detect.errors import InputError
from uav_detect.mocap.reading import Reading

_SILENCE_S = 3
_RETRY_S = 1.0
_LARGEST_FRAME = 1 << 17


class DataStream:
    def __init__(self, host: str, port: int) -> None:
        if importlib.util.find_spec("motioncapture") is None:
            raise InputError(
                "DataStream needs motioncapture, from the `datastream` extra: pip install "
                "'./uav_detect_py[datastream]'"
            )
        self._host, self._port, self._problem = host, port, ""
        self._ended_at: float | None = None
        self._start()

    def _start(self) -> None:
        self._frames, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self._frames.setblocking(False)
        with theirs:
            self._relay = subprocess.Popen(
                [sys.executable, "-m", __name__, self._host, str(self._port)],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                start_new_session=True,  # Ctrl-C is for the node, which then ends this.
            )

    def read(self) -> list[Reading] | None:
        if self._ended_at is not None:
            if time.monotonic() - self._ended_at < _RETRY_S:
                return None
            self._ended_at = None
            self._start()
        try:
            packet = self._frames.recv(_LARGEST_FRAME)
        except BlockingIOError:
            return None
        if not packet:
            self.close()
            self._ended_at = time.monotonic()
            if self._relay.returncode == -signal.SIGALRM:
                self._problem = f"it sent nothing for {_SILENCE_S} s"
            return None
        stamp_ns, bodies, self._problem = json.loads(packet)
        return [Reading(name, stamp_ns, tuple(pose)).in_a_room() for name, pose in bodies.items()]

    def awaited(self) -> str:
        return f"DataStream at {self._host}:{self._port}" + (
            f" ({self._problem}; trying again)" if self._problem else ""
        )

    def close(self) -> None:
        self._relay.kill()
        self._relay.wait()
        self._frames.close()


def _relay(host: str, port: str, node: socket.socket) -> None:
    """The alarm kills this process when the server goes quiet, even if the node is long gone."""
    try:
        import motioncapture  # type: ignore[import-not-found]

        signal.alarm(_SILENCE_S)
        # The library would retry a closed port at full speed, and never say why.
        socket.create_connection((host, int(port))).close()
        server = motioncapture.connect("vicon", {"hostname": f"{host}:{port}"})
        while True:
            signal.alarm(_SILENCE_S)
            server.waitForNextFrame()
            stamp_ns, bodies = time.time_ns(), {}
            for name, body in server.rigidBodies.items():
                turn = body.rotation
                bodies[name] = [*map(float, body.position), turn.x, turn.y, turn.z, turn.w]
            node.send(json.dumps([stamp_ns, bodies, ""]).encode())
    except (OSError, ImportError, RuntimeError, UnicodeError) as error:
        with suppress(OSError):
            node.send(json.dumps([0, {}, str(error)]).encode())


if __name__ == "__main__":
    _relay(sys.argv[1], sys.argv[2], socket.socket(fileno=sys.stdin.fileno()))

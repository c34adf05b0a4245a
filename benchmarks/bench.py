"""Every speed figure, side by side with Ultralytics in one run. `make bench` runs this."""

import argparse
import subprocess
import tempfile
from pathlib import Path

import commands
import speed
import through_ros
from clips import SIZES, simulate
from inputs import Peer, unseen_photos

PARTS = ("frames", "ros", "start", "evaluate", "growth")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", help="of the peer's environment")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--device", default="cpu", help="ours, for `frames`")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        peer, room = Peer(given.python, Path(work)), unseen_photos()[9]
        subprocess.run(peer.command("export", work), check=True, capture_output=True)
        flights = {
            name: simulate(peer.folder / name, SIZES["720p"], backdrop, 2)
            for name, backdrop in {"clutter": "clutter", "photo": room}.items()
        }
        parts = {
            "frames": lambda: speed.measure(peer, flights, given.device),
            "ros": lambda: through_ros.measure(peer, flights["photo"]),
            "start": lambda: commands.start(peer, flights["photo"]),
            "evaluate": lambda: commands.evaluating(peer.folder, room),
            "growth": lambda: commands.growth(peer.folder, room, 10),
        }
        for name in given.only:
            parts[name]()


if __name__ == "__main__":
    main()

"""Loops a bag through the four nodes, and says whether their memory or latency grows."""

import argparse
import statistics
import time
from contextlib import closing
from pathlib import Path

from uav_detect_interfaces.msg import ErrorStatistics, TargetArray

from inputs import row
from station import ROLES, Driver, station, usage
from uav_detect.io import messages
from uav_detect.io.bags import Bag
from uav_detect.io.wire import message_class
from uav_detect.nodes.base import DEPTH, LATCHED
from uav_detect.nodes.readiness import Readiness
from uav_detect.settings import Settings


class Player:
    def __init__(self, driver: Driver, path: Path, airframe: str) -> None:
        with closing(Bag(path)) as bag:
            image, poses = bag.image_topic(), bag.mocap_topics(Settings())
            topics = [image, bag.info_topic(image), *poses, *bag.tf_topics()]
            driver.load(ROLES, [f"image:={image}", f"camera_info:={topics[1]}"], airframe=airframe)
            outlets = {
                x: driver.create_publisher(
                    message_class(bag.types[x]), x, LATCHED if "static" in x else DEPTH
                )
                for x in topics
            }
            stamps = (messages.stamp_ns(x.header) for *_, x in bag.read([image]))
            self._lap = [
                (outlets[topic], received_ns / 1e9, data, next(stamps) if topic == image else None)
                for topic, received_ns, data in bag.serialised(topics)
            ]
        self._driver, self._sent_at = driver, {}
        self.sent, self.latencies, self.scored = 0, [], 0
        driver.create_subscription(TargetArray, "targets", self._answered, DEPTH)
        driver.create_subscription(ErrorStatistics, "error/statistics", self._scored, DEPTH)
        readiness = Readiness(driver, ROLES, poses)
        driver.until(lambda: not readiness.unready())
        self.play()  # The first lap warms everything up.

    def _answered(self, message: TargetArray) -> None:
        self.latencies.append(time.monotonic() - self._sent_at[messages.stamp_ns(message.header)])

    def _scored(self, message: ErrorStatistics) -> None:
        self.scored = max(self.scored, message.frames_scored)

    def play(self) -> None:
        began = time.monotonic() - self._lap[0][1]
        for outlet, due_s, data, stamp_ns in self._lap:
            self._driver.wait(began + due_s)
            if stamp_ns is not None:
                self._sent_at[stamp_ns], self.sent = time.monotonic(), self.sent + 1
            outlet.publish(bytes(data))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bag", type=Path)
    parser.add_argument("--airframe", required=True)
    parser.add_argument("--minutes", type=float, default=60)
    given = parser.parse_args()
    with station() as (driver, pid):
        player = Player(driver, given.bag, given.airframe)
        row("Minute", "MB", "CPU ms", "Median ms", "95 % ms", "Answered", "Scored a lap", head=True)
        began = time.monotonic()
        for twelfth in range(1, 13):
            player.sent, player.latencies, player.scored = 0, [], 0
            before_s = usage(pid)[1]
            while not player.sent or time.monotonic() - began < 5 * given.minutes * twelfth:
                player.play()
            (resident, cpu_s), answered = usage(pid), len(player.latencies)
            cuts = statistics.quantiles(player.latencies, n=20)
            times = ((cpu_s - before_s) / answered, cuts[9], cuts[18])
            row(
                f"{(time.monotonic() - began) / 60:.0f}",
                f"{resident:.1f}",
                *(f"{1e3 * x:.1f}" for x in times),
                f"{answered / player.sent:.2%}",
                player.scored,
            )


if __name__ == "__main__":
    main()

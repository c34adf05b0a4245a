"""A process that spins nodes until it is told to stop, and then stops them in good order."""

import signal
import sys
from collections.abc import Callable
from typing import Any

import rclpy
from rclpy.experimental import EventsExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from rclpy.task import Future

_STOPS = (signal.SIGINT, signal.SIGTERM)


def run(make: Callable[[], Node]) -> None:
    """Exits with the node's `exit_code` as soon as it sets one, or with 1 for `lost_results`."""
    stops: list[Any] = []
    for number in _STOPS:
        signal.signal(number, lambda number, _: stops.append(number))
    # rclpy's own handlers would close the context before the nodes could say their last.
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    # It takes half the processor time of SingleThreadedExecutor. Its spin() ignores signals.
    executor = EventsExecutor()
    node = make()
    executor.add_node(node)
    try:
        while not stops and getattr(node, "exit_code", None) is None:
            executor.spin_until_future_complete(Future(), timeout_sec=0.1)
    finally:
        executor.remove_node(node)
        node.destroy_node()
        executor.shutdown()
        rclpy.try_shutdown()
    # ros2 launch may repeat a Ctrl-C, and Python drops our handlers while it exits.
    for number in _STOPS:
        signal.signal(number, signal.SIG_IGN)
    sys.exit(getattr(node, "exit_code", None) or int(getattr(node, "lost_results", False)))

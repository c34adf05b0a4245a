"""The lifecycle that all the nodes share. Each transition undoes exactly what its twin did."""

import gc
import time
import traceback
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any, ClassVar

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.clock import Clock, ClockType
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile

from uav_detect.errors import InputError
from uav_detect.io.wire import reader
from uav_detect.mocap.names import DEFAULT_NAMESPACE
from uav_detect.nodes.health import DOUBT, Health
from uav_detect.nodes.inlet import Inlet
from uav_detect.nodes.parameters import Parameters
from uav_detect.settings import Settings

DEPTH = 100
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_WATCH_S = 0.2
_PATIENCE_S = 5.0
"""How long a node is silent before it logs what it is waiting for."""


class Stage(LifecycleNode):
    """Subclasses make their outputs in `configure` and their inputs in `activate`."""

    ROLE: ClassVar[str]

    def __init__(self, **options: Any) -> None:
        super().__init__(self.ROLE, namespace=DEFAULT_NAMESPACE, **options)
        self.settings, self.health = Settings(), Health()
        self.configured, self.active = ExitStack(), ExitStack()
        """What cleanup, and deactivate, will undo."""
        self.inlets: list[Inlet] = []
        self._state, self._failure = "unconfigured", ""
        self._reported: tuple[float, object] = (0.0, None)
        self._logged, self._busy_at = "", 0.0
        self._given = Parameters(self, self.ROLE, self.settings_changed)
        if self._given.switches.get("use_sim_time"):
            self.set_parameters([Parameter("use_sim_time", value=True)])
        self._autostart = self._switch("autostart", True, "Configure and activate at the start.")
        self._required = self._switch(
            "required", False, "End the process, with exit code 1, if autostart fails."
        )
        self.exit_code: int | None = None
        """Once this is set, the process ends with it."""
        self.lost_results = False
        """Whether the process must end with exit code 1, whenever it ends."""
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", DEPTH)
        # Simulated time stands still while a bag is paused, and discovery must not.
        self._steady = Clock(clock_type=ClockType.STEADY_TIME)
        self._watcher = self.create_timer(_WATCH_S, self._watch, clock=self._steady)
        self._survive_invalid_transitions()

    def _switch(self, name: str, default: bool, description: str) -> bool:
        about = ParameterDescriptor(description=description, read_only=True)
        return bool(
            self.declare_parameter(name, self._given.switches.get(name, default), about).value
        )

    def configure(self) -> None:
        raise NotImplementedError

    def activate(self) -> None:
        raise NotImplementedError

    def settings_changed(self, settings: Settings) -> None:
        """Takes up a live change, or refuses it with an InputError and changes nothing."""
        self.settings = settings

    def poll(self) -> None:
        """Called while active: once a second, and more often while something is awaited."""

    def connected(self) -> bool:
        """Whether a message published now on each input would be taken."""
        raise NotImplementedError

    def awaited(self) -> str:
        """What a silent node is waiting for."""
        raise NotImplementedError

    def publisher(self, kind: type, topic: str, qos: QoSProfile | int = DEPTH) -> Any:
        made = self.create_publisher(kind, topic, qos)
        self.configured.callback(self.destroy_publisher, made)
        return made

    def _subscription(
        self, take: Callable[[Any], None], kind: type, topic: str, qos: QoSProfile | int
    ) -> Any:
        read = reader(kind)
        callback = partial(self._while_active, self.guarded, lambda data: take(read(data)))
        return self.create_subscription(kind, topic, callback, qos, raw=True)

    def subscribe(
        self, kind: type, topic: str, take: Callable[[Any], None], qos: QoSProfile | int = DEPTH
    ) -> Any:
        made = self._subscription(take, kind, topic, qos)
        self.active.callback(self.destroy_subscription, made)
        return made

    def inlet(
        self,
        topics: Sequence[str],
        kinds: Sequence[type],
        take: Callable[[Any], None],
        depth: int = DEPTH,
    ) -> Inlet:
        made = Inlet(self, topics, kinds, partial(self._subscription, take), depth)
        self.inlets.append(made)
        self.active.callback(made.close)
        return made

    def serve(self, kind: type, name: str, answer: Callable[[Any, Any], Any]) -> None:
        self.active.callback(self._withdraw, self.create_service(kind, name, answer))

    def _withdraw(self, service: Any) -> None:
        """The executor may have a request queued, and answering it would then end the process."""
        service.callback = service.send_response = lambda *_: None
        self.destroy_service(service)

    def every(self, period_s: float, act: Callable[[], None]) -> None:
        timer = self.create_timer(period_s, lambda: self._while_active(act), clock=self._steady)
        self.active.callback(self.destroy_timer, timer)

    def _while_active(self, act: Callable[..., Any], *arguments: Any) -> None:
        """The executor still runs what it had queued for a subscription or timer that is gone."""
        if self._state == "active":
            act(*arguments)

    def guarded(self, act: Callable[..., Any], *arguments: Any) -> Any:
        """One bad message is counted and reported, and gives None. The next is taken as usual."""
        try:
            return act(*arguments)
        except Exception as error:
            self.health.malformed += 1
            self.complain(str(error) if isinstance(error, InputError) else traceback.format_exc())
            return None

    def complain(self, text: str) -> None:
        if self.health.complain(text):
            self.get_logger().warning(text)

    def doubt(self, subject: str, text: str) -> None:
        """A reason to doubt the figures. It is logged once, and goes into the live report."""
        if DOUBT + subject not in self.health.facts:
            self.health.facts[DOUBT + subject] = text
            self.get_logger().warning(text)

    def now_ns(self) -> int:
        return int(self.get_clock().now().nanoseconds)

    def count(self, stamp_ns: int) -> None:
        self.health.count((self.now_ns() - stamp_ns) / 1e9)

    def stamp_or_now(self, stamp_ns: int, topic: str) -> int:
        if not stamp_ns:
            self.doubt(topic, f"{topic} has no stamps, or zero stamps; using the times of receipt")
        return stamp_ns or self.now_ns()

    def _attempt(
        self, step: Callable[[], None], undo: Callable[[], None], state: str
    ) -> TransitionCallbackReturn:
        try:
            step()
        except Exception as error:
            undo()
            expected = isinstance(error, InputError | OSError)
            self._failure = " ".join(str(error).split()) if expected else traceback.format_exc()
            self.get_logger().error(f"{self._failure}; so this node stays {self._state}")
            return TransitionCallbackReturn.FAILURE
        self._state, self._failure, self._busy_at = state, "", time.monotonic()
        return TransitionCallbackReturn.SUCCESS

    def _configure(self) -> None:
        self.settings, self.health = self._given.settings(), Health()
        self._given.frozen = True
        self.configure()

    def _deactivate(self) -> None:
        self.active.close()
        self.inlets.clear()

    def _clean_up(self) -> None:
        self._deactivate()
        self._given.frozen = False
        self.configured.close()
        gc.collect()

    def on_configure(self, state: LifecycleState) -> TransitionCallbackReturn:
        return self._attempt(self._configure, self._clean_up, "inactive")

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        return self._attempt(self.activate, self._deactivate, "active")

    def on_deactivate(self, state: LifecycleState) -> TransitionCallbackReturn:
        return self._attempt(self._deactivate, self._deactivate, "inactive")

    def on_cleanup(self, state: LifecycleState) -> TransitionCallbackReturn:
        return self._attempt(self._clean_up, self._clean_up, "unconfigured")

    def on_shutdown(self, state: LifecycleState) -> TransitionCallbackReturn:
        return self._attempt(self._clean_up, self._clean_up, "finalized")

    def destroy_node(self) -> None:
        self._clean_up()
        super().destroy_node()

    def _survive_invalid_transitions(self) -> None:
        """rclpy lets a request for an invalid transition raise out of the executor."""
        service = self._service_change_state
        change = service.callback

        def answer(request: Any, response: Any) -> Any:
            self._autostart = False
            try:
                return change(request, response)
            except rclpy_implementation.RCLError:
                self.get_logger().warning(
                    f"there is no transition {request.transition.id} from {self._state}"
                )
                response.success = False
                return response

        service.callback = answer

    def _watch(self) -> None:
        if self._autostart:
            self._autostart = False
            if self.trigger_configure() == TransitionCallbackReturn.SUCCESS:
                self.trigger_activate()
            if self._failure and self._required:
                self.exit_code = 1
        now, active = time.monotonic(), self._state == "active"
        due = now - self._reported[0] > 1.0 - _WATCH_S / 2
        # Asking the graph is costly, and seldom tells anything while messages flow.
        if active and (due or self.health.silent or not self.connected()):
            for inlet in self.inlets:
                inlet.refresh()
            self.guarded(self.poll)
        ready = active and self.connected()
        if due or self._reported[1] != (self._state, ready, self._failure):
            self._reported = (now, (self._state, ready, self._failure))
            status = self.health.status(self.get_fully_qualified_name(), *self._verdict(), ready)
            report = DiagnosticArray(status=[status])
            report.header.stamp = self.get_clock().now().to_msg()
            self._diagnostics.publish(report)

    def _verdict(self) -> tuple[bytes, str]:
        if self._failure:
            return DiagnosticStatus.ERROR, self._failure
        if self._state != "active":
            return DiagnosticStatus.STALE, self._state
        if self.health.complaint:
            return DiagnosticStatus.WARN, self.health.complaint
        if not self.health.silent:
            self._logged, self._busy_at = "", time.monotonic()
            return DiagnosticStatus.OK, "running"
        text = f"waiting for {self.awaited()}"
        if text != self._logged and time.monotonic() - self._busy_at > _PATIENCE_S:
            self._logged = text
            self.get_logger().warning(text)
        return DiagnosticStatus.WARN, text

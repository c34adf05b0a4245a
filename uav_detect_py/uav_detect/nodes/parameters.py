"""A node's settings as ROS parameters."""

import difflib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from rcl_interfaces.msg import (
    FloatingPointRange,
    IntegerRange,
    ParameterDescriptor,
    SetParametersResult,
)
from rclpy.node import Node
from rclpy.parameter import Parameter

from uav_detect.errors import InputError
from uav_detect.io.parameter_files import read_parameters, read_switches
from uav_detect.settings import Settings, choices, limits, names_for, tagged


def _descriptor(name: str) -> ParameterDescriptor:
    when = "Changes at any time." if tagged(name, "live") else "Changes only while unconfigured."
    # With fixed types, `1` for `1.0` in a parameter file would fail the node.
    descriptor = ParameterDescriptor(
        description=Settings.model_fields[name].description,
        additional_constraints=f"One of {', '.join(choices(name))}. {when}"
        if choices(name)
        else when,
        dynamic_typing=True,
    )
    if bounds := limits(name):
        low, high = bounds
        if isinstance(Settings.model_fields[name].default, int):
            descriptor.integer_range = [
                IntegerRange(from_value=int(low), to_value=int(high), step=1)
            ]
        else:
            descriptor.floating_point_range = [
                FloatingPointRange(from_value=float(low), to_value=float(high))
            ]
    return descriptor


def _plain(value: Any) -> Any:
    return value if isinstance(value, str | int | float | None) else list(value)


class Parameters:
    """Values come from the defaults, then the `params` file, then the node's own overrides.

    A bad value must fail the configure transition and not the process, so it is only noted.
    """

    def __init__(
        self, node: Node, role: str, changed: Callable[[Settings], None] = lambda _: None
    ) -> None:
        self._names, self._changed = names_for(role), changed
        self._logger = node.get_logger()
        self.frozen = False
        """While set, only live settings may change."""
        self._faults: dict[str, str] = {}
        self._settings = Settings()
        about = (
            "A parameter file, such as `calibrate` writes. The node's own parameters override it."
        )
        file = node.declare_parameter(
            "params", "", ParameterDescriptor(description=about, read_only=True)
        ).value
        self.switches: dict[str, bool] = {}
        """What the file says of `use_sim_time` and `autostart`, unless that is overridden."""
        try:
            if file:
                self._settings = self._settings.updated(
                    read_parameters(Path(file), node.get_namespace())
                )
                for name, value in read_switches(Path(file), node.get_namespace(), role).items():
                    if not isinstance(value, bool):
                        raise InputError(f"{file}: {name} must be true or false, not {value!r}")
                    if name not in node._parameter_overrides:
                        self.switches[name] = value
        except (InputError, OSError) as error:
            self._faults["params"] = str(error)
        overrides = {name: _plain(x.value) for name, x in node._parameter_overrides.items()}
        for name in sorted(overrides, key=lambda name: name != "airframe"):
            # A shared file may hold other nodes' parameters, so only near misses are refused.
            if name in self._names or (
                name not in Settings.model_fields
                and difflib.get_close_matches(name, self._names, 1, 0.85)
            ):
                try:
                    self._settings = self._settings.overridden({name: overrides[name]})
                except InputError as error:
                    self._faults[name] = str(error)
        for name in self._names:
            value = _plain(getattr(self._settings, name))
            node.declare_parameter(
                name, "" if value == [] else value, _descriptor(name), ignore_override=True
            )
        node.add_pre_set_parameters_callback(self._with_outdated)
        node.add_on_set_parameters_callback(self._check)
        node.add_post_set_parameters_callback(self._apply)

    def settings(self) -> Settings:
        for fault in self._faults.values():
            raise InputError(fault)
        return self._settings

    def _ours(self, parameters: list[Parameter]) -> dict[str, Any]:
        return {x.name: _plain(x.value) for x in parameters if x.name in self._names}

    def _with_outdated(self, parameters: list[Parameter]) -> list[Parameter]:
        """Emptied in the same step, so that `ros2 param get` shows what is in use."""
        outdated = self._settings.outdated_by(self._ours(parameters))
        return [*parameters, *(Parameter(name, value="") for name in outdated)]

    def _check(self, parameters: list[Parameter]) -> SetParametersResult:
        changes = self._ours(parameters)
        try:
            wanted = self._settings.updated(changes)
            for name in changes if self.frozen else ():
                if not tagged(name, "live") and getattr(wanted, name) != getattr(
                    self._settings, name
                ):
                    raise InputError(
                        f"{name} changes only while unconfigured: deactivate, cleanup, set it, "
                        "then configure"
                    )
            if self.frozen:
                self._changed(wanted)
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    def _apply(self, parameters: list[Parameter]) -> None:
        changes = self._ours(parameters)
        if "airframe" in changes:
            for name in self._settings.outdated_by({"airframe": changes["airframe"]}):
                if not changes.get(name):
                    self._logger.warning(f"{name} was for the last airframe, and is now empty")
        self._settings = self._settings.updated(changes)
        self._faults = {name: fault for name, fault in self._faults.items() if name not in changes}

"""A container for the Python nodes, with the services of rclcpp_components' own."""

import gc
import importlib
import itertools
from collections import deque
from typing import Any

from composition_interfaces.srv import ListNodes, LoadNode, UnloadNode
from rclpy.node import Node
from rclpy.parameter import Parameter

from uav_detect.mocap.names import DEFAULT_NAMESPACE
from uav_detect.nodes.base import Stage
from uav_detect.nodes.process import run
from uav_detect.settings import NODES

PACKAGE = "uav_detect_py"
PLUGINS = {f"uav_detect::{role.title()}": role for role in NODES}


class Container(Node):
    def __init__(self, **options: Any) -> None:
        super().__init__("container", namespace=DEFAULT_NAMESPACE, **options)
        self._loaded: dict[int, Stage] = {}
        self._leaving: deque[Stage] = deque()
        self._incomplete = False
        """Whether a required node could not be loaded."""
        self._keys = itertools.count(1)
        self.create_service(LoadNode, "~/_container/load_node", self._load)
        self.create_service(UnloadNode, "~/_container/unload_node", self._unload)
        self.create_service(ListNodes, "~/_container/list_nodes", self._list)

    @property
    def exit_code(self) -> int | None:
        return 1 if self._incomplete or any(x.exit_code for x in self._loaded.values()) else None

    @property
    def lost_results(self) -> bool:
        return any(x.lost_results for x in self._loaded.values())

    def _make(self, request: Any) -> Stage:
        if request.package_name != PACKAGE or request.plugin_name not in PLUGINS:
            raise ValueError(
                f"this container loads only {', '.join(PLUGINS)}, from the package {PACKAGE}"
            )
        role = PLUGINS[request.plugin_name]
        rules = [
            *request.remap_rules,
            f"__node:={request.node_name or role}",
            f"__ns:={request.node_namespace or self.get_namespace()}",
        ]
        arguments = ["--ros-args", *(word for rule in rules for word in ("-r", rule))]
        overrides = list(map(Parameter.from_parameter_msg, request.parameters))
        if (simulated := self.get_parameter("use_sim_time")).value:
            overrides.insert(0, simulated)
        kind = getattr(importlib.import_module(f"uav_detect.nodes.{role}"), role.title())
        # The process's own arguments would give every node the container's name.
        node: Stage = kind(
            context=self.context,
            cli_args=arguments,
            use_global_arguments=False,
            parameter_overrides=overrides,
        )
        if request.log_level:
            node.get_logger().set_level(request.log_level)
        return node

    def _load(self, request: Any, response: Any) -> Any:
        try:
            node = self._make(request)
        except Exception as error:  # A bad request must not take the other nodes down.
            response.error_message = f"cannot load {request.plugin_name}: {error}"
            if any(x.name == "required" and x.value.bool_value for x in request.parameters):
                self.get_logger().error(response.error_message)
                self._incomplete = True
            return response
        self.executor.add_node(node)
        response.success, response.unique_id = True, next(self._keys)
        response.full_node_name = node.get_fully_qualified_name()
        self._loaded[response.unique_id] = node
        return response

    def _unload(self, request: Any, response: Any) -> Any:
        response.success = request.unique_id in self._loaded
        if response.success:
            self._leaving.append(self._loaded.pop(request.unique_id))
            self.executor.remove_node(self._leaving[-1])
            # The executor first runs what it has queued for the node, and any of that would end
            # the process if it met a destroyed one.
            self.executor.create_task(self._destroy_leaver)
        else:
            response.error_message = f"no node has the id {request.unique_id}"
        return response

    def _destroy_leaver(self) -> None:
        self._leaving.popleft().destroy_node()
        gc.collect()  # A node stays in the graph until it is collected.

    def _list(self, request: Any, response: Any) -> Any:
        response.full_node_names = [
            node.get_fully_qualified_name() for node in self._loaded.values()
        ]
        response.unique_ids = list(self._loaded)
        return response

    def destroy_node(self) -> None:
        for node in (*self._leaving, *self._loaded.values()):
            if node.executor:
                node.executor.remove_node(node)
            node.destroy_node()
        super().destroy_node()


def main() -> None:
    run(Container)

"""Putting a judge into a drone model's file."""

from collections.abc import Sequence

import numpy as np
import onnx
from onnx import compose, helper, numpy_helper

from uav_detect.detect import crops
from uav_detect.detect.drone_file import networks_of
from uav_detect.detect.session import Session
from uav_detect.frame import cut
from uav_detect.learn.pictures import Picture

_BENEFIT = "judge_benefit"
"""Added to every verdict."""
_LEAST_KNOWN = 0.05
"""The share of a lab's own drones that the judge may still doubt."""


def as_judge(traced: onnx.ModelProto) -> onnx.ModelProto:
    """From a graph of `input` to `logit`."""
    graph = traced.graph
    graph.initializer.append(numpy_helper.from_array(np.zeros(1, np.float32), "benefit"))
    graph.node.append(helper.make_node("Add", ["logit", "benefit"], ["output"]))
    graph.output[0].name = "output"
    return compose.add_prefix(traced, "judge_")


def with_judge(model: onnx.ModelProto, judge: onnx.ModelProto) -> onnx.ModelProto:
    """In place of any that it had."""
    graphs = [x.graph for x in (networks_of(model) | {"judge": judge}).values()]
    parts = (
        [item for graph in graphs for item in getattr(graph, kind)]
        for kind in ("node", "input", "output", "initializer")
    )
    whole = onnx.ModelProto()
    whole.CopyFrom(model)
    whole.graph.CopyFrom(helper.make_graph(next(parts), model.graph.name, *parts))  # type: ignore[arg-type]
    return whole


def acquaint(judge: onnx.ModelProto, pictures: Sequence[Picture]) -> float:
    """Makes the judge lenient enough to pass the drones in these pictures. Returns by how much."""
    drones = [(x.image, label.box) for x in pictures for label in x.labels if label.drone]
    seen = [
        cut(image, crops.judged_window(box)) for image, box in drones[:: len(drones) // 200 + 1]
    ]
    if not seen:
        return 0.0
    (logits,) = Session(judge, "cpu", 1).run(np.stack(seen))
    lack = max(-float(np.quantile(logits, _LEAST_KNOWN)), 0.0)
    stored = next(x for x in judge.graph.initializer if x.name == _BENEFIT)
    benefit = numpy_helper.to_array(stored) + np.float32(lack)
    stored.CopyFrom(numpy_helper.from_array(benefit, _BENEFIT))
    return lack

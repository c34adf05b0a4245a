"""TF through tf2_ros where it is installed, and through the same topics where it is not."""

from collections.abc import Callable, Sequence

from geometry_msgs.msg import TransformStamped
from rclpy.qos import DurabilityPolicy, QoSProfile
from tf2_msgs.msg import TFMessage

from uav_detect.io.messages import add_transforms
from uav_detect.mocap.rig import Rig
from uav_detect.nodes.base import DEPTH, LATCHED, Stage

try:
    import tf2_ros
except ImportError:
    tf2_ros = None


def broadcaster(node: Stage, static: bool = False) -> Callable[[Sequence[TransformStamped]], None]:
    """Lasts until cleanup."""
    if tf2_ros is None:
        publisher = node.publisher(
            TFMessage, "/tf_static" if static else "/tf", LATCHED if static else DEPTH
        )
        return lambda transforms: publisher.publish(TFMessage(transforms=transforms))
    sender = (tf2_ros.StaticTransformBroadcaster if static else tf2_ros.TransformBroadcaster)(node)
    node.configured.callback(node.destroy_publisher, sender.pub_tf)
    return lambda transforms: sender.sendTransform(list(transforms))


class _Buffer:
    """The part of tf2's buffer that its listener fills. Ours will not interpolate across a gap."""

    def __init__(self, node: Stage, rig: Rig) -> None:
        self._node, self._rig = node, rig

    def add(self, transforms: Sequence[TransformStamped], static: bool) -> None:
        node = self._node
        node.guarded(add_transforms, self._rig, transforms, None if static else node.now_ns())

    def set_transform(self, transform: TransformStamped, authority: str) -> None:
        self.add([transform], False)

    def set_transform_static(self, transform: TransformStamped, authority: str) -> None:
        self.add([transform], True)


def listen(node: Stage, rig: Rig) -> None:
    """Feeds the rig until deactivation."""
    buffer = _Buffer(node, rig)
    if tf2_ros is None:
        kept = QoSProfile(depth=DEPTH, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        node.subscribe(TFMessage, "/tf", lambda x: buffer.add(x.transforms, False))
        node.subscribe(TFMessage, "/tf_static", lambda x: buffer.add(x.transforms, True), kept)
    else:
        node.active.callback(tf2_ros.TransformListener(buffer, node).unregister)

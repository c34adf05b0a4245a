"""On PyPI's ROS 2 these types are our own declarations, which must be upstream's on the wire."""

import json

import pytest
from ament_index_python.packages import get_package_share_path

UPSTREAM = {
    "tf2_msgs/msg/TFMessage": ("e369d0f05a23ae52508854b66f6aa0437f3449d652e8cbf22d5abe85d020f087"),
    "vision_msgs/msg/Detection2DArray": (
        "214274120007f4a683866481336b70310268cfa107aebe9d594a6acf75bda968"
    ),
    "vision_msgs/msg/Detection3DArray": (
        "793f5eab9595ac1c0da07873cc859db42eae51f0ee76056db8562515d830e018"
    ),
    "composition_interfaces/srv/LoadNode": (
        "2e521ef6066fba6d7fc3a3b175d486709f01b4d738d9a59188858546fc8e5acd"
    ),
    "composition_interfaces/srv/UnloadNode": (
        "dce562f83adc735ddcfe9dfb927b89293d4dd0fe2b8fc91e772fb83e970a43b0"
    ),
    "composition_interfaces/srv/ListNodes": (
        "13f30d73a74c844ee4bacf78f3680f08777cad137f10fbd6a648544cc7b59d2a"
    ),
}


@pytest.mark.parametrize("name", UPSTREAM)
def test_the_type_hash_is_upstreams(name):
    package, _, file = name.partition("/")
    hashes = json.loads((get_package_share_path(package) / f"{file}.json").read_text())[
        "type_hashes"
    ]
    assert {x["type_name"]: x["hash_string"] for x in hashes}[name] == f"RIHS01_{UPSTREAM[name]}"

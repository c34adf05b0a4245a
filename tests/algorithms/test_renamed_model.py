import pytest

from samples import AIRFRAME
from uav_detect.geometry.correction import Correction
from uav_detect.pipeline import Ranger
from uav_detect.settings import Settings


@pytest.mark.parametrize(
    ("detector", "applied"),
    [
        ("best@2.onnx@0123456789ab", True),
        ("drone.onnx@ba9876543210", False),
        ("drone.onnx@0123456789ab+kcf", False),
    ],
)
def test_a_correction_follows_the_models_content_and_not_its_name(detector, applied):
    fitted = Settings(
        correction=Correction(0, 1, 9).numbers(), correction_model="drone.onnx@0123456789ab"
    )
    ranger = Ranger(AIRFRAME, fitted)
    assert bool(ranger.correction(detector)) == applied != bool(ranger.unused_correction(detector))

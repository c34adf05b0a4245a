import numpy as np
import pytest
from faster_coco_eval import COCO, COCOeval_faster

from samples import CAMERA
from uav_detect.evaluate.boxes import BoxScores
from uav_detect.evaluate.decision import Weights, marks
from uav_detect.evaluate.errors import Errors
from uav_detect.evaluate.scoring import time_metrics
from uav_detect.records import Box, Observation, Target

LABEL = Box(0, 0, 100, 10)


def seen(left, key=1):
    return Observation(LABEL._replace(left=left), 0.9, key)


def test_the_usual_rules_and_the_papers_on_a_worked_example():
    scores = BoxScores()
    # IoU is 1, 0.61 and 0.59; then comes no box; then a box with no label.
    for frame, boxes in enumerate([[seen(0)], [seen(24)], [seen(26)], []]):
        scores.add(frame, boxes, {1: LABEL})
    scores.add(4, [seen(0)], {})
    found = scores.metrics()
    assert [found[x] for x in ("true_positives", "false_positives", "false_negatives")] == [2, 2, 2]
    assert (found["precision"], found["recall"], found["f_score"]) == (1 / 2, 1 / 2, 1 / 2)
    papers = [found[f"paper_{x}"] for x in ("false_negatives", "recall", "f_score")]
    assert papers == [1, 2 / 3, 4 / 7]


def test_a_loose_label_takes_one_centre():
    scores = BoxScores("centre")
    scores.add(1, [seen(45), seen(-45, 2), seen(55, 3)], {1: LABEL})
    assert (scores.metrics()["true_positives"], scores.metrics()["false_positives"]) == (1, 2)


def test_an_id_switch_counts_once_and_across_a_gap():
    scores = BoxScores()
    for frame, keys in enumerate([[1], [2, 1], [], [2], [2], [1]]):
        scores.add(frame, [seen(0, key) for key in keys], {7: LABEL})
    assert scores.metrics()["id_switches"] == 2


@pytest.mark.parametrize("seed", range(5))
def test_ap_equals_cocos(seed):
    rng, scores, labels, boxes = np.random.default_rng(seed), BoxScores(), [], []
    for frame in range(40):
        true = [Box(*rng.uniform(0, 80, 2), 40, 30) for _ in range(rng.integers(4))]
        found = [
            Observation(Box(*np.add(x, rng.normal(0, 4, 4))), rng.random())
            for x in true * 2 + [Box(40, 40, 40, 30)]
            if rng.random() < 0.6
        ]
        scores.add(frame, found, dict(enumerate(true)))
        entry = {"image_id": frame, "category_id": 1, "iscrowd": 0}
        labels += [entry | {"bbox": list(x), "area": x.area} for x in true]
        boxes += [entry | {"bbox": list(x.box), "score": x.score} for x in found]
    truth = COCO(
        {
            "images": [{"id": frame} for frame in range(40)],
            "categories": [{"id": 1}],
            "annotations": [x | {"id": n} for n, x in enumerate(labels, 1)],
        }
    )
    reference = COCOeval_faster(truth, truth.loadRes(boxes), "bbox")
    reference.run()
    assert scores.metrics()["ap50"] == pytest.approx(reference.stats[1], abs=1e-6)


@pytest.mark.parametrize(
    ("fps", "rms_cm", "mean_ap", "score"),
    [
        (2.72, 16.675, 0.706, 4.65),
        (1.98, 14.315, 0.644, 4.71),
        (1.97, 15.53, 0.976, 5.87),
        (67.30, 17.61, 0.828, 6.31),
        (73.80, 14.37, 0.378, 5.07),
    ],
)
def test_the_thesis_inputs_give_its_table_4_27(fps, rms_cm, mean_ap, score):
    assert marks(fps, rms_cm / 100, mean_ap, Weights()).score == pytest.approx(score, abs=0.006)


def test_marks_stay_within_ten_and_weights_need_not_sum_to_one():
    assert marks(500, 0.9, 0.5, Weights(efficiency=3, accuracy=1, consistency=0)) == (10, 0, 5, 7.5)


def test_times_are_split_by_whether_the_detector_ran():
    times = np.array([(6.0, 1), (1.0, 0), (2.0, 0)])
    assert time_metrics(times) == {"start": 6, "update": 1.5, "mean": 3}


def test_errors_count_predictions_in_the_rms_but_not_as_captures():
    errors, truth = Errors(keep_frames=False), np.array([0.0, 0.0, 3.0])

    def target(offset, measured):
        return Target(
            Observation(Box(0, 0, 1, 1), 1),
            truth + offset,
            np.zeros(3),
            np.eye(6) * 0.01,
            measured,
            True,
        )

    errors.add(1, 0, target((0.3, 0, 0), True), truth, CAMERA)
    errors.add(2, 1, target((-0.1, 0, 0.2), False), truth, CAMERA)
    errors.add(3, 2, None, truth, CAMERA)
    errors.add(4, 3, None, -truth, CAMERA)
    errors.add(5, 4, target((9, 9, 9), True), None, CAMERA)
    found = errors.metrics()
    assert (found["frames"], found["capture_rate"], found["coverage_95"]) == (5, 1 / 3, 0.5)
    assert found["rms"] == pytest.approx(
        {"side": 0.2236, "height": 0, "depth": 0.1414, "mean": 0.1217, "distance": 0.2646}, abs=1e-4
    )
    assert found["bias"] == pytest.approx({"side": 0.1, "height": 0, "depth": 0.1})

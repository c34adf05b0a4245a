"""Exports Object Detection API models with seeded random weights, and records TensorFlow's boxes.

exports_tensorflow.py FOLDER 1|2, for that version's exporter, in an environment of its own with
TensorFlow, the API and tf2onnx.
"""

import subprocess
import sys
import tempfile
from pathlib import Path
from types import ModuleType

import numpy as np
import tensorflow as tf
from google.protobuf import text_format

from exports_cases import HEIGHT, WIDTH, picture, record

FOLDER = Path(sys.argv[1]).resolve()
BATCH = np.ascontiguousarray(picture(FOLDER)[None, :, :, ::-1])

LAYERS = """regularizer { l2_regularizer {} }
    initializer { variance_scaling_initializer { factor: %g mode: FAN_IN } }"""
NMS = """batch_non_max_suppression {
    iou_threshold: 0.6 max_detections_per_class: 50 max_total_detections: 50 }"""
SSD = f"""ssd {{
  num_classes: 2
  image_resizer {{ fixed_shape_resizer {{ height: 300 width: 300 }} }}
  feature_extractor {{
    type: "EXTRACTOR" depth_multiplier: 0.5 override_base_feature_extractor_hyperparams: true
    conv_hyperparams {{ {LAYERS % 2} activation: RELU_6 }} }}
  box_coder {{ faster_rcnn_box_coder {{}} }}
  matcher {{ argmax_matcher {{}} }}
  similarity_calculator {{ iou_similarity {{}} }}
  anchor_generator {{ ssd_anchor_generator {{ aspect_ratios: [1, 2, 0.5] }} }}
  box_predictor {{ convolutional_box_predictor {{ conv_hyperparams {{ {LAYERS % 1} }} }} }}
  loss {{
    classification_loss {{ weighted_sigmoid {{}} }}
    localization_loss {{ weighted_smooth_l1 {{}} }} }}
  post_processing {{ {NMS} score_converter: SIGMOID }} }}"""
FASTER_RCNN = f"""faster_rcnn {{
  num_classes: 2
  image_resizer {{ keep_aspect_ratio_resizer {{ min_dimension: 200 max_dimension: 400 }} }}
  feature_extractor {{ type: "EXTRACTOR" }}
  first_stage_anchor_generator {{
    grid_anchor_generator {{ scales: [0.25, 0.5] aspect_ratios: [1, 2] }} }}
  first_stage_box_predictor_conv_hyperparams {{ {LAYERS % 2} }}
  first_stage_nms_iou_threshold: 0.7 first_stage_max_proposals: 20 second_stage_batch_size: 20
  initial_crop_size: 14 maxpool_kernel_size: 2 maxpool_stride: 2
  second_stage_box_predictor {{
    mask_rcnn_box_predictor {{ fc_hyperparams {{ op: FC {LAYERS % 2} }} }} }}
  second_stage_post_processing {{ {NMS} score_converter: SOFTMAX }} }}"""


def pipeline(extractor: str) -> object:
    from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig

    model = (SSD if extractor.startswith("ssd") else FASTER_RCNN).replace("EXTRACTOR", extractor)
    return text_format.Parse(f"model {{ {model} }}", TrainEvalPipelineConfig())


def convert(name: str, found: dict, *arguments: str) -> None:
    path = FOLDER / f"tensorflow-{name}.onnx"
    command = [sys.executable, "-m", "tf2onnx.convert", "--opset", "13", "--output", path]
    subprocess.run([*command, *arguments], check=True)
    corners = np.asarray(found["detection_boxes"])[0][:, [1, 0, 3, 2]] * ((WIDTH, HEIGHT) * 2)
    record(path, corners, found["detection_scores"][0])


def frozen_graphs(work: Path) -> None:
    v1 = tf.compat.v1
    # The API chooses its networks by this, as it is imported. Only its training needs `contrib`.
    sys.modules["object_detection.matchers.bipartite_matcher"] = ModuleType("unused")
    v1.disable_v2_behavior()
    from object_detection import exporter
    from object_detection.builders import model_builder

    for name in ("ssd_mobilenet_v1", "ssd_inception_v2", "faster_rcnn_inception_v2"):
        with tf.Graph().as_default() as graph, v1.Session() as session:
            v1.set_random_seed(0)
            model = model_builder.build(pipeline(name).model, is_training=False)
            outputs, _ = exporter.build_detection_graph("image_tensor", model, None, "out", None)
            session.run(v1.global_variables_initializer())
            found = session.run(outputs, {"image_tensor:0": BATCH})
            kept = ["detection_boxes", "detection_scores", "detection_classes", "num_detections"]
            frozen = v1.graph_util.convert_variables_to_constants(
                session, graph.as_graph_def(), kept
            )
        (path := work / "frozen.pb").write_bytes(frozen.SerializeToString())
        ends = "--inputs", "image_tensor:0", "--outputs", ",".join(f"{x}:0" for x in kept)
        convert(f"1-{name}", found, "--graphdef", str(path), *ends)


def saved_model(work: Path) -> None:
    from object_detection import exporter_lib_v2
    from object_detection.builders import model_builder

    tf.keras.utils.set_random_seed(0)
    config = pipeline("ssd_mobilenet_v1_keras")
    model = model_builder.build(config.model, is_training=False)
    model.predict(*model.preprocess(tf.cast(BATCH, tf.float32)))
    trained = str(work / "trained")
    tf.train.CheckpointManager(tf.train.Checkpoint(model=model), trained, 1).save()
    exporter_lib_v2.export_inference_graph("image_tensor", config, trained, str(work))
    found = tf.saved_model.load(str(work / "saved_model"))(BATCH)
    convert("2-ssd_mobilenet_v1", found, "--saved-model", str(work / "saved_model"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        {"1": frozen_graphs, "2": saved_model}[sys.argv[2]](Path(folder))

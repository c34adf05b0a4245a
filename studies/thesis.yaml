# The thesis's comparison of detectors. docs/studies.md says how to make the flights and the models.
recordings:
  curtain: flights/curtain_*
  clutter: flights/clutter_*
detectors:
  - ssd-mobilenet-v1/model.onnx
  - ssd-inception-v2/model.onnx
  - faster-rcnn-inception-v2/model.onnx
  - yolo-v2/model.onnx
  - tiny-yolo/model.onnx
  - c-lbp
  - shipped
trackers: none
estimators: [box-average, shape]
settings:
  airframe: ardrone2

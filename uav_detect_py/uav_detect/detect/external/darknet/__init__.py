"""Darknet's .cfg and .weights, built into an ONNX graph."""

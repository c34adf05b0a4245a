"""Estimates against truth: metrics and the report."""

from uav_detect.evaluate.toolkits import unshadow

# Before any module here imports Matplotlib, which looks for its 3D axes at once.
unshadow()

"""Fitting the rig, the clocks and the detector to one flight with motion capture."""

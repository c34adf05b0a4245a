"""Other people's detectors."""

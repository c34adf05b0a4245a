"""Motion capture, the truth that estimates are scored against."""

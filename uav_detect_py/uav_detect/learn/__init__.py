"""Data sets, networks, training and export."""

"""Boxes to metres."""

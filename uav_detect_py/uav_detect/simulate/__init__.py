"""Rendered drones and flights with exact truth."""

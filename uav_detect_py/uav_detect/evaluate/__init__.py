"""Estimates against truth: metrics and the report."""

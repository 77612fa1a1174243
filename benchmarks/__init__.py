"""Measurements of speed and accuracy. docs/benchmarks.md gives their commands and figures."""

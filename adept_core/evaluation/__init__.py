"""Scoring a model on groups of surprise and control clips."""

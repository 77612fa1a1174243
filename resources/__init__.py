"""Weights, demo clips, scenario files and the icon; installed as `adept_resources`."""

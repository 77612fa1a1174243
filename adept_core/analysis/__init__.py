"""The frame-by-frame pipeline, its record, and batch runs."""

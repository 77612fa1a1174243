"""Teaching the program: a footage profile, and trackers that learn from a law."""

"""The experimenter's view of a study: its design, its participants and its results."""

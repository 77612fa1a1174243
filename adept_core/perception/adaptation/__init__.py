"""Fitting the segmenter to a lab's own footage: from clicks, from annotations, or from physical law alone."""

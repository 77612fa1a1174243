"""From a frame to an observation: a segmenter, a derenderer and a cuboid fit."""

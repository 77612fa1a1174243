import numpy as np
import pytest

from adept_core.perception.background import halved
from adept_core.perception.resegmenter import Resegmenter


class Thresholder:
    """Takes whatever differs from the background for an object."""

    def logits(self, rgb, change):
        logits = np.full((5, *change.shape[:2]), -9, np.float32)
        logits[0], logits[1] = 0, np.where(change.max(axis=2) > 2, 9, -9)
        return logits


@pytest.mark.parametrize(("stage", "contrast", "found_at"), [(150, 30, 1), (30, 9, 1), (150, 9, 13)])
def test_a_newcomer_is_found_at_once_unless_it_is_as_faint_as_wandering_light(stage, contrast, found_at):
    empty = np.full((320, 480, 3), stage, np.uint8)
    entered = empty.copy()
    entered[100:130, 200:230] += contrast
    segment = Resegmenter(Thresholder(), halved(empty), None)
    counts = [
        len(segment(rgb, halved(rgb), halved(rgb) - np.float32(stage), 0.039)) for rgb in (empty, *[entered] * 30)
    ]
    assert counts == [0] * found_at + [1] * (31 - found_at)

"""Training examples from a profile's clicks."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from adept_core.errors import InputError
from adept_core.perception.adaptation.click_masks import grown_mask, sam_masks
from adept_core.perception.adaptation.footage import Labelled, moved, read_footage, segments_of
from adept_core.perception.inference import TrainedSegmenter
from adept_core.perception.training.samples import KINDS, UNKNOWN
from adept_core.scene.profile import Click

MAX_CLICKS = 100


def clicked_examples(
    clicks: Sequence[Click], segmenter: TrainedSegmenter, fps: float | None, use_sam: bool
) -> Iterator[Labelled]:
    """One for each clicked frame. What the segmenter finds elsewhere stands, and what else moves teaches nothing."""
    if not 0 < len(clicks) <= MAX_CLICKS:
        raise InputError(f"adapting needs 1 to {MAX_CLICKS} clicks")
    clips: dict[str, dict[int, list[Click]]] = defaultdict(lambda: defaultdict(list))
    for click in clicks:
        clips[click.clip][click.frame].append(click)
    for clip, frames in clips.items():
        footage = read_footage(Path(clip), fps, frames)
        window = np.reshape(footage.window, (2, 2))
        for frame, rgb in footage.frames.items():
            segments, bodies = segments_of(segmenter, rgb, footage.background)
            kinds = [*segments.kinds.argmax(axis=1).tolist(), UNKNOWN]
            bodies[moved(rgb, footage.background) & (bodies == 0)] = len(kinds)
            shares = (np.array([click[2:4] for click in frames[frame]]) - window[0]) / (window[1] - window[0])
            points = [(u, v) for u, v in (shares.clip(0, 0.999) * rgb.shape[1::-1]).astype(int).tolist()]
            masks = sam_masks(rgb, points) if use_sam else [grown_mask(rgb, footage.background, *p) for p in points]
            for click, (u, v), mask in sorted(
                zip(frames[frame], points, masks, strict=True), key=lambda c: -c[2].sum()
            ):
                if click.kind == "stage":
                    bodies[bodies == bodies[v, u]] = 0
                    continue
                sizes, within = (np.bincount(part.ravel(), minlength=256) for part in (bodies, bodies[mask]))
                bodies[(within > sizes / 2)[bodies]] = 0  # the segmenter's own try at this body
                kinds.append(KINDS.index(click.kind))
                bodies[mask] = len(kinds)
            yield Labelled(rgb, bodies, kinds, footage.background)

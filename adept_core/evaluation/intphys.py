"""IntPhys 2019 (Riochet and others): its quadruplets, its two errors, and its submission file."""

import io
import json
import zipfile
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from adept_core.clips.clip import INTPHYS_TEST
from adept_core.clips.manifest import Entry
from adept_core.errors import InputError
from adept_core.evaluation.metrics import ordered_share
from adept_core.files import read_text, write_table, write_whole

_QUADRUPLET = 4


class BlockErrors(NamedTuple):
    block: str
    relative_error: float
    absolute_error: float
    quadruplets: int


def _label(clip: Path) -> str:
    """Empty in the test set."""
    if not (status := clip / "status.json").is_file():
        return ""
    try:
        possible = json.loads(read_text(status)).get("header", {}).get("is_possible")
    except (ValueError, AttributeError) as error:
        raise InputError(f"{status}: not an IntPhys status file ({error})") from error
    return "" if possible is None else "control" if possible else "surprise"


def entries(clips: Mapping[str, Path]) -> list[Entry]:
    """For those clips that lie as the data set's do."""
    return [
        Entry(name, "/".join(path.parts[-4:-1]) * bool(label), label, place[1])
        for name, path in clips.items()
        if (place := INTPHYS_TEST.search(path.as_posix()))
        for label in [_label(path)]
    ]


def block_errors(listed: list[Entry], plausibility: Mapping[str, float]) -> list[BlockErrors]:
    """Over whole quadruplets. As the data set defines it, a tie is no relative error."""
    blocks: dict[str, dict[str, list[Entry]]] = defaultdict(lambda: defaultdict(list))
    for entry in listed:
        if entry.label and entry.clip in plausibility:
            blocks[entry.scenario][entry.group].append(entry)
    errors = []
    for block, groups in sorted(blocks.items()):
        if whole := [group for group in groups.values() if len(group) == _QUADRUPLET]:
            possible, impossible = (
                [[plausibility[entry.clip] for entry in group if entry.label == label] for group in whole]
                for label in ("control", "surprise")
            )
            wrong = np.mean([sum(a) < sum(b) for a, b in zip(possible, impossible, strict=True)])
            absolute = 1 - ordered_share(np.concatenate(possible), np.concatenate(impossible))
            errors.append(BlockErrors(block, float(wrong), absolute, len(whole)))
    return errors


def write_results(
    out: Path, model: str, listed: list[Entry], paths: Mapping[str, Path], scores: Mapping[str, float], halfway: float
) -> list[str]:
    """Returns what to tell the user, if the clips are IntPhys's. A score of `halfway` has plausibility ½."""
    places = {clip: place for clip, path in paths.items() if (place := INTPHYS_TEST.search(path.as_posix()))}
    if not places:
        return []
    plausibility = {clip: 1 / (1 + max(score, 0) / max(halfway, 1e-9)) for clip, score in scores.items()}
    lines = (f"{'/'.join(place.groups())} {plausibility.get(clip, 0.5):.6f}\n" for clip, place in places.items())
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("answer.txt", "".join(sorted(lines)))
    write_whole(out / "submission.zip", content.getvalue())
    if errors := block_errors(listed, plausibility):
        write_table(out / "intphys.csv", ("model", *BlockErrors._fields), ((model, *row) for row in errors))
    unscored = f" {len(places.keys() - scores.keys())} clips with no score are given 0.5." * (
        places.keys() > scores.keys()
    )
    told = ["{}: relative error {:.3f}, absolute error {:.3f} ({} quadruplets)".format(*row) for row in errors]
    return [*told, f"Wrote {out / 'submission.zip'}.{unscored}"]

"""Where an evaluation's clips and scores come from, and matching them to its entries."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePosixPath

from adept_core.clips.clip import find_clips
from adept_core.clips.manifest import MANIFEST, Entry, adept_entries, clip_key, read_manifest
from adept_core.errors import InputError
from adept_core.evaluation import intphys
from adept_core.files import read_text
from adept_core.tables import read_numbers, read_table


def read_scores(path: Path) -> dict[str, float]:
    """A JSON object from clip names to scores, or a CSV table with `clip` and `score`. Blank scores are left out."""
    if path.suffix.lower() == ".json":
        try:
            pairs = json.loads(read_text(path), object_pairs_hook=tuple)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path}: not valid JSON: {error}") from error
        if not isinstance(pairs, tuple):
            raise InputError(f"{path}: must be one JSON object, from clip names to scores")
        rows = [(name.strip(), value, f"{path}, {name}") for name, value in pairs]
    else:
        rows = [
            (row["clip"], row["score"], f"{path}, line {line}") for line, row in read_table(path, ("clip", "score"))
        ]
    scores: dict[str, float] = {}
    for (name, _, place), score in zip(rows, read_numbers([(at, str(value)) for _, value, at in rows]), strict=True):
        if score is not None and scores.setdefault(clip_key(name), score) != score:
            raise InputError(f"{place}: {name} has two different scores")
    return scores


def match[T](entries: Iterable[Entry], known: Mapping[str, T]) -> dict[str, T]:
    """For each entry's clip, the value of that path; failing that, of that bare name if there is no doubt."""
    clips, by_key = ({entry.clip for entry in entries}, {clip_key(name): value for name, value in known.items()})
    offered, wanted = defaultdict[str, set[str]](set), defaultdict[str, set[str]](set)
    for keys, by_name in ((by_key, offered), (map(clip_key, clips), wanted)):
        for key in keys:
            by_name[PurePosixPath(key).name].add(key)
    found = {}
    for clip in clips:
        name = PurePosixPath(clip_key(clip)).name
        if clip in known:
            found[clip] = known[clip]
        elif clip_key(clip) in by_key:
            found[clip] = by_key[clip_key(clip)]
        elif len(offered[name]) == len(wanted[name]) == 1 and name in offered[name] | wanted[name]:
            found[clip] = by_key[next(iter(offered[name]))]
    return found


def folder_entries(
    folder: Path, paths: list[Path], manifest: Path | None = None
) -> tuple[list[Entry], dict[str, Path]]:
    """The entries for a folder whose clips are `paths`, and the path of each clip that is there."""
    manifest = manifest or next((path for path in folder.iterdir() if path.name.casefold() == MANIFEST), None)
    root = folder.absolute()
    inside = {path.relative_to(root).as_posix(): path for path in paths if path.is_relative_to(root)}
    entries = read_manifest(manifest) if manifest else intphys.entries(inside) or adept_entries(inside)
    listed = {entry.clip: root / entry.clip for entry in entries if (root / entry.clip).is_file()}
    return entries, match(entries, inside) | listed


def evaluation_set(folder: Path, manifest: Path | None = None) -> tuple[list[Entry], dict[str, Path]]:
    if not folder.is_dir():
        raise InputError(f"{folder}: not a folder")
    entries, paths = folder_entries(folder, find_clips([folder]), manifest)
    if not entries:
        raise InputError(f"{folder}: has no {MANIFEST}, and no clips named as in the ADEPT data set or IntPhys")
    return entries, paths

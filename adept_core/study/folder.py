"""A study is one movable folder: its design, its manifest, copies of its clips, and its ratings."""

import json
import shutil
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
from pydantic import ValidationError

from adept_core.analysis.request import clip_hash
from adept_core.clips.clip import find_clips, frame_files, name_clips
from adept_core.clips.frames import read_frames
from adept_core.clips.manifest import MANIFEST, Entry, read_manifest, write_manifest
from adept_core.errors import InputError, describe_invalid
from adept_core.evaluation.sources import evaluation_set
from adept_core.files import RESOURCES, write_whole
from adept_core.settings import read_toml
from adept_core.study.assignment import Groups, assign, paired_groups
from adept_core.study.design import MAX_GROUPS, Design
from adept_core.study.store import Store

DESIGN, RATINGS, _CLIPS = "study.toml", "ratings.sqlite", "clips"
_PRACTICE_CLIPS = 2


@dataclass(frozen=True)
class Study:
    folder: Path
    design: Design
    entries: tuple[Entry, ...]  # their clips are relative to the folder

    @classmethod
    def open(cls, folder: Path) -> Study:
        if not (folder / DESIGN).is_file():
            raise InputError(f"{folder}: not a study, since it has no {DESIGN}")
        try:
            design = Design.model_validate(read_toml(folder / DESIGN))
        except ValidationError as error:
            raise InputError(f"{folder / DESIGN}: {describe_invalid(error)}") from error
        study = cls(folder.absolute(), design, tuple(read_manifest(folder / MANIFEST)))
        if not 0 < len(study.groups) <= MAX_GROUPS:
            raise InputError(f"{folder / MANIFEST}: needs 1 to {MAX_GROUPS} groups with a surprise and a control")
        return study

    @property
    def store(self) -> Store:
        return Store(self.folder / RATINGS)

    @property
    def groups(self) -> Groups:
        return paired_groups(self.entries)

    @property
    def clips(self) -> list[str]:
        """Those of the main trials."""
        return list(dict.fromkeys(entry.clip for group in self.groups.values() for entry in group))

    def fingerprint(self) -> dict[str, Any]:
        """All that decides what a participant experiences. This is what freezes."""
        if twice := set(self.design.practice_clips) & set(self.clips):
            raise InputError(f"{min(twice)}: is both a practice clip and a main one, so it would be seen twice")
        hashes = {}
        for clip in (*self.design.practice_clips, *self.clips):
            if not (self.folder / clip).exists():
                raise InputError(f"{self.folder / clip}: this clip of the study is missing")
            hashes[clip] = clip_hash(self.folder / clip)
        entries = sorted(list(entry) for entry in self.entries)
        return {"design": self.design.as_experienced(), "entries": entries, "hashes": hashes}

    def check(self) -> Iterator[float]:
        """Make sure that nothing frozen has changed and that every clip plays. Yields the share that is done."""
        fingerprint, store = self.fingerprint(), self.store
        store.check_frozen(fingerprint)
        playable = set(json.loads(store.get("playable") or "[]"))
        unchecked = [clip for clip, digest in fingerprint["hashes"].items() if digest not in playable]
        for done, clip in enumerate(unchecked, 1):
            for _ in read_frames(self.folder / clip, self.design.fps):
                pass
            yield done / len(unchecked)
        if unchecked:
            store.put("playable", json.dumps(list(fingerprint["hashes"].values())))

    def redesigned(self, design: Design) -> Study:
        """Save a changed design, unless the change is to something frozen."""
        study = Study(self.folder, design, self.entries)
        self.store.check_frozen(study.fingerprint())
        write_whole(self.folder / DESIGN, design.to_toml().encode())
        return study

    def restore(self) -> None:
        """Write the frozen design and manifest back."""
        if not (frozen := self.store.frozen()):
            raise InputError(f"{self.folder}: has had no real participant, so nothing is frozen")
        design = Design.model_validate(self.design.model_dump() | frozen["design"])
        write_whole(self.folder / DESIGN, design.to_toml().encode())
        write_manifest(self.folder / MANIFEST, (Entry(*entry) for entry in frozen["entries"]))


def copy_in(folder: Path, paths: list[Path]) -> Iterator[tuple[Path, str]]:
    """Copy clips into a study. Yields each with its place there."""
    (folder / _CLIPS).mkdir(parents=True, exist_ok=True)
    for clip in name_clips(paths, (path.stem for path in (folder / _CLIPS).iterdir())):
        place = PurePosixPath(_CLIPS, clip.name + ("" if clip.path.is_dir() else clip.path.suffix))
        if clip.path.is_dir():
            (folder / place).mkdir()
            for file in frame_files(clip.path):
                shutil.copyfile(file, folder / place / file.name)
        else:
            shutil.copyfile(clip.path, folder / place)
        yield clip.path, str(place)


def available_groups(source: Path, manifest: Path | None = None) -> tuple[Groups, dict[str, Path], list[str]]:
    """A folder's usable groups, where its clips are, and the clips that it lists but lacks."""
    entries, paths = evaluation_set(source, manifest)
    missing = list(dict.fromkeys(entry.clip for entry in entries if entry.clip not in paths))
    if not (groups := paired_groups(entry for entry in entries if entry.clip in paths)):
        raise InputError(f"{source}: no group has both a surprise and a control clip")
    return groups, paths, missing


def _practice(groups: Groups, paths: Mapping[str, Path], used: Collection[Path]) -> list[Path]:
    """A control and a surprise that the study does not use; failing that, the demo clips."""
    spare = {e.label: paths[e.clip] for group in groups.values() for e in group if paths[e.clip] not in used}
    if len(spare) == _PRACTICE_CLIPS:
        return [spare["control"], spare["surprise"]]
    shown = {clip_hash(path) for path in used}
    return [path for path in find_clips([RESOURCES / "demo"]) if clip_hash(path) not in shown]


def create(
    folder: Path, groups: Groups, paths: Mapping[str, Path], chosen: Collection[str], design: Design
) -> Iterator[float]:
    """Make a study of the chosen groups. Yields the share that is done; if it does not end, nothing is left."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder}: already exists and is not an empty folder; choose another name")
    if not 0 < len(chosen) <= MAX_GROUPS:
        raise InputError(f"a study needs 1 to {MAX_GROUPS} groups, not {len(chosen)}")
    entries = [entry for name in chosen for entry in groups[name]]
    used = list(dict.fromkeys(paths[entry.clip] for entry in entries))
    practice, places = _practice(groups, paths, set(used)), {}
    try:
        for path, places[path] in copy_in(folder, used + practice):
            try:
                for _ in read_frames(path, design.fps):
                    pass
            except InputError as error:
                raise InputError(f"{error}. No study was made") from error
            yield len(places) / len(used + practice)
        write_manifest(folder / MANIFEST, (entry._replace(clip=places[paths[entry.clip]]) for entry in entries))
        design = design.model_copy(update={"practice_clips": tuple(places[path] for path in practice)})
        write_whole(folder / DESIGN, design.to_toml().encode())
        study = Study.open(folder)
        assign(study.groups, {}, np.random.default_rng(0))
        study.store.put("playable", json.dumps(list(study.fingerprint()["hashes"].values())))
    except BaseException:
        shutil.rmtree(folder / _CLIPS, ignore_errors=True)
        for name in (MANIFEST, DESIGN, RATINGS):
            (folder / name).unlink(missing_ok=True)
        raise

"""What counts as a clip, and finding the clips in what a user names."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from adept_core.errors import InputError

VIDEO_SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".ogv", ".ogg", ".gif", ".mpg", ".mpeg", ".wmv", ".mts"}
)
IMAGE_SUFFIXES = frozenset({".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp"})
_CASE_FRAMES = ("imgs", "scene")  # where the ADEPT data set and IntPhys keep a case's frames
INTPHYS_TEST = re.compile(r"(?:^|/)(O\d)/(\w+)/([1-4])$")  # block, quadruplet and clip
_NUMBER = re.compile(r"\d+(?:\.\d+)?")


@dataclass(frozen=True)
class Clip:
    path: Path
    name: str  # unique among the clips found together, whatever the letter case


def _entries(folder: Path) -> list[Path]:
    """In natural order, without hidden files such as macOS's `._frame1.png`."""
    shown = (path for path in folder.iterdir() if not path.name.startswith("."))
    return sorted(shown, key=lambda path: (_NUMBER.sub(lambda n: n[0].zfill(20), path.name.casefold()), path.name))


def _series(folder: Path) -> list[list[Path]]:
    """A folder's numbered images, grouped by the rest of their names, longest series first."""
    entries = _entries(folder)
    thumbnails = {path.stem for path in entries if path.suffix.lower() in VIDEO_SUFFIXES}
    series: dict[str, list[Path]] = defaultdict(list)
    for path in entries:
        if path.suffix.lower() in IMAGE_SUFFIXES and _NUMBER.search(path.stem) and path.stem not in thumbnails:
            series[_NUMBER.sub("#", path.stem.casefold())].append(path)
    return sorted(series.values(), key=len, reverse=True)


def _case_frames(folder: Path) -> Path | None:
    return next((folder / name for name in _CASE_FRAMES if (folder / name).is_dir() and _series(folder / name)), None)


def frame_files(folder: Path) -> list[Path]:
    """The frames of an image folder or a case folder, in order."""
    series = _series(_case_frames(folder) or folder)
    if not series:
        raise InputError(f"{folder}: holds no videos and no numbered images")
    if len(series) > 1 and 2 * len(series[1]) > len(series[0]):
        names = f"{series[0][0].name} and {series[1][0].name}"
        raise InputError(f"{folder}: holds more than one series of images ({names}); give each its own folder")
    numbered: dict[tuple[float, ...], Path] = {}
    for path in series[0]:
        twin = numbered.setdefault(tuple(map(float, _NUMBER.findall(path.stem))), path)
        if twin != path:
            raise InputError(f"{folder}: {twin.name} and {path.name} have the same frame number")
    return [numbered[numbers] for numbers in sorted(numbered)]


def _clips_under(folder: Path, visited: set[Path]) -> Iterator[Path]:
    if folder.resolve() in visited:  # links may form a loop
        return
    visited.add(folder.resolve())
    try:
        if _case_frames(folder):
            yield folder
            return
        entries, series = _entries(folder), _series(folder)
    except OSError:
        yield folder  # reading it will name the cause
        return
    if series and len(series[0]) > 1:
        yield folder
    for path in entries:
        if path.is_dir():
            yield from _clips_under(path, visited)
        elif path.suffix.lower() in VIDEO_SUFFIXES:
            yield path


def find_clips(inputs: Iterable[Path]) -> list[Path]:
    """The clips that files and folders are or hold, each once.

    An input that holds none is kept, so that reading it reports the cause along with the other results.
    """
    paths: dict[Path, Path] = {}
    for given in inputs:
        for path in (list(_clips_under(given, set())) if given.is_dir() else []) or [given]:
            paths.setdefault(path.resolve(), path.resolve() if path.name in ("", "..") else path.absolute())
    return list(paths.values())


def clip_name(path: Path) -> str:
    if place := INTPHYS_TEST.search(path.as_posix()):  # all their folders are named 1 to 4
        return "_".join(place.groups())
    return (path.name if path.is_dir() else path.stem).strip(". ") or "clip"


def name_clips(paths: Iterable[Path], reserved: Iterable[str] = ()) -> list[Clip]:
    """A clip whose name is taken or `reserved` gets a number after it."""
    stems = {path: clip_name(path) for path in paths}
    uses = Counter(stem.casefold() for stem in stems.values())
    clips, taken = [], {name.casefold() for name in reserved}
    for path, stem in stems.items():
        name, copy = stem, 1
        while name.casefold() in taken or (copy > 1 and name.casefold() in uses):
            copy += 1
            name = f"{stem}-{copy}"
        taken.add(name.casefold())
        clips.append(Clip(path, name))
    return clips

"""Which clips are surprises and which their controls: from a manifest, or from the ADEPT data set's names."""

import re
from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from adept_core.clips.clip import VIDEO_SUFFIXES
from adept_core.errors import InputError
from adept_core.files import write_table
from adept_core.tables import read_table

MANIFEST = "clips.csv"
LABELS = ("surprise", "control")
# For each of the paper's scenarios: the data set's case, the index of its surprise, and those of its controls.
ADEPT_SCENARIOS = {
    "create": ("disappear", 2, (0, 3, 4)),
    "vanish": ("disappear_fixed", 1, (0, 3, 4)),
    "short-overturn": ("overturn", 0, (1,)),
    "long-overturn": ("overturn", 3, (2,)),
    "visible-discontinuous": ("discontinuous", 2, (3, 4, 5)),
    "invisible-discontinuous": ("discontinuous", 1, (0, 4, 5)),
    "delay": ("delay", 1, (0,)),
    "block": ("block", 1, (0,)),
}
SHAPE_CLASSES = ("geometric", "real-life", "in-class", "out-class")
_ADEPT_NAME = re.compile(
    r"human_(disappear_fixed|disappear|overturn|discontinuous|delay|block)_(\w+)_\d", re.IGNORECASE
)


class Entry(NamedTuple):
    """One clip's place in one group. A clip with no group is a lone one."""

    clip: str  # a path relative to the manifest
    group: str
    label: str
    scenario: str
    shape_class: str = ""


def clip_key(clip: str) -> str:
    """The same for the ways in which people write one clip: with or without suffix, in any case, with any slash."""
    path = PurePosixPath(clip.replace("\\", "/").casefold())
    return str(path.with_suffix("") if path.suffix in VIDEO_SUFFIXES else path)


def _adept_shape_class(clip: str) -> str:
    if not (match := _ADEPT_NAME.fullmatch(PurePosixPath(clip_key(clip)).name)):
        return ""
    if match[2].isdecimal():
        return "out-class" if int(match[2]) % 5 == 0 else "in-class"
    return "geometric" if match[2] in ("cube", "sphere", "cone", "cylinder") else "real-life"


def adept_entries(names: Iterable[str]) -> list[Entry]:
    """Every clip of every group that some of the names belong to, whether it is among them or not."""
    found = {(m[1], m[2]) for name in names if (m := _ADEPT_NAME.fullmatch(PurePosixPath(clip_key(name)).name))}
    return [
        Entry(
            clip := f"human_{case}_{shape}_{index}",
            f"{scenario}_{shape}",
            LABELS[index != surprise],
            scenario,
            _adept_shape_class(clip),
        )
        for shape in sorted({shape for _, shape in found})
        for scenario, (case, surprise, controls) in ADEPT_SCENARIOS.items()
        if (case, shape) in found
        for index in (surprise, *controls)
    ]


def read_manifest(path: Path) -> list[Entry]:
    entries: dict[tuple[str, str], Entry] = {}
    spellings: dict[str, str] = {}
    for line, row in read_table(path, ("clip", "group", "label")):
        clip, label = row["clip"], row["label"].casefold()
        group = spellings.setdefault(row["group"].casefold(), row["group"])
        if not clip:
            raise InputError(f"{path}, line {line}: names no clip")
        if label not in LABELS and (group or label):
            raise InputError(f"{path}, line {line}: the label is {row['label']!r}, but must be surprise or control")
        shape_class = row.get("shape_class", "").casefold() or _adept_shape_class(clip)
        entry = Entry(clip, group, label, row.get("scenario", "").casefold(), shape_class)
        if entries.setdefault((clip_key(clip), group), entry).label != label:
            raise InputError(f"{path}, line {line}: {clip} is both a surprise and a control in group {group}")
    if not entries:
        raise InputError(f"{path}: lists no clips")
    return list(entries.values())


def write_manifest(path: Path, entries: Iterable[Entry]) -> None:
    write_table(path, Entry._fields, entries)

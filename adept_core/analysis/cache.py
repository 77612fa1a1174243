"""Finished observations and beliefs on disk, by key. Anything here may be deleted at any time."""

import contextlib
import io
import json
import os
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from adept_core.arrays import Records
from adept_core.files import cache_folder, write_whole
from adept_core.scene.belief import Belief, Cause, Story
from adept_core.scene.camera import Camera
from adept_core.scene.observation import Observation

MAX_BYTES = 4 * 2**30
_TRIM_EVERY_BYTES = MAX_BYTES // 64
_unchecked_bytes = _TRIM_EVERY_BYTES  # so that each process looks once


def _path(key: str) -> Path:
    return cache_folder() / "analyses" / f"{key}.npz"


def _trim() -> None:
    """Delete the entries that were used longest ago, down to the limit."""
    entries = sorted(
        ((entry.stat(), entry.path) for entry in os.scandir(_path("").parent)), key=lambda e: -e[0].st_mtime
    )
    total = 0
    for status, path in entries:
        if (total := total + status.st_size) > MAX_BYTES:
            Path(path).unlink(missing_ok=True)


def store_plain(key: str, plain: object, **ragged: Sequence[Records]) -> None:
    """Keep what JSON can hold, and lists of arrays."""
    global _unchecked_bytes
    arrays = {"plain": np.frombuffer(json.dumps(plain).encode(), np.uint8)}
    for name, parts in ragged.items():
        arrays[name] = np.frombuffer(b"".join(part.tobytes() for part in parts), parts[0].dtype if parts else int)
        arrays[f"{name}_ends"] = np.cumsum([part.size for part in parts], dtype=int)
    content = io.BytesIO()
    np.savez(content, allow_pickle=False, **arrays)
    with contextlib.suppress(OSError):  # a full or read-only cache only costs time
        write_whole(_path(key), content.getvalue())
        if (_unchecked_bytes := _unchecked_bytes + content.tell()) > _TRIM_EVERY_BYTES:
            _unchecked_bytes = 0
            _trim()


def _fetch(key: str, *names: str) -> tuple[Any, list[Iterator[Records]]] | None:
    try:
        with _path(key).open("rb") as file, np.load(file) as arrays:
            parts = [iter(np.split(arrays[name], arrays[f"{name}_ends"][:-1])) for name in names]
            plain = json.loads(arrays["plain"].tobytes())
        os.utime(_path(key))
    except OSError, EOFError, KeyError, ValueError, zipfile.BadZipFile, zlib.error:
        return None
    return plain, parts


def fetch_plain(key: str) -> Any:
    found = _fetch(key)
    return found and found[0]


def store_observations(key: str, observations: Sequence[Observation]) -> None:
    store_plain(
        key,
        [
            (o.time_s, o.source_size, o.camera, [label for label, _ in o.outlines], o.window, o.blank)
            for o in observations
        ],
        detections=[o.detections for o in observations],
        occluders=[o.occluders for o in observations],
        rings=[ring for o in observations for _, ring in o.outlines],
    )


def fetch_observations(key: str) -> list[Observation] | None:
    if (found := _fetch(key, "detections", "occluders", "rings")) is None:
        return None
    plain, (detections, occluders, rings) = found
    return [
        Observation(
            time_s,
            (width, height),
            Camera(*camera),
            next(detections),
            next(occluders),
            tuple((label, next(rings).reshape(-1, 2)) for label in labels),
            tuple(window),
            blank,
        )
        for time_s, (width, height), camera, labels, window, blank in plain
    ]


def store_beliefs(key: str, beliefs: Sequence[Belief]) -> None:
    store_plain(
        key,
        [
            (b.camera, b.nll, b.surprise, b.cause, b.stories, b.effective_particles, [kind for kind, _ in b.regions])
            for b in beliefs
        ],
        objects=[b.objects for b in beliefs],
        occluders=[b.occluders for b in beliefs],
        clouds=[b.cloud for b in beliefs],
        rings=[ring for b in beliefs for _, ring in b.regions],
    )


def fetch_beliefs(key: str) -> list[Belief] | None:
    if (found := _fetch(key, "objects", "occluders", "clouds", "rings")) is None:
        return None
    plain, (objects, occluders, clouds, rings) = found
    return [
        Belief(
            Camera(*camera),
            next(objects),
            next(occluders),
            next(clouds),
            nll,
            surprise,
            cause and Cause(*cause),
            tuple(Story(chance, tuple(Cause(*c) for c in causes)) for chance, causes in stories),
            effective,
            tuple((kind, next(rings).reshape(-1, 2)) for kind in kinds),
        )
        for camera, nll, surprise, cause, stories, effective, kinds in plain
    ]

"""Notes on frames. They are kept by the clip's content, so they follow it when it is moved or renamed."""

from pathlib import Path
from typing import Literal

from platformdirs import user_data_path
from pydantic import BaseModel, ValidationError

from adept_core.analysis.request import clip_hash
from adept_core.errors import InputError, describe_invalid
from adept_core.files import read_text, write_whole


class _Stored(BaseModel):
    version: Literal[1] = 1
    clip: str  # where it was last seen, for a person who looks into the file
    notes: dict[int, str]


class Bookmarks:
    def __init__(self, clip: Path) -> None:
        self._clip = clip
        self._path = user_data_path("adept-studio", appauthor=False) / "bookmarks" / f"{clip_hash(clip)}.json"
        self.notes = self._read()  # by frame, in order

    def _read(self) -> dict[int, str]:
        try:
            return _Stored.model_validate_json(read_text(self._path)).notes if self._path.exists() else {}
        except ValidationError as error:
            raise InputError(f"{self._path}: these bookmarks cannot be read ({describe_invalid(error)})") from error

    def set(self, frame: int, note: str | None) -> None:
        """Add or change a bookmark; None removes it. What another window saved meanwhile is kept."""
        changed = self._read() | {frame: note}
        notes = {at: text for at, text in sorted(changed.items()) if text is not None}
        write_whole(
            self._path, _Stored(clip=ascii(str(self._clip))[1:-1], notes=notes).model_dump_json(indent=2).encode()
        )
        self.notes = notes

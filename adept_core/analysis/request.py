"""Everything that an analysis depends on, and the keys that stand for it."""

import hashlib
from dataclasses import dataclass, field
from functools import cache, lru_cache
from importlib.metadata import version
from pathlib import Path

from adept_core.analysis.models import ADEPT, BASELINE_FOLDER, model_identity
from adept_core.clips.clip import frame_files
from adept_core.clips.frames import DEFAULT_FPS
from adept_core.clips.truth import truth_path
from adept_core.errors import InputError
from adept_core.files import RESOURCES
from adept_core.settings import Settings

SHIPPED_WEIGHTS = RESOURCES / "weights"
_Stamp = tuple[Path, int, int, int]


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


@lru_cache(maxsize=4096)
def _hash_files(stamps: tuple[_Stamp, ...]) -> str:
    digests = []
    for path, *_ in stamps:
        with path.open("rb") as file:
            digests.append(hashlib.file_digest(file, "sha256").digest())
    return _digest(digests)


def _content(paths: list[Path]) -> str:
    """A hash of files' contents, which are read again only when a file has been touched."""
    return _hash_files(tuple((p, (s := p.stat()).st_size, s.st_mtime_ns, s.st_ctime_ns) for p in paths))


def clip_hash(clip: Path) -> str:
    return _content(frame_files(clip) if clip.is_dir() else [clip])


@cache
def program_version() -> str:
    """The release, and a hash of the model's code, so that an edited checkout never reuses old results."""
    core = Path(__file__).parents[1]
    parts = ("scene", "clips", "perception", "reasoning", "baselines", "analysis")
    sources = [path for part in parts for path in sorted((core / part).glob("*.py"))]
    return f"{version('adept-studio')}+{_content(sources)[:8]}"


@dataclass(frozen=True)
class Request:
    clip: Path
    settings: Settings = field(default_factory=Settings)
    fps: float | None = None  # of a folder of images
    weights: Path = SHIPPED_WEIGHTS
    true_states: bool = False  # a diagnostic: reason from the annotation of visible bodies, not from pixels
    profile: Path | None = None
    model: str = ADEPT

    @property
    def baseline_weights(self) -> Path:
        return self.weights if (self.weights / BASELINE_FOLDER).is_dir() else SHIPPED_WEIGHTS

    def weights_hash(self) -> str:
        return _content(sorted(self.weights.glob("*.safetensors")) + ([self.profile] if self.profile else []))

    def perception_key(self) -> str:
        """Equal for two requests only if perception must give the same observations."""
        try:
            fps = float(self.fps or DEFAULT_FPS) if self.clip.is_dir() else None
            truth = truth_path(self.clip) if self.true_states else None
            source = _content([truth]) if truth else (self.weights_hash(), self.settings.additions.camera_estimate)
            return _digest(program_version(), clip_hash(self.clip), fps, self.true_states, source)
        except OSError as error:
            raise InputError(f"{error.filename}: {error.strerror}") from error

    def key(self) -> str:
        """Equal for two requests only if the whole analysis must be the same."""
        identity, files = model_identity(self.model, self.clip, self.baseline_weights)
        return _digest(self.perception_key(), identity, _content(files), self.settings.model_dump_json())

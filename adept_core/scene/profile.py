"""What a user has told the model about their footage. It is prior knowledge, and holds for a whole folder."""

from pathlib import Path
from typing import Annotated, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from adept_core.arrays import Records
from adept_core.errors import InputError, describe_invalid
from adept_core.files import write_whole
from adept_core.scene.camera import ADEPT_DISTANCE, ADEPT_PITCH_DEG, Camera, orbit_camera

SUFFIX = ".profile"
PITCHES_DEG, ZOOMS = (3, 80), (0.25, 4)
Share = Annotated[float, Field(ge=0, le=1)]  # of the frame's width or height


class Click(NamedTuple):
    clip: str
    frame: int
    u: Share
    v: Share
    kind: Literal["object", "screen", "stage"]


class Profile(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    version: Literal[1] = 1
    pitch_deg: float | None = Field(default=None, ge=PITCHES_DEG[0], le=PITCHES_DEG[1])  # None: estimate it
    zoom: float = Field(default=1, ge=ZOOMS[0], le=ZOOMS[1])  # the focal length, over the ADEPT data set's
    ignored: tuple[tuple[Share, Share, Share, Share], ...] = ()  # left, top, right and bottom of masked-out regions
    clicks: tuple[Click, ...] = ()  # kept so that adapting can be taken further

    def camera(self, width: int, height: int, estimated_pitch_deg: float = ADEPT_PITCH_DEG) -> Camera:
        return orbit_camera(width, height, self.pitch_deg or estimated_pitch_deg, ADEPT_DISTANCE * self.zoom, self.zoom)


def read_profile(path: Path) -> tuple[Profile, dict[str, Records]]:
    """With the adapted segmenter's weights, if it has any."""
    try:
        with safe_open(path, "np") as file:
            profile = Profile.model_validate_json((file.metadata() or {})["profile"])
            return profile, {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except ValidationError as error:
        raise InputError(f"{path}: {describe_invalid(error)}") from error
    except (OSError, SafetensorError, KeyError) as error:
        raise InputError(f"{path}: {'not a footage profile' if path.exists() else 'no such file'}") from error


def write_profile(path: Path, profile: Profile, weights: dict[str, Records]) -> None:
    write_whole(path, save(weights, {"profile": profile.model_dump_json()}))

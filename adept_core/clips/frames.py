"""Reading a clip as a stream of frames."""

import math
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
lazy import av
lazy from av.video.reformatter import VideoReformatter

from adept_core.arrays import Image
from adept_core.clips.clip import frame_files
from adept_core.errors import InputError

DEFAULT_FPS = 25.0
MIN_FPS, MAX_FPS = 0.1, 10_000.0
MIN_SIDE, MAX_SIDE, MAX_ASPECT = 16, 8192, 8
MAX_FRAMES = 250_000
_SPARE_PIXELS = 1.2  # so that a picture between black bars is still large enough


class Frame(NamedTuple):
    time_s: float  # since the first frame; always later than the frame before
    rgb: Image  # (height, width, 3), upright
    pixel_aspect: float = 1.0  # a pixel's width over its height
    original: tuple[int, int] | None = None  # its width and height in the clip, if it has been shrunk

    @property
    def source_size(self) -> tuple[int, int]:
        return self.original or (self.rgb.shape[1], self.rgb.shape[0])


def _open_video(path: Path) -> av.container.InputContainer:
    if not path.stat().st_size:
        raise InputError(f"{path}: the file is empty")
    # A playlist that poses as a video must not make FFmpeg reach the network.
    container = av.open(str(path.absolute()), "r", options={"protocol_whitelist": "file"})
    if not container.streams.video:
        container.close()
        raise InputError(f"{path}: the file has no video in it")
    return container


def _video_frames(path: Path, enough: int | None) -> Iterator[Frame]:
    with _open_video(path) as container:
        stream = container.streams.video[0]
        step_s = 1 / float(stream.average_rate or stream.guessed_rate or DEFAULT_FPS)
        aspect = float(stream.sample_aspect_ratio or 1)
        start_s, time_s, reformatter = None, -step_s, VideoReformatter()
        for frame in container.decode(stream):
            start_s = frame.time if start_s is None else start_s
            stamped_s = -math.inf if frame.time is None or start_s is None else frame.time - start_s
            time_s = stamped_s if stamped_s > time_s else time_s + step_s
            turns = round(frame.rotation / 90)
            shrink = max(1, int(math.sqrt(frame.width * frame.height / enough / _SPARE_PIXELS))) if enough else 1
            size = frame.width // shrink, frame.height // shrink
            method = "AREA" if shrink > 1 else None
            picture = reformatter.reformat(frame, *size, "rgb24", interpolation=method, threads=1)
            rgb = np.ascontiguousarray(np.rot90(picture.to_ndarray(), turns), np.uint8)
            original = frame.width, frame.height
            yield Frame(time_s, rgb, *((1 / aspect, original[::-1]) if turns % 2 else (aspect, original)))


def read_image(path: Path) -> Image:
    content = np.fromfile(path, np.uint8)  # OpenCV cannot open every path itself
    if (rgb := cv2.imdecode(content, cv2.IMREAD_COLOR_RGB) if content.size else None) is None:
        raise InputError(f"{path}: damaged, or not an image")
    return np.asarray(rgb)


def _image_frames(folder: Path, fps: float) -> Iterator[Frame]:
    return (Frame(index / fps, read_image(path)) for index, path in enumerate(frame_files(folder)))


def promised_frames(path: Path) -> int | None:
    """How many frames a clip claims to have. Good for progress only: headers lie."""
    try:
        if path.is_dir():
            return len(frame_files(path))
        with _open_video(path) as container:
            stream = container.streams.video[0]
            duration_s = (container.duration or 0) / av.time_base
            return stream.frames or round(duration_s * (stream.average_rate or 0)) or None
    except av.FFmpegError, OSError, InputError:
        return None  # reading it will name the cause


def read_frames(path: Path, fps: float | None = None, enough: int | None = None) -> Generator[Frame]:
    """The frames of a video file, an image folder or a case folder. `fps` applies to folders only.

    Videos with many more pixels than `enough` are shrunk as they are converted, which is much faster.
    """
    if fps is not None and not MIN_FPS <= fps <= MAX_FPS:
        raise InputError(f"the frame rate must be from {MIN_FPS:g} to {MAX_FPS:g} frames/s, not {fps:g}")
    too_long = InputError(f"{path}: longer than the limit of {MAX_FRAMES:,} frames")
    if (promised_frames(path) or 0) > MAX_FRAMES:
        raise too_long
    count, size = 0, None
    try:
        for frame in _image_frames(path, fps or DEFAULT_FPS) if path.is_dir() else _video_frames(path, enough):
            width, height = frame.source_size
            size = size or (width, height)
            if size != (width, height):
                raise InputError(f"{path}: frame {count} is {width}×{height}, but the first is {size[0]}×{size[1]}")
            if min(size) < MIN_SIDE or max(size) > min(MAX_SIDE, MAX_ASPECT * min(size)):
                limits = f"sides must be {MIN_SIDE} to {MAX_SIDE} pixels, and within {MAX_ASPECT} times each other"
                raise InputError(f"{path}: frames are {width}×{height}; {limits}")
            if (count := count + 1) > MAX_FRAMES:
                raise too_long
            yield frame
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except av.FFmpegError as error:
        cause = f"damaged after frame {count - 1}" if count else "damaged, or not a video"
        raise InputError(f"{path}: {cause} ({error.strerror})") from error
    if not count:
        raise InputError(f"{path}: no frame of it can be decoded")


def size_for(frame: Frame, pixels: int, multiple: int = 1) -> tuple[int, int]:
    """A frame's width and height with square pixels and about so many of them, each a multiple of a number."""
    aspect = frame.rgb.shape[1] * frame.pixel_aspect / frame.rgb.shape[0]
    width, height = (multiple * round(math.sqrt(pixels * ratio) / multiple) for ratio in (aspect, 1 / aspect))
    return width, height


def resized(frame: Frame, pixels: int, multiple: int = 1) -> Image:
    size = size_for(frame, pixels, multiple)
    if size == frame.rgb.shape[1::-1]:
        return frame.rgb
    smaller = size[0] < frame.rgb.shape[1]
    return np.asarray(cv2.resize(frame.rgb, size, interpolation=cv2.INTER_AREA if smaller else cv2.INTER_CUBIC))

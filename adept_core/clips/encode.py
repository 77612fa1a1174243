"""Writing frames as an MP4 that any player opens."""

import io
from fractions import Fraction
from pathlib import Path

import av

from adept_core.arrays import Image
from adept_core.files import write_whole


class Mp4Encoder:
    """H.264 from RGB frames whose sides are even. Nothing is written until it is saved."""

    def __init__(self, width: int, height: int, fps: float) -> None:
        self._content = io.BytesIO()
        self._container = av.open(self._content, "w", format="mp4")
        options = {"crf": "18", "preset": "veryfast", "threads": "1"}
        stream = self._container.add_stream("libx264", Fraction(fps).limit_denominator(1001), options=options)
        assert isinstance(stream, av.VideoStream)
        stream.codec_context.width, stream.codec_context.height = width, height
        self._stream = stream

    def add(self, rgb: Image) -> None:
        self._container.mux(self._stream.encode(av.VideoFrame.from_ndarray(rgb, format="rgb24")))

    def save(self, path: Path) -> None:
        self._container.mux(self._stream.encode())
        self._container.close()
        write_whole(path, self._content.getvalue())

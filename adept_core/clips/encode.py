"""Writing frames as an MP4 that any player opens."""

import io
from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path

import av

from adept_core.arrays import Image
from adept_core.files import write_whole


def write_mp4(path: Path, frames: Iterable[Image], fps: float) -> None:
    """H.264 from RGB frames whose sides are even."""
    content = io.BytesIO()
    with av.open(content, "w", format="mp4") as container:
        rate = Fraction(fps).limit_denominator(1001)
        stream = container.add_stream("libx264", rate, options={"crf": "18", "preset": "veryfast", "threads": "1"})
        assert isinstance(stream, av.VideoStream)
        for index, rgb in enumerate(frames):
            if not index:
                stream.height, stream.width = rgb.shape[:2]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(rgb, format="rgb24")))
        container.mux(stream.encode())
    write_whole(path, content.getvalue())

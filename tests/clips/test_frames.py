from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from support import write_video

from adept_core.clips.clip import find_clips, name_clips
from adept_core.clips.filmstrip import Filmstrip
from adept_core.clips.frames import Frame, read_frames, resized
from adept_core.errors import InputError


def numbered(index, size=(48, 64)):
    return np.full((*size, 3), 10 + 20 * index, np.uint8)


def numbers(frames):
    return [round((frame.rgb.mean() - 10) / 20) for frame in frames]


def save_image(path, rgb):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(path.suffix.lower(), rgb[..., ::-1])[1].tobytes())


def encode(path, codec, pixels, stamps_ms, pictures, rotation=0):
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, 25)
        context = stream.codec_context
        context.height, context.width = pictures[0].shape[:2]
        context.pix_fmt, context.time_base, stream.time_base = pixels, Fraction(1, 1000), Fraction(1, 1000)
        if rotation:
            stream.set_display_rotation(rotation)
        for stamp, rgb in zip(stamps_ms, pictures, strict=True):
            frame = av.VideoFrame.from_ndarray(rgb, format="rgb24")
            frame.pts, frame.time_base = stamp, Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


@pytest.mark.parametrize(
    ("name", "codec", "pixels"),
    [
        ("é 影.MP4", "libx264", "yuv420p"),
        ("ten-bit.mkv", "libx264", "yuv420p10le"),
        ("grey.mkv", "ffv1", "gray"),
        ("a.webm", "libvpx-vp9", "yuv420p"),
        ("alpha.mov", "png", "rgba"),
    ],
)
def test_a_video_gives_its_exact_frames_and_uneven_timestamps(tmp_path, name, codec, pixels):
    stamps = [500, 540, 600, 620, 900, 940]
    frames = list(read_frames(encode(tmp_path / name, codec, pixels, stamps, [numbered(k) for k in range(6)])))
    assert numbers(frames) == list(range(6))
    assert [frame.time_s for frame in frames] == pytest.approx([0, 0.04, 0.1, 0.12, 0.4, 0.44])


def test_a_rotation_tag_is_applied(tmp_path):
    upright = numbered(0)
    upright[:16] = 250
    lying = np.ascontiguousarray(np.rot90(upright, -1))
    (frame,) = read_frames(encode(tmp_path / "phone.mp4", "libx264", "yuv420p", [0], [lying], rotation=90))
    assert np.abs(frame.rgb.astype(int) - upright).mean() < 5


def test_images_are_sorted_by_number_and_strays_are_ignored(tmp_path):
    folder = tmp_path / "série"
    for index in range(12):
        save_image(folder / f"Frame{index}.{'PNG' if index % 2 else 'png'}", numbered(index))
    save_image(folder / "overview2.png", numbered(0, (20, 20)))
    (folder / "._Frame1.png").write_text("resource fork")
    (folder / "notes.txt").write_text("hello")
    frames = list(read_frames(folder, fps=10))
    assert numbers(frames) == list(range(12))
    assert frames[3].time_s == pytest.approx(0.3)


def test_a_case_folder_is_one_clip_at_25_frames_a_second(tmp_path):
    for index, stamp in enumerate(("000.00", "000.04", "000.08")):
        save_image(tmp_path / "case_7" / "imgs" / f"case_7_{stamp}s.jpg", numbered(index))
        save_image(tmp_path / "case_7" / "masks" / f"{index}.png", numbered(9))
    assert find_clips([tmp_path]) == [tmp_path / "case_7"]
    frames = list(read_frames(tmp_path / "case_7"))
    assert (numbers(frames), frames[2].time_s) == ([0, 1, 2], 0.08)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"rgb_1.png": 0, "rgb_2.png": 0, "mask_1.png": 0, "mask_2.png": 0}, "more than one series"),
        ({"1.png": 0, "01.jpg": 0}, "same frame number"),
        ({"1.png": 0, "2.png": (32, 32)}, "frame 1 is 32×32"),
        ({"1.png": (8, 8), "2.png": (8, 8)}, "sides must be"),
        ({}, "no videos and no numbered images"),
    ],
)
def test_an_ambiguous_folder_is_refused_with_the_cause(tmp_path, files, cause):
    for name, size in files.items():
        save_image(tmp_path / name, numbered(1, size or (48, 64)))
    with pytest.raises(InputError, match=cause):
        list(read_frames(tmp_path))


@pytest.mark.parametrize(("content", "cause"), [(b"", "empty"), (b"not a video" * 99, "damaged"), (None, "No such")])
def test_an_unreadable_file_is_named_with_the_cause(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "bad.mp4").write_bytes(content)
    with pytest.raises(InputError, match=rf"bad\.mp4: .*{cause}"):
        list(read_frames(tmp_path / "bad.mp4"))


def test_clips_of_one_name_get_different_names(tmp_path):
    paths = [write_video(tmp_path / name, [numbered(0)]) for name in ("a/x.mp4", "b/X.mp4", "b/x-2.mp4")]
    clips = name_clips(find_clips([tmp_path, paths[0]]))
    assert [clip.name for clip in clips] == ["x", "x-2", "X-3"]


def test_resizing_makes_pixels_square():
    assert resized(Frame(0, numbered(0, (100, 100)), pixel_aspect=1.5), 480 * 320, 4).shape == (320, 480, 3)


def test_a_filmstrip_gives_any_frame_exactly(tmp_path):
    strip = Filmstrip()
    list(strip.fill(write_video(tmp_path / "a.mp4", [numbered(k) for k in range(12)]), None))
    order = [7, 0, 11, 3]
    assert numbers(Frame(0, strip.picture(k)) for k in order) == order
    strip.close()

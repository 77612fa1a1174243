import pytest
from platformdirs import user_data_path

from adept_core.analysis.bookmarks import Bookmarks
from adept_core.errors import InputError


def test_bookmarks_follow_a_renamed_clip_and_two_windows_keep_each_others(tmp_path):
    (clip := tmp_path / "a.mp4").write_bytes(b"content")
    one, two = Bookmarks(clip), Bookmarks(clip)
    one.set(9, "<b>影</b>")
    two.set(3, "")
    two.set(4, "gone")
    two.set(4, None)
    assert Bookmarks(clip.rename(tmp_path / "b.mp4")).notes == {3: "", 9: "<b>影</b>"}


def test_version_1_opens_and_a_damaged_file_is_not_overwritten(tmp_path):
    (clip := tmp_path / "a.mp4").write_bytes(b"content")
    (marks := Bookmarks(clip)).set(1, "x")
    (stored,) = (user_data_path("adept-studio") / "bookmarks").iterdir()
    stored.write_text('{"version": 1, "clip": "a.mp4", "notes": {"12": "look"}}')
    assert Bookmarks(clip).notes == {12: "look"}
    stored.write_text('{"version": 1, "notes": {"12": "lo')
    with pytest.raises(InputError, match="cannot be read"):
        marks.set(2, "y")
    assert stored.read_text().endswith('"lo')

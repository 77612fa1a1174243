from itertools import islice

import cv2
import numpy as np
import pytest
from support import write_video

from adept_core import InputError, Settings, analyze, stream
from adept_core.analysis import cache, pipeline
from adept_core.analysis.request import Request
from adept_core.clips.frames import read_frames
from adept_core.clips.truth import read_truth
from adept_core.files import cache_folder
from adept_core.settings import Additions


def test_a_vanishing_surprises_when_it_becomes_visible_and_is_explained(surprise, surprise_clip, control_clip):
    control = analyze(control_clip)
    assert surprise.surprising
    assert control.score < 3
    assert surprise.time_s[surprise.peak_frame] == pytest.approx(
        read_truth(surprise_clip).violations[0].time_s, abs=0.7
    )
    assert surprise.main_event.explanation == "the red object was expected behind the screen and is not there"


def test_beliefs_match_the_true_states(surprise, surprise_clip):
    belief = surprise.frames[35].belief
    true = sorted(body.location for body in read_truth(surprise_clip).bodies(35) if not body.is_occluder)
    believed = belief.objects["position"][belief.objects["existence"] > 0.5]
    assert np.array(sorted(believed.tolist())) == pytest.approx(np.array(true), abs=0.15)
    for frame in (10, 200, 215, 236):  # upright, leaning, edge on and flat
        screen = next(body for body in read_truth(surprise_clip).bodies(frame) if body.is_occluder)
        (shape,) = surprise.frames[frame].belief.occluders["cuboid"]
        assert np.cos(2 * (shape[3] - screen.rotation[1])) > np.cos(np.radians(6))


def test_a_hidden_objects_particles_keep_moving(surprise):
    objects = surprise.frames[40].belief.objects
    label = objects["label"][objects["position"][:, 0].argmax()]  # the nearer one, which passes through
    beliefs = [result.belief for result in surprise.frames[60:110]]
    hidden = [b for b in beliefs if b.objects["visible"][b.objects["label"] == label][0] < 0.01]
    places = [np.median(b.cloud["position"][b.cloud["label"] == label, 1].astype(float)) for b in hidden]
    assert len(hidden) > 10
    assert abs(places[-1] - places[0]) > 0.02 * len(hidden)  # about half its speed, as some particles stop


def test_a_clip_cut_short_gives_the_same_trace_so_far(surprise, surprise_clip, tmp_path):
    for index, frame in enumerate(islice(read_frames(surprise_clip), 215)):
        cv2.imwrite(str(tmp_path / f"{index}.png"), frame.rgb[..., ::-1])
    short = analyze(tmp_path)
    assert short.surprise == pytest.approx(surprise.surprise[:215], abs=1e-6)
    assert short.nll == pytest.approx(surprise.nll[:215], abs=1e-6)


def test_the_same_seed_gives_the_same_result_and_another_does_not(short_clip):
    first, second, other = (analyze(short_clip, seed=seed, use_cache=False).nll for seed in (5, 5, 6))
    assert np.array_equal(first, second)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize(("step", "fps", "size"), [(2, 12.5, (480, 320)), (1, 25, (1200, 800)), (1, 25, (300, 200))])
def test_frame_rate_and_size_do_not_change_the_verdict(surprise_clip, control_clip, tmp_path, step, fps, size):
    for clip, expected in ((surprise_clip, True), (control_clip, False)):
        pictures = [cv2.resize(frame.rgb, size, interpolation=cv2.INTER_AREA) for frame in read_frames(clip)]
        assert analyze(write_video(tmp_path / "other.mp4", pictures[::step], fps)).surprising == expected


def test_an_empty_or_noisy_picture_is_analysed(tmp_path):
    noise = np.random.default_rng(0).integers(256, size=(1, 90, 130, 3), dtype=np.uint8).repeat(4, axis=0)
    assert analyze(write_video(tmp_path / "black.mp4", noise * 0)).score == 0
    assert np.isfinite(analyze(write_video(tmp_path / "noise.mp4", noise)).nll).all()


@pytest.mark.parametrize("switch", Additions.model_fields)
def test_each_addition_can_be_turned_off(short_clip, switch):
    analysis = analyze(short_clip, settings=Settings(additions=Additions(**{switch: False})))
    assert np.isfinite(analysis.running_score).all()
    assert (analysis.frames[-1].belief.objects["existence"] > 0.5).sum() == 2


def test_true_states_give_the_same_verdict_and_are_needed(surprise_clip, control_clip, short_clip):
    assert pipeline.complete(Request(surprise_clip, true_states=True)).surprising
    assert not pipeline.complete(Request(control_clip, true_states=True)).surprising
    with pytest.raises(InputError, match="no true states"):
        pipeline.complete(Request(short_clip, true_states=True))


def test_the_cache_returns_what_was_stored(short_clip):
    fresh, again = analyze(short_clip), pipeline.cached(Request(short_clip))
    for a, b in zip(fresh.frames, again.frames, strict=True):
        assert (a.belief.nll, a.belief.stories, a.belief.camera) == (b.belief.nll, b.belief.stories, b.belief.camera)
        assert np.array_equal(a.belief.objects, b.belief.objects)
        assert np.array_equal(a.observation.detections, b.observation.detections)
        assert np.array_equal(a.observation.outlines[-1][1], b.observation.outlines[-1][1])


def test_the_cache_is_never_stale_and_survives_damage(short_clip, surprise_clip, tmp_path):
    clip = tmp_path / "clip.mp4"
    clip.write_bytes(short_clip.read_bytes())
    expected = analyze(clip).nll
    assert pipeline.cached(Request(clip, Settings(seed=1))) is None
    for entry in (cache_folder() / "analyses").iterdir():
        entry.write_bytes(entry.read_bytes()[:-300])
    assert np.array_equal(analyze(clip).nll, expected)
    clip.write_bytes(surprise_clip.read_bytes())
    assert pipeline.cached(Request(clip)) is None


def test_new_settings_rerun_only_the_reasoning(short_clip, monkeypatch):
    analyze(short_clip)
    monkeypatch.setattr(pipeline, "_perceive", None)
    assert len(list(stream(short_clip, particles=64))) == 25


def test_the_cache_drops_its_oldest_entries(monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 25_000)
    monkeypatch.setattr(cache, "_TRIM_EVERY_BYTES", 0)
    for key in "abcde":
        cache.store_plain(key, key * 10_000)
    assert len(list((cache_folder() / "analyses").iterdir())) == 2


def test_too_many_particles_are_refused(short_clip):
    with pytest.raises(InputError, match="particles"):
        analyze(short_clip, particles=10**9)

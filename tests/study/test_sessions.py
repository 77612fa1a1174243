import shutil
import sqlite3
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import make_study, study_clips

from adept_core import InputError
from adept_core.study import store as storage
from adept_core.study.folder import Study
from adept_core.study.intake import merge
from adept_core.study.ratings import load_ratings
from adept_core.study.session import Response, Session
from adept_core.study.simulate import simulate
from benchmarks.study import kill_trial


def rate(session, trials=None, rating=None):
    for _ in range(len(session.remaining) if trials is None else trials):
        trial = session.begin()
        session.record(Response(trial.number if rating is None and trial.target is None else rating or trial.target, 1))
    return session


def excess(ratings):
    counts = Counter()
    for rater in ratings.included:
        for row in rater.rows:
            counts[row.group] += {"surprise": 1, "control": -1, "": 0}[row.label]
    return max(map(abs, counts.values()))


def test_the_default_design_is_the_papers(study):
    cells = Counter((group[0].scenario, group[0].shape_class) for group in study.groups.values())
    assert len(cells) == 32
    assert set(cells.values()) == {2}


@pytest.mark.parametrize(("participants", "drop_out"), [(60, 0), (33, 0.3)])
def test_assignment_is_balanced_within_and_across_participants(study, participants, drop_out):
    simulate(study, participants, drop_out=drop_out)
    ratings = load_ratings(study)
    assert excess(ratings) <= 1
    assert (len(ratings.included) < participants) == bool(drop_out)
    for rater in ratings.included:
        main = [row for row in rater.rows if row.phase == "main"]
        assert len({row.group for row in main}) == len({row.clip for row in rater.rows if row.clip}) - 2 == 64
        assert set(Counter((row.scenario, row.label) for row in main).values()) == {4}


def test_an_odd_design_is_balanced_too(tmp_path):
    study = make_study(tmp_path / "study", study_clips(tmp_path / "clips", scenarios=3, shapes=3))
    for participants in (7, 20):
        simulate(study, participants)
        assert excess(load_ratings(study)) == participants % 2


def test_the_next_participant_makes_up_for_one_who_left(study):
    first = rate(Session(study, "a"))
    rate(Session(study, "b"), 9).leave()
    third = Session(study, "c")
    labels = [{trial.group: trial.label for trial in s.trials if trial.group} for s in (first, third)]
    assert all(labels[0][group] != labels[1][group] for group in study.groups)


def test_order_is_seeded(study, tmp_path):
    copy = Study.open(shutil.copytree(study.folder, tmp_path / "copy"))
    assert [t.clip for t in Session(study, "a").trials] == [t.clip for t in Session(copy, "a").trials]


def test_a_session_resumes_at_the_next_trial_and_locks_the_old_copy_out(study):
    crashed = rate(Session(study, "Ab-1"), 5)
    crashed.begin()
    with pytest.raises(InputError, match="unfinished session"):
        Session(study, " aB-1")
    resumed = Session(study, "ab-1", resume=True)
    assert resumed.remaining[0].number == 7
    assert [trial.number for trial in resumed.trials if trial.interrupted] == [6]
    with pytest.raises(InputError, match="resumed elsewhere"):
        crashed.record(Response(1, 1))
    rate(resumed)
    with pytest.raises(InputError, match="already been used"):
        Session(study, "AB-1", resume=True)


def test_kills_at_random_moments_lose_and_repeat_nothing(study):
    assert kill_trial(study, kills=5) > 0


def test_sessions_at_the_same_time_all_get_stored(study):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda name: rate(Session(study, name)), "abcd"))
    ratings = load_ratings(study)
    assert [len(rater.z) for rater in ratings.included] == [64] * 4
    assert excess(ratings) == 0


def test_a_full_disk_is_named_and_loses_nothing(study, monkeypatch):
    session, connect = rate(Session(study, "a"), 4), sqlite3.connect

    def cramped(*arguments, **options):
        db = connect(*arguments, **options)
        db.execute("PRAGMA max_page_count = 1")  # no more pages than it has
        return db

    with monkeypatch.context() as patch:
        patch.setattr(storage.sqlite3, "connect", cramped)
        with pytest.raises(InputError, match="the disk is full"):
            session.finish({"Comments": "x" * 100_000})
    assert sum(row.rating is not None for row in study.store.read("real")[1]) == 4


def test_the_design_and_clips_freeze_at_the_first_real_participant_only(study):
    Session(study, "a", "pilot")
    simulate(study, 2)
    study = study.redesigned(study.design.model_copy(update={"break_every": 5}))
    Session(study, "a")
    study = study.redesigned(study.design.model_copy(update={"name": "Renamed"}))
    with pytest.raises(InputError, match=r"froze.*break_every"):
        study.redesigned(study.design.model_copy(update={"break_every": 6}))
    design = study.folder / "study.toml"
    design.write_text(design.read_text().replace("far left", "left"))
    with pytest.raises(InputError, match=r"froze.*texts"):
        Session(Study.open(study.folder), "b")
    Study.open(study.folder).restore()
    Session(Study.open(study.folder), "b")
    (study.folder / study.clips[3]).write_bytes(b"other")
    with pytest.raises(InputError, match=study.clips[3]):
        list(study.check())


def test_a_damaged_clip_is_found_before_anyone_starts(study):
    (study.folder / study.clips[5]).write_bytes(b"not a video")
    with pytest.raises(InputError, match="damaged"):
        list(study.check())


def test_an_erased_participant_leaves_no_trace_and_no_merge_brings_them_back(study, tmp_path):
    session = rate(Session(study, "Withdrawn7"))
    session.finish({"Comments": "a private remark"})
    copy = Study.open(shutil.copytree(study.folder, tmp_path / "copy"))
    study.store.erase(session.person.uid)
    assert merge(study, copy) == 0
    content = b"".join(path.read_bytes() for path in study.folder.glob("*.*")).lower()
    assert b"withdrawn7" not in content
    assert b"private remark" not in content


def test_merging_catches_clashing_ids_and_other_designs(study, tmp_path):
    rate(Session(study, "both"), 3)
    copy = Study.open(shutil.copytree(study.folder, tmp_path / "copy"))
    rate(Session(copy, "both", resume=True))
    for laptop in (study, copy):
        rate(Session(laptop, "P1"))
    with pytest.raises(InputError, match="IDs P1"):
        merge(study, copy)
    assert [person.status for person in study.store.people()] == ["running", "finished"]
    assert (merge(study, copy, rename=True), merge(study, copy)) == (2, 0)
    assert sorted(rater.person.participant for rater in load_ratings(study).included) == ["P1", "P1-2", "both"]
    with pytest.raises(InputError, match="not a copy"):
        merge(study, make_study(tmp_path / "other", study_clips(tmp_path / "clips", 1, 1)))


def test_exclusions_have_reasons(study):
    rate(Session(study, "steady"), rating=50)
    rate(Session(study, "gone"), 10).leave()
    study.store.exclude(rate(Session(study, "noisy")).person.uid, "fire alarm")
    assert [rater.excluded for rater in load_ratings(study).raters] == [
        "failed 2 of 2 attention checks; always gave the same rating",
        "did not finish",
        "fire alarm",
    ]

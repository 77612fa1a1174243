import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from adept_core.clips.manifest import Entry, adept_entries, read_manifest
from adept_core.errors import InputError
from adept_core.evaluation.metrics import evaluate, ordered_share
from adept_core.evaluation.sources import match, read_scores
from adept_core.files import write_table
from adept_core.tables import read_table

SCORES = st.lists(st.integers(0, 4), min_size=1, max_size=6)
MANIFEST = "clip,group,label,scenario\na.mp4,g,surprise,s\nb.mp4,g,control,s\n"


@given(SCORES, SCORES)
def test_the_ordered_share_counts_a_tie_as_one_half(surprises, controls):
    pairs = [(s > c) + (s == c) / 2 for s in surprises for c in controls]
    assert ordered_share(surprises, controls) == pytest.approx(np.mean(pairs))


def test_groups_count_equally_and_missing_clips_are_listed():
    entries = adept_entries(["human_disappear_cube_2", "human_delay_0005_1", "human_block_truck_1"])
    scores = {f"human_disappear_cube_{k}": score for k, score in {2: 5, 0: 1, 3: 5, 4: 9}.items()}
    result = evaluate(entries, scores | {"human_delay_0005_1": 2, "human_delay_0005_0": 1, "human_block_truck_1": 3})
    accuracy = {row.subset: row.relative_accuracy for row in result.accuracies}
    assert accuracy == {"all": 0.75, "create": 0.5, "delay": 1, "geometric": 0.5, "out-class": 1}
    assert result.accuracies[0][2:] == (0.5, 1, 4.5 / 8, 2)
    assert [pair.control_clip[-1] for pair in result.wrong_pairs] == ["4", "3"]
    assert ([entry.clip for entry in result.missing], result.unpaired) == (["human_block_truck_0"], ["block_truck"])


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + MANIFEST.replace(",", ";").replace("\n", "\r\n"),
        MANIFEST.replace(",", "\t"),
        "My study,,,\n,,,\n" + MANIFEST + ",,,\n\n",
        "sep=;\n" + MANIFEST.replace(",", ";"),
        "Clip, Group, Label ,Scenario\na.mp4, g, Surprise, S\nb.mp4, G, CONTROL ,s\na.mp4,g,surprise,s",
    ],
)
def test_a_manifest_reads_the_same_as_people_save_it(tmp_path, text):
    (tmp_path / "clips.csv").write_text(text, encoding="utf-8", newline="")
    assert read_manifest(tmp_path / "clips.csv") == [
        Entry("a.mp4", "g", "surprise", "s"),
        Entry("b.mp4", "g", "control", "s"),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (MANIFEST.replace("control", "contrl"), "line 3: the label is 'contrl'"),
        (MANIFEST + "a.mp4,g,control,s", "both a surprise and a control"),
        ("file,kind\na,b", "needs a header row"),
    ],
)
def test_a_bad_manifest_is_refused_with_the_cause(tmp_path, text, message):
    (tmp_path / "clips.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_manifest(tmp_path / "clips.csv")


def test_scores_read_alike_from_json_and_from_csv_with_decimal_commas(tmp_path):
    (tmp_path / "s.json").write_text(json.dumps({"a": 2.5, "b": -1, "c": None}))
    (tmp_path / "s.csv").write_text("Clip;Score\nA.mp4;2,5\nb;-1\nc;\n")
    assert read_scores(tmp_path / "s.json") == read_scores(tmp_path / "s.csv") == {"a": 2.5, "b": -1}


@pytest.mark.parametrize(
    ("text", "message"),
    [("a,high", "not a number"), ("a,1\na,2", "two different"), ("a,2,5", "more cells"), ('a,"1,200"\nb,3.5', "comma")],
)
def test_doubtful_scores_are_refused(tmp_path, text, message):
    (tmp_path / "s.csv").write_text(f"clip,score\n{text}")
    with pytest.raises(InputError, match=message):
        read_scores(tmp_path / "s.csv")


def test_a_bare_name_matches_a_path_only_when_there_is_no_doubt():
    entries = [Entry(clip, "g", "control", "") for clip in ("one\\a.mp4", "one/b.mp4", "two/b.mp4", "two/c.mp4")]
    assert match(entries, {"A": 1, "b": 2, "one/c.mp4": 3}) == {"one\\a.mp4": 1}


def test_text_is_not_written_as_a_formula_and_reads_back_whole(tmp_path):
    write_table(tmp_path / "t.csv", ("clip", "score"), [("=1+1", -2.0)])
    assert (tmp_path / "t.csv").read_text().splitlines()[1] == "'=1+1,-2.0"
    assert read_table(tmp_path / "t.csv", ("clip",))[0][1]["clip"] == "=1+1"

import json
from itertools import product

import numpy as np
import openpyxl
import pytest
from support import table
from typer.testing import CliRunner

from adept_core import InputError
from adept_core.cli.main import app
from adept_core.study.export import export_study
from adept_core.study.intake import Columns, import_measures
from adept_core.study.ratings import load_ratings
from adept_core.study.results import compare, human_results
from adept_core.study.simulate import simulate


@pytest.mark.parametrize("planted", [0.5, 0.7, 0.9])
def test_a_planted_accuracy_is_recovered_within_its_interval(study, planted):
    simulate(study, 60, planted)
    human = human_results(study, load_ratings(study))
    assert human.accuracies[0].low < planted < human.accuracies[0].high < planted + 0.04
    assert human.reliability > 0.7 if planted > 0.5 else human.reliability < 0.4


def test_accuracy_is_the_share_of_ordered_pairs_across_participants(study):
    simulate(study, 7)
    ratings, shares = load_ratings(study), []
    for group in study.groups:
        seen = [
            (row.label, rater.z[row.number]) for rater in ratings.raters for row in rater.rows if row.group == group
        ]
        pairs = product(*([z for kind, z in seen if kind == label] for label in ("surprise", "control")))
        shares.append(np.mean([(a > b) + (a == b) / 2 for a, b in pairs]))
    human = human_results(study, ratings)
    assert human.accuracies[0].relative_accuracy == pytest.approx(np.mean(shares))

    perfect = {entry.clip: float(entry.label == "surprise") for entry in study.entries}
    odd = next(clip.clip for clip in human.clips if clip.label == "control")
    comparison = compare(study, human, "oracle", perfect)
    errors = [1 - row.relative_accuracy for row in human.accuracies if row.subset.startswith("kind")]
    assert comparison.rmse == pytest.approx(np.sqrt(np.mean(np.square(errors))))
    assert comparison.pearson > 0.6
    assert compare(study, human, "flawed", perfect | {odd: 9}).disagreements[0].clip == odd


def test_the_commands_make_a_psych_ds_export_and_a_report(study, tmp_path):
    def adept(*arguments):
        result = CliRunner().invoke(app, ["study", *map(str, arguments)], catch_exceptions=False)
        assert result.exit_code == 0
        return result.output

    adept("new", folder := tmp_path / "<b>mine", "--clips", study.folder, "--groups", 8)
    adept("simulate", folder, "--participants", 6)
    adept("export", folder, "--out", tmp_path / "out")
    (file,) = (tmp_path / "out/data").iterdir()
    rows = table(file)
    assert file.name == "study-bmine_data.csv"
    assert json.loads((tmp_path / "out/dataset_description.json").read_text())["variableMeasured"] == list(rows[0])
    assert [row["trial"] for row in rows] == [*"12345678"] * 6
    assert {row["simulated"] for row in rows} == {"1"}
    assert np.mean([float(row["rating_z"]) for row in rows[:8]]) == pytest.approx(0, abs=1e-5)

    (scores := tmp_path / "mine.json").write_text(json.dumps({row["clip"]: row["clip"].count("s") for row in rows}))
    assert "Simulated raters: 6 included" in adept("results", folder, "--scores", scores, "--out", tmp_path / "report")
    page = (tmp_path / "report/report.html").read_text()
    assert "&lt;b&gt;mine" in page
    assert "data:image/png" in page
    adept("erase", folder, "sim-0002", "--yes")
    assert "sim-0002" not in adept("status", folder)


def ratings_file(study):
    clips = [clip.removeprefix("clips/") for clip in study.clips[:6]]
    return "ID,Video,Looking Time\n" + "".join(
        f"{who},{clip},{3 + k * (1.5 + j)}\n" for j, who in enumerate(("=1+1", "被试")) for k, clip in enumerate(clips)
    )


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace(",", ";").replace(".mp4", "").replace(".", ","),
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: "Infants, wave 2\n\n" + text.upper().replace("\n", "\n,,\n"),
        lambda text: text.replace(",", "\t") + "x\tinstructions.html\t\n",
        lambda text: text.replace(",s", ',"[""video/s').replace(",c", ',"[""video/c').replace(".mp4", '.mp4""]"'),
    ],
)
def test_measures_as_people_save_them_give_the_clean_files_result(study, tmp_path, resave):
    for name, text in (("clean", ratings_file(study)), ("resaved", resave(ratings_file(study)))):
        (tmp_path / "file.csv").write_text(text, encoding="utf-8", newline="")
        assert (
            import_measures(study, [tmp_path / "file.csv"], Columns("video", "looking time", "id"), name).values == 12
        )
    clean, resaved = ([row[1:] for row in study.store.read(name)[1]] for name in ("clean", "resaved"))
    assert clean == resaved
    assert clean[1][9] == 4.5


@pytest.mark.parametrize(
    ("cells", "message"),
    [(("950", '"1,250"'), "line 3.*thousands"), (("1.5", '"2,5"'), "line 3.*comma"), (("1", "long"), "not a number")],
)
def test_doubtful_numbers_are_refused_with_their_place(study, tmp_path, cells, message):
    rows = "".join(f"\n{clip},{cell}" for clip, cell in zip(study.clips, cells, strict=False))
    (tmp_path / "p1.csv").write_text("clip,ms" + rows)
    with pytest.raises(InputError, match=message):
        import_measures(study, [tmp_path / "p1.csv"], Columns("clip", "ms"), "looks")
    assert not study.store.people()


def test_text_stays_text_in_the_exports(study, tmp_path):
    (tmp_path / "file.csv").write_text(ratings_file(study), encoding="utf-8")
    import_measures(study, [tmp_path / "file.csv"], Columns("video", "looking time", "id"), "looks")
    export_study(study, load_ratings(study), tmp_path)
    sheet = openpyxl.load_workbook(tmp_path / "ratings.xlsx")["Trials"]
    assert [(sheet[at].value, sheet[at].data_type) for at in ("A2", "A8", "G3")] == [
        ("=1+1", "s"),
        ("被试", "s"),
        (4.5, "n"),
    ]
    assert table(next((tmp_path / "data").iterdir()))[0]["participant"] == "'=1+1"

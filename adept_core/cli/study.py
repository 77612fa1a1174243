"""`adept study`."""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer
from rich.table import Table

from adept_core.cli import common
from adept_core.cli.common import console
lazy from adept_core.analysis.pipeline import make_request
lazy from adept_core.evaluation.sources import match, read_scores
lazy from adept_core.study import intake, report
lazy from adept_core.study import simulate as simulation
lazy from adept_core.study.assignment import choose_groups
lazy from adept_core.study.design import Design
lazy from adept_core.study.export import export_study
lazy from adept_core.study.folder import DESIGN, Study, available_groups, create
lazy from adept_core.study.ratings import load_ratings
lazy from adept_core.study.results import compare, human_results
lazy from adept_core.tables import figure_text

app = typer.Typer(help="Design and run participant studies, and compare people with models.", no_args_is_help=True)
Folder = Annotated[Path, typer.Argument(metavar="STUDY", help="The study's folder.")]
Participant = Annotated[str, typer.Argument(metavar="ID", help="The participant's pseudonym.")]
Sample = Annotated[str | None, typer.Option(help="real, pilot, simulated, or an imported measure's name.")]


def _open(folder: Path) -> Study:
    return Study.open(folder)


def _work(title: str, shares: Iterator[float]) -> None:
    with common.percent_bar(title) as show:
        for share in shares:
            show(share)


@app.command()
def new(
    folder: Folder,
    clips: Annotated[Path, typer.Option(help="A folder with a clips.csv, or with the ADEPT data set's names.")],
    manifest: Annotated[Path | None, typer.Option(help="A manifest to use in place of the folder's.")] = None,
    groups: Annotated[int, typer.Option(help="The most groups to use.", min=1)] = 64,
    seed: Annotated[int, typer.Option(help="Of the choice of groups, the assignment and order.", min=0, max=10**9)] = 0,
    fps: Annotated[float, typer.Option(help="Frame rate of image folders.", min=0.1, max=240)] = 25,
) -> None:
    """Make a study, with copies of its clips. Then edit its study.toml."""
    usable, paths, missing = available_groups(clips, manifest)
    common.warn("Listed but missing, so left out", missing)
    chosen = choose_groups(usable, groups, seed)
    design = Design(name=folder.absolute().name[:200] or "Study", seed=seed, fps=fps)
    _work("Copying and checking", create(folder, usable, paths, chosen, design))
    console.print(f"Made a study of {len(chosen)} of {len(usable)} groups. Put your own texts in {folder / DESIGN}.")


@app.command()
def run(folder: Folder) -> None:
    """Open the window in which participants are run, or resumed."""
    _open(folder)
    raise typer.Exit(subprocess.call([sys.executable, "-m", "adept_gui.session", str(folder.absolute())]))


@app.command()
def status(folder: Folder) -> None:
    """Check the design and the clips, and list the participants."""
    study = _open(folder)
    _work("Checking the clips", study.check())
    console.print(
        f"{len(study.groups)} groups. The design is {'frozen' if study.store.frozen() else 'open to change'}."
    )
    table = Table("Participant", "Sample", "Status", "Ratings", "Excluded", box=None)
    for sample in study.store.samples():
        for person, rows, _, excluded in load_ratings(study, sample).raters:
            rated = sum(row.phase == "main" and row.rating is not None for row in rows)
            table.add_row(person.participant, sample, person.status, str(rated), excluded)
    console.print(table if table.rows else "No participants yet.")


@app.command()
def simulate(
    folder: Folder,
    participants: Annotated[int, typer.Option(help="How many raters; 0 removes them.", min=0, max=20_000)] = 60,
    accuracy: Annotated[float, typer.Option(help="The relative accuracy to plant.", min=0, max=1)] = 0.85,
    drop_out: Annotated[float, typer.Option(help="The share of raters who leave early.", min=0, max=1)] = 0,
) -> None:
    """Fill the study with simulated raters, in place of any earlier ones. They never mix with real ones."""
    simulation.simulate(_open(folder), participants, accuracy, drop_out)
    console.print(f"The study now has {participants} simulated raters.")


@app.command()
def results(
    folder: Folder,
    out: common.Out,
    model: common.Models = None,
    scores: Annotated[list[Path] | None, typer.Option(help="Another model's scores (JSON or CSV). Repeatable.")] = None,
    sample: Sample = None,
    jobs: common.Jobs = None,
    settings: common.SettingsFile = None,
    profile: common.Profile = None,
) -> None:
    """Write a report of people's accuracy and reliability, and of how models compare."""
    study = _open(folder)
    human = human_results(study, load_ratings(study, sample))
    comparisons = [compare(study, human, file.stem, match(study.entries, read_scores(file))) for file in scores or ()]
    for name, chosen in common.chosen_models(model).items() if model or not scores else ():
        like = make_request(
            folder, model=chosen, settings=common.read_settings(settings), fps=study.design.fps, profile=profile
        )
        clips = [study.folder / clip for clip in study.clips]
        summaries = common.run_batch(clips, like, out / "models" / name, jobs, True)
        found = {clip: row.score for clip, row in zip(study.clips, summaries, strict=True) if row.score is not None}
        comparisons.append(compare(study, human, name, found))
    report.write_report(out, study.design.name, human, comparisons)
    console.print(report.headline(human))
    for comparison in comparisons:
        common.warn(f"Clips that {comparison.model} did not score", comparison.unscored)
        rmse, correlation = figure_text(comparison.rmse, 3), figure_text(comparison.pearson)
        console.print(f"{comparison.model}: RMSE {rmse}, correlation by clip {correlation}")
    console.print(f"Wrote {out / 'report.html'}.")


@app.command()
def export(folder: Folder, out: common.Out, sample: Sample = None) -> None:
    """Write the ratings as a Psych-DS data set, with a workbook for Excel."""
    study = _open(folder)
    export_study(study, ratings := load_ratings(study, sample), out)
    console.print(f"Wrote {len(ratings.raters)} participants of the sample {ratings.sample} to {out}.")


@app.command("import")
def import_(
    folder: Folder,
    files: Annotated[list[Path], typer.Argument(help="CSV tables with a row for each trial.")],
    clip: Annotated[str, typer.Option(help="The column that names the clip.")] = "clip",
    value: Annotated[str, typer.Option(help="The column of the measure; higher is more surprised.")] = "rating",
    participant: Annotated[str, typer.Option(help='The column of IDs; "" to use the files\' names.')] = "participant",
    rt: Annotated[str, typer.Option(help="The column of response times, in milliseconds.")] = "",
    seconds: Annotated[bool, typer.Option("--seconds", help="The response times are in seconds.")] = False,
    name: Annotated[str, typer.Option(help="The sample to add them to.", show_default="the value's column")] = "",
) -> None:
    """Take in measures from elsewhere, such as jsPsych ratings or infants' looking times."""
    columns = intake.Columns(clip, value, participant, rt, seconds)
    console.print(str(intake.import_measures(_open(folder), files, columns, name or value)))


@app.command()
def merge(
    folder: Folder,
    copies: Annotated[list[Path], typer.Argument(help="Copies of the study that ran elsewhere.")],
    rename: Annotated[bool, typer.Option("--rename", help="Add a number to IDs that clash.")] = False,
) -> None:
    """Add the participants of other copies. Merging a copy twice adds nothing."""
    for copy in copies:
        console.print(f"{copy}: added {intake.merge(_open(folder), _open(copy), rename)} participants.")


@app.command()
def exclude(
    folder: Folder,
    participant: Participant,
    reason: Annotated[str, typer.Option(help='Why; "" includes the participant again.')],
    sample: Sample = None,
) -> None:
    """Leave a participant out of the results, keeping their ratings."""
    store = _open(folder).store
    store.exclude(store.person(participant, sample).uid, reason)


@app.command()
def erase(
    folder: Folder,
    participant: Participant,
    sample: Sample = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
) -> None:
    """Erase a participant who has withdrawn, for good."""
    store = _open(folder).store
    person = store.person(participant, sample)
    if yes or typer.confirm(f"Erase {person.participant} and all their ratings for good?", abort=True):
        store.erase(person.uid)
    console.print(f"Erased {person.participant}. Earlier exports and other copies of the study still hold them.")


@app.command()
def restore(folder: Folder) -> None:
    """Undo edits to study.toml and clips.csv that were made after the design froze."""
    _open(folder).restore()

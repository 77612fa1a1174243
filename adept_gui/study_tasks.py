"""What the worker does for a study's window. A task yields lines for the status bar, and things to show."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from adept_core.analysis.overview import Overview, cached_overview
from adept_core.analysis.request import Request
from adept_core.errors import InputError
from adept_core.evaluation.sources import match, read_scores
from adept_core.study import folder, intake
from adept_core.study import simulate as simulation
from adept_core.study.assignment import Groups, choose_groups
from adept_core.study.design import DEFAULT_GROUPS, Design
from adept_core.study.folder import Study
from adept_core.study.ratings import load_ratings
from adept_core.study.results import Comparison, HumanResults, compare, human_results
from adept_core.study.store import Person
from adept_gui.tasks import Task, analyse
lazy from adept_core.analysis.plots import figure_bytes
lazy from adept_core.study import report
lazy from adept_core.study.export import export_study


class Roster(NamedTuple):
    frozen: bool
    samples: list[str]
    sample: str
    people: list[tuple[Person, int, str]]  # with the number of ratings, and any reason for exclusion


class Shown(NamedTuple):
    headline: str
    human: HumanResults
    comparisons: list[Comparison]
    png: bytes


def offer_groups(source: Path) -> Task:
    groups, paths, missing = folder.available_groups(source)
    yield groups, paths, missing, choose_groups(groups, DEFAULT_GROUPS, 0)


def create(place: Path, groups: Groups, paths: dict[str, Path], chosen: list[str]) -> Task:
    yield from folder.create(place, groups, paths, chosen, Design(name=place.name[:200] or "Study"))


def _existing(study: Study, sample: str | None) -> str | None:
    samples = study.store.samples()
    return sample if sample in samples else next(iter(samples), None)


def roster(place: Path, sample: str | None) -> Task:
    study = Study.open(place)
    sample = _existing(study, sample)
    people = [
        (person, sum(row.phase == "main" and row.rating is not None for row in rows), excluded)
        for person, rows, _, excluded in (load_ratings(study, sample).raters if sample else ())
    ]
    yield Roster(bool(study.store.frozen()), study.store.samples(), sample or "", people)


def _score(request: Request, scores: dict[str, float], clip: str) -> Task:
    try:
        known = cached_overview(request)
        for item in [known] if known else analyse(request, watched=False):
            if isinstance(item, Overview):
                scores[clip] = item.score
            yield None
    except InputError:
        return  # it is listed as having no score


def results(
    place: Path, sample: str | None, like: Request, models: list[str], files: list[Path], out: Path | None = None
) -> Task:
    """People's results come at once, and again with the model's when it has scored the clips."""
    study = Study.open(place)
    if not (sample := _existing(study, sample)):
        return
    human, comparisons = human_results(study, load_ratings(study, sample)), list[Comparison]()
    yield Shown(report.headline(human), human, [], b"")
    for model in models:
        scores: dict[str, float] = {}
        for done, (clip, *_) in enumerate(human.clips):
            yield f"Running {model} on the study's clips: {done} of {len(human.clips)}"
            yield from _score(replace(like, clip=place / clip, fps=study.design.fps, model=model), scores, clip)
        comparisons.append(compare(study, human, model, scores))
    for file in files:
        try:
            comparisons.append(compare(study, human, file.stem, match(study.entries, read_scores(file))))
        except InputError as error:
            yield str(error)
            break
    else:
        yield ""
    png = figure_bytes(report.comparison_figure(human, comparisons), "png", 180)
    yield Shown(report.headline(human), human, comparisons, png)
    if out:
        report.write_report(out, study.design.name, human, comparisons)
        yield f"Wrote {out / 'report.html'}"


def export(place: Path, sample: str | None, out: Path) -> Task:
    export_study(study := Study.open(place), load_ratings(study, sample), out)
    yield f"Wrote the ratings to {out}"


def simulate(place: Path, participants: int) -> Task:
    simulation.simulate(Study.open(place), participants)
    yield f"The study now has {participants} simulated raters."


def import_measures(place: Path, files: list[Path], columns: intake.Columns, sample: str) -> Task:
    yield str(intake.import_measures(Study.open(place), files, columns, sample))


def merge(place: Path, copy: Path, rename: bool) -> Task:
    yield f"Added {intake.merge(Study.open(place), Study.open(copy), rename)} participants."


def exclude(place: Path, uid: str, reason: str) -> Task:
    Study.open(place).store.exclude(uid, reason)
    yield ""


def erase(place: Path, uid: str) -> Task:
    Study.open(place).store.erase(uid)
    yield "Erased."

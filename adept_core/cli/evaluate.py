"""`adept evaluate`."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer
from rich.table import Table

from adept_core.cli import common
from adept_core.cli.common import console
from adept_core.errors import InputError
lazy from adept_core.analysis.models import ADEPT
lazy from adept_core.analysis.pipeline import make_request
lazy from adept_core.clips.manifest import adept_entries, read_manifest
lazy from adept_core.evaluation import intphys, metrics, sources
lazy from adept_core.evaluation.metrics import Evaluation
lazy from adept_core.evaluation.report import accuracy_table, write_report
lazy from adept_core.settings import swept


def _report(evaluations: Mapping[str, Evaluation], out: Path) -> None:
    gaps = write_report(out, evaluations)
    missing = dict.fromkeys(entry.clip for evaluation in evaluations.values() for entry in evaluation.missing)
    common.warn(f"Missing clips, listed in {out / 'missing.csv'}", list(missing))
    unpaired = dict.fromkeys(group for evaluation in evaluations.values() for group in evaluation.unpaired)
    common.warn("Groups left out, for lack of a surprise or a control", list(unpaired))
    _, columns, rows = accuracy_table(evaluations)
    if not rows:
        raise InputError("no group has scores for both a surprise and a control")
    table = Table(*columns, box=None)
    for row in rows:
        table.add_row(*(str(cell or "") for cell in row))
    console.print(table)
    for first, other, (subset, difference, low, high, _) in gaps:
        if subset == "all":
            console.print(f"{first} less {other}: {difference:+.3f} ({low:+.3f} to {high:+.3f})")
    wrong = len(next(iter(evaluations.values())).wrong_pairs)
    console.print(f"Wrongly ordered or tied pairs: {wrong}. Wrote {out / 'accuracy.csv'} and report.html.")


def evaluate(
    out: common.Out,
    folder: Annotated[
        Path | None, typer.Argument(help="Clips with a clips.csv, or laid out as the ADEPT data set or IntPhys.")
    ] = None,
    scores: Annotated[
        Path | None, typer.Option(help="Another model's scores (JSON or CSV), in place of FOLDER.")
    ] = None,
    clips: Annotated[
        Path | None, typer.Option(help="A manifest that says which clips are surprises and controls.")
    ] = None,
    model: common.Models = None,
    sweep: Annotated[
        list[str] | None,
        typer.Option(help="Run adept with each value, as in novelty.rare_event_cost=8,16. Repeat it for a grid."),
    ] = None,
    particles: common.Particles = None,
    seed: common.Seed = None,
    jobs: common.Jobs = None,
    scheduler: common.Scheduler = None,
    fps: common.Fps = None,
    settings: common.SettingsFile = None,
    profile: common.Profile = None,
    weights: common.Weights = None,
    true_states: common.TrueStates = False,
    cache: common.Cache = True,
) -> None:
    """Measure how often surprises outscore their controls, as in the paper's Table 1."""
    if scores and not folder:
        given = sources.read_scores(scores)
        if not (entries := read_manifest(clips) if clips else adept_entries(given)):
            raise InputError(f"{scores}: has no scores under the ADEPT data set's names; give a manifest with --clips")
        _report({scores.stem: metrics.evaluate(entries, sources.match(entries, given))}, out)
        return
    if scores or not folder:
        raise InputError("give either a FOLDER of clips or --scores FILE")
    base, runs = common.read_settings(settings).changed(particles=particles, seed=seed), {}
    for title, name in common.chosen_models(model).items():
        like = make_request(
            folder, model=name, settings=base, fps=fps, weights=weights, profile=profile, true_states=true_states
        )
        for remark, variant in swept(base, sweep or [] if name == ADEPT else []).items():
            runs[f"{title}{' on true states' * true_states} {remark}".strip()] = replace(like, settings=variant)
    entries, paths = sources.evaluation_set(folder, clips)
    unique, evaluations, failed = sorted(set(paths.values())), {}, False
    for k, (title, like) in enumerate(runs.items()):
        where = out / "models" / title if k else out
        results = dict(zip(unique, common.run_batch(unique, like, where, scheduler or jobs, cache), strict=True))
        found = {clip: score for clip, path in paths.items() if (score := results[path].score) is not None}
        evaluations[title], failed = metrics.evaluate(entries, found), failed or len(found) < len(paths)
        for line in intphys.write_results(where, title, entries, paths, found, base.score.threshold):
            console.print(line)
    if any(entry.label for entry in entries):
        _report(evaluations, out)
    raise typer.Exit(int(failed))

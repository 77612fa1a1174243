"""`adept evaluate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.table import Column, Table

from adept_core.cli import common
from adept_core.cli.common import console
from adept_core.errors import InputError

if TYPE_CHECKING:
    from adept_core.evaluation.metrics import Evaluation


def _show(evaluation: "Evaluation", out: Path) -> None:
    common.warn(
        f"Missing clips, listed in {out / 'missing.csv'}",
        list(dict.fromkeys(entry.clip for entry in evaluation.missing)),
    )
    common.warn("Groups left out, for lack of a surprise or a control", evaluation.unpaired)
    if not evaluation.accuracies:
        raise InputError("no group has scores for both a surprise and a control")
    numbers = (Column(title, justify="right") for title in ("Accuracy", "95% interval", "AUC", "Groups"))
    table = Table("Subset", *numbers, box=None)
    for subset, accuracy, low, high, auc, groups in evaluation.accuracies:
        table.add_row(subset, f"{accuracy:.3f}", f"{low:.2f}-{high:.2f}", f"{auc:.3f}", str(groups))
    console.print(table)
    console.print(f"Wrongly ordered or tied pairs: {len(evaluation.wrong_pairs)}. Wrote {out / 'accuracy.csv'}.")


def evaluate(
    out: common.Out,
    folder: Annotated[
        Path | None, typer.Argument(help="Clips with a clips.csv, or with the ADEPT data set's names.")
    ] = None,
    scores: Annotated[
        Path | None, typer.Option(help="Another model's scores (JSON or CSV), in place of FOLDER.")
    ] = None,
    clips: Annotated[
        Path | None, typer.Option(help="A manifest that says which clips are surprises and controls.")
    ] = None,
    particles: common.Particles = None,
    seed: common.Seed = None,
    jobs: common.Jobs = None,
    fps: common.Fps = None,
    model: common.Model = common.ModelName.ADEPT,
    settings: common.SettingsFile = None,
    weights: common.Weights = None,
    true_states: common.TrueStates = False,
    cache: common.Cache = True,
) -> None:
    """Measure how often surprises outscore their controls, as in the paper's Table 1."""
    from adept_core.clips.manifest import adept_entries, read_manifest
    from adept_core.evaluation import metrics, report, sources

    failed = False
    if scores and not folder:
        name, given = scores.stem, sources.read_scores(scores)
        entries = read_manifest(clips) if clips else adept_entries(given)
        if not entries:
            raise InputError(f"{scores}: has no scores under the ADEPT data set's names; give a manifest with --clips")
        found = sources.match(entries, given)
    elif folder and not scores:
        name = f"{model} on true states" if true_states else str(model)
        like = common.make_request(folder, particles, seed, fps, settings, weights, true_states)
        entries, paths = sources.evaluation_set(folder, clips)
        unique = sorted(set(paths.values()))
        results = dict(zip(unique, common.run_batch(unique, like, out, jobs, cache), strict=True))
        found = {clip: score for clip, path in paths.items() if (score := results[path].score) is not None}
        failed = len(found) < len(paths)
    else:
        raise InputError("give either a FOLDER of clips or --scores FILE")
    evaluation = metrics.evaluate(entries, found)
    report.write_report(out, name, evaluation)
    _show(evaluation, out)
    raise typer.Exit(int(failed))

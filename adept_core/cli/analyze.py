"""`adept analyze`, `adept export` and `adept settings`."""

from pathlib import Path
from typing import Annotated

import typer

from adept_core.cli import common
from adept_core.cli.common import console
lazy from adept_core.analysis.export import check_target, export_analysis
lazy from adept_core.analysis.pipeline import complete, make_request
lazy from adept_core.clips.clip import find_clips
lazy from adept_core.clips.frames import promised_frames
lazy from adept_core.settings import Settings


def analyze(
    clips: Annotated[list[Path], typer.Argument(help="Videos, folders of numbered images, or folders of either.")],
    out: common.Out,
    particles: common.Particles = None,
    seed: common.Seed = None,
    jobs: common.Jobs = None,
    fps: common.Fps = None,
    scheduler: common.Scheduler = None,
    model: common.Model = "adept",
    settings: common.SettingsFile = None,
    profile: common.Profile = None,
    weights: common.Weights = None,
    true_states: common.TrueStates = False,
    cache: common.Cache = True,
) -> None:
    """Run the model on clips, and write each one's trace, beliefs and events."""
    chosen = common.read_settings(settings).changed(particles=particles, seed=seed)
    like = make_request(
        Path(), model=model, settings=chosen, fps=fps, weights=weights, profile=profile, true_states=true_states
    )
    summaries = common.run_batch(find_clips(clips), like, out, scheduler or jobs, cache)
    failed = sum(bool(summary.error) for summary in summaries)
    console.print(f"Wrote {out / 'summary.csv'}: {len(summaries) - failed} analysed, {failed} failed.")
    raise typer.Exit(int(failed > 0))


def export(
    clip: Annotated[Path, typer.Argument(help="A video, or a folder of numbered images.")],
    out: Annotated[
        Path,
        typer.Option(help="A figure (.png, .svg, .pdf), a film of the three panes (.mp4), or a folder for the tables."),
    ],
    particles: common.Particles = None,
    seed: common.Seed = None,
    fps: common.Fps = None,
    model: common.Model = "adept",
    settings: common.SettingsFile = None,
    profile: common.Profile = None,
    weights: common.Weights = None,
    true_states: common.TrueStates = False,
    cache: common.Cache = True,
) -> None:
    """Make a figure, a film or the tables of one clip's analysis."""
    chosen = common.read_settings(settings).changed(particles=particles, seed=seed)
    request = make_request(
        clip, model=model, settings=chosen, fps=fps, weights=weights, profile=profile, true_states=true_states
    )
    check_target(clip, out)
    with common.progress_bar() as bar:
        task = bar.add_task("Analysing", total=promised_frames(clip))
        analysis = complete(request, cache, lambda _: bar.advance(task))
        task = bar.add_task("Drawing", total=len(analysis.frames))
        for done in export_analysis(analysis, out):
            bar.update(task, completed=done)
    console.print(f"Wrote {out}.")


def print_settings() -> None:
    """Print every parameter of the model with its default, as TOML to edit and pass to --settings."""
    typer.echo(Settings().to_toml(), nl=False)

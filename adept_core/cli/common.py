"""Options and output that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

if TYPE_CHECKING:
    from adept_core.analysis.record import Summary
    from adept_core.analysis.request import Request

_NAMES_SHOWN = 10
# Users' text is never read as markup.
console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
errors = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


class ModelName(StrEnum):
    ADEPT = "adept"


Out = Annotated[Path, typer.Option(help="The folder to write to.", file_okay=False)]
Particles = Annotated[int | None, typer.Option(help="Number of particles.", show_default="1024")]
Seed = Annotated[int | None, typer.Option(help="The same seed gives the same result.", show_default="0")]
Jobs = Annotated[int | None, typer.Option(help="Processes to use.", min=1, show_default="one for each core")]
Fps = Annotated[float | None, typer.Option(help="Frame rate of image folders.", min=0.1, max=10_000, show_default="25")]
Model = Annotated[ModelName, typer.Option(help="The model to run.")]
SettingsFile = Annotated[Path | None, typer.Option("--settings", help="A TOML file; `adept settings` prints one.")]
Weights = Annotated[Path | None, typer.Option(help="A folder that `adept train` made.", exists=True, file_okay=False)]
TrueStates = Annotated[bool, typer.Option("--true-states", help="Diagnostic: reason from annotations, not pixels.")]
Cache = Annotated[bool, typer.Option(help="Reuse finished analyses of the same clip, model and settings.")]


def warn(what: str, names: list[str]) -> None:
    if names:
        more = f", and {len(names) - _NAMES_SHOWN} more" if len(names) > _NAMES_SHOWN else ""
        errors.print(f"{what} ({len(names)}): {', '.join(names[:_NAMES_SHOWN])}{more}", style="yellow")


def progress_bar() -> Progress:
    columns = (TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
    return Progress(
        *columns, console=errors, redirect_stdout=console.is_terminal, transient=True, disable=not errors.is_terminal
    )


def make_request(
    clip: Path,
    particles: int | None,
    seed: int | None,
    fps: float | None,
    file: Path | None,
    weights: Path | None,
    true_states: bool,
) -> "Request":
    from adept_core.analysis.request import SHIPPED_WEIGHTS, Request
    from adept_core.settings import Settings, load_settings

    settings = (load_settings(file) if file else Settings()).changed(particles=particles, seed=seed)
    return Request(clip, settings, fps, weights or SHIPPED_WEIGHTS, true_states)


def run_batch(paths: list[Path], like: "Request", out: Path, jobs: int | None, cache: bool) -> list["Summary"]:
    """Analyse clips with a progress bar, and a line for each as it ends."""
    from adept_core.analysis.batch import analyze_all

    with progress_bar() as bar:
        task = bar.add_task("Analysing", total=len(paths))

        def report(done: float, summary: "Summary | None") -> None:
            bar.update(task, completed=done)
            if summary and summary.error:
                errors.print(f"[{done:g}/{len(paths)}] Error: {summary.error}", style="red")
            elif summary:
                why = (
                    f"; at frame {summary.peak_frame}, {summary.explanation}"
                    if summary.surprising and summary.explanation
                    else ""
                )
                console.print(f"[{done:g}/{len(paths)}] {summary.clip}: score {summary.score:.1f}{why}")

        return analyze_all(paths, like, out, jobs, cache, report)

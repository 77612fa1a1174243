"""Options and output that several commands share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

lazy from adept_core.analysis.batch import analyze_all
lazy from adept_core.analysis.models import ADEPT, BASELINES, check_model, model_title
lazy from adept_core.analysis.record import Summary
lazy from adept_core.analysis.request import Request
lazy from adept_core.settings import Settings, load_settings

_NAMES_SHOWN = 10
# Users' text is never read as markup.
console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
errors = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)

_MODELS = "adept, encoder-decoder, gan, lstm, a plug-in's name, a CSV file of traces, or a .tracker"
Out = Annotated[Path, typer.Option(help="The folder to write to.", file_okay=False)]
Particles = Annotated[int | None, typer.Option(help="Number of particles.", show_default="1024")]
Seed = Annotated[int | None, typer.Option(help="The same seed gives the same result.", show_default="0")]
Jobs = Annotated[int | None, typer.Option(help="Processes to use.", min=1, show_default="one for each core")]
Scheduler = Annotated[str | None, typer.Option(help="The address of a Dask scheduler to run on, in place of --jobs.")]
Fps = Annotated[float | None, typer.Option(help="Frame rate of image folders.", min=0.1, max=10_000, show_default="25")]
Model = Annotated[str, typer.Option(help=f"{_MODELS}.")]
Models = Annotated[
    list[str] | None, typer.Option("--model", help=f"{_MODELS}; or all. Repeatable.", show_default="adept")
]
SettingsFile = Annotated[Path | None, typer.Option("--settings", help="A TOML file; `adept settings` prints one.")]
Profile = Annotated[Path | None, typer.Option(help="A footage profile, from the window or from `adept learn adapt`.")]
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


@contextmanager
def percent_bar(title: str) -> Iterator[Callable[[float], None]]:
    """Gives a function that shows the share that is done."""
    with progress_bar() as bar:
        task = bar.add_task(title, total=100)
        yield lambda share: bar.update(task, completed=round(100 * share))


def read_settings(file: Path | None) -> Settings:
    return load_settings(file) if file else Settings()


def chosen_models(names: list[str] | None) -> dict[str, str]:
    """Each with a title of its own, which also names its folder."""
    models = (model for name in names or [ADEPT] for model in ((ADEPT, *BASELINES) if name == "all" else (name,)))
    titled: dict[str, str] = {}
    for model in dict.fromkeys(map(check_model, models)):
        titled[model_title(model) + f"-{len(titled) + 1}" * (model_title(model) in titled)] = model
    return titled


def run_batch(paths: list[Path], like: Request, out: Path, jobs: int | str | None, cache: bool) -> list[Summary]:
    """Analyse clips with a progress bar, and a line for each as it ends."""
    with progress_bar() as bar:
        task = bar.add_task("Analysing", total=len(paths))

        def report(done: float, summary: Summary | None) -> None:
            bar.update(task, completed=done)
            if summary and summary.error:
                errors.print(f"[{done:g}/{len(paths)}] Error: {summary.error}", style="red")
            elif summary:
                why = f"; at frame {summary.peak_frame}, {summary.explanation}" * bool(
                    summary.surprising and summary.explanation
                )
                console.print(f"[{done:g}/{len(paths)}] {summary.clip}: score {summary.score:.1f}{why}")

        return analyze_all(paths, like, out, jobs, cache, report)

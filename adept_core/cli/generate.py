"""`adept stimuli` and `adept train`: the commands that need the simulator."""

from pathlib import Path
from typing import Annotated, Any

import typer
from rich.progress import TaskID

from adept_core.cli import common
from adept_core.cli.common import console
from adept_core.files import write_whole
from adept_core.stimuli import require_simulator
lazy from adept_core.analysis.models import BASELINE_FOLDER
lazy from adept_core.analysis.request import SHIPPED_WEIGHTS
lazy from adept_core.baselines import train as rivals
lazy from adept_core.perception.adaptation import annotated
lazy from adept_core.perception.training import train as training
lazy from adept_core.perception.training import train_magnifier
lazy from adept_core.stimuli.scenario import scenario_files
lazy from adept_core.stimuli.sets import make_stimuli, plan
lazy from adept_core.stimuli.shapes import unseen_shapes

_TENTHS = 10
_DEFAULT_STEPS = "26000 for the segmenter, or 2000 to tune it; 6000 for a baseline; 16000 for the magnifier"
_TUNING_FRAMES, _TUNING_STEPS = 4000, 2000


def stimuli(
    out: common.Out,
    scenario: Annotated[
        list[str] | None,
        typer.Option(
            help="A scenario file or folder, or a built-in name; `further` and `intphys` are sets too. Repeatable.",
            show_default="paper",
        ),
    ] = None,
    shapes: Annotated[
        int | None,
        typer.Option(
            help="How many built-in test shapes to use.", min=0, max=1000, show_default="4, or 0 with --shape"
        ),
    ] = None,
    shape: Annotated[
        list[str] | None, typer.Option(help="A shape's name, or a mesh file with z up. Repeatable.")
    ] = None,
    seeds: Annotated[
        int, typer.Option(help="How many random layouts of each scenario and shape.", min=1, max=1000)
    ] = 1,
    seed: Annotated[int, typer.Option(help="The first of those seeds.", min=0)] = 0,
    vary: Annotated[bool, typer.Option(help="Vary the camera's pitch and distance, the light and the stage.")] = False,
    scale: Annotated[int, typer.Option(help="Render at this multiple of 480×320.", min=1, max=4)] = 1,
    jobs: common.Jobs = None,
    scheduler: common.Scheduler = None,
) -> None:
    """Make surprise and control clips, with their true states and a manifest."""
    require_simulator()
    names = [*unseen_shapes(4 * (not shape) if shapes is None else shapes, seed), *(shape or [])]
    draws = plan(
        scenario_files(scenario or ["paper"]), list(dict.fromkeys(names)), range(seed, seed + seeds), vary, scale
    )
    with common.progress_bar() as bar:
        task, done = bar.add_task("Filming", total=len(draws)), 0
        for done, draw in enumerate(make_stimuli(draws, out, scheduler or jobs), 1):
            bar.advance(task)
            console.print(f"[{done}/{len(draws)}] {draw.name}")
    console.print(f"Wrote {sum(len(draw.videos()) for draw in draws)} clips and {out / 'clips.csv'}.")


def _size(about: str, default: str) -> Any:
    return typer.Option(help=about, min=1, max=1_000_000, show_default=default)


def train(
    out: common.Out,
    baselines: Annotated[bool, typer.Option("--baselines", help="Train the three baselines, not perception.")] = False,
    magnifier: Annotated[bool, typer.Option("--magnifier", help="Train the network for close-ups alone.")] = False,
    fine_tune: Annotated[
        Path | None, typer.Option(help="Tune the segmenter on this folder's annotated clips.", exists=True)
    ] = None,
    weights: common.Weights = None,
    frames: Annotated[int | None, _size("Training frames.", "16000; 4000 to tune; 12000 for the magnifier")] = None,
    steps: Annotated[int | None, _size("Of each network.", _DEFAULT_STEPS)] = None,
    derenderer_steps: Annotated[int | None, _size("Of the derenderer.", "12000")] = None,
    batch: Annotated[int | None, typer.Option(help="Frames in a step.", min=1, max=512, show_default="8")] = None,
    scenes: Annotated[int | None, _size("Scenes for the baselines.", "2500")] = None,
    validation: Annotated[int | None, _size("Further frames, or scenes, to measure on.", "500, or 100")] = None,
    seed: Annotated[int, typer.Option(help="Of the scenes and the training.", min=0)] = 0,
) -> None:
    """Train perception or the baselines on generated scenes, or tune perception. Run it again to resume."""

    def given(**sizes: int | None) -> dict[str, int]:
        return {name: size for name, size in sizes.items() if size}

    tasks: dict[str, TaskID] = {}
    with common.progress_bar() as bar:

        def report(stage: str, done: int, total: int, remark: str) -> None:
            if stage not in tasks:
                tasks[stage] = bar.add_task(stage)
            bar.update(tasks[stage], completed=done, total=total)
            if done * _TENTHS // total > (done - 1) * _TENTHS // total:
                console.print(f"{stage}: {done}/{total} {remark}")

        if fine_tune:
            sizes = frames or _TUNING_FRAMES, steps or _TUNING_STEPS
            figures = annotated.fine_tune(fine_tune, weights or SHIPPED_WEIGHTS, out, *sizes, seed, report)
        elif baselines:
            require_simulator()
            rival_plan = rivals.Plan(seed=seed, **given(scenes=scenes, steps=steps, validation_scenes=validation))
            figures = rivals.train(out / BASELINE_FOLDER, rival_plan, report)
        elif magnifier:
            require_simulator()
            amounts = given(frames=frames, steps=steps, batch=batch, validation_frames=validation)
            figures = train_magnifier.train(out, train_magnifier.Plan(seed=seed, **amounts), report)
        else:
            require_simulator()
            amounts = given(frames=frames, segmenter_steps=steps, derenderer_steps=derenderer_steps)
            amounts |= given(batch=batch, validation_frames=validation)
            figures = training.train(out, training.Plan(seed=seed, **amounts), report)
    for file in (weights or SHIPPED_WEIGHTS).glob("*.safetensors"):  # so that the folder is complete
        if not (out / file.name).exists():
            write_whole(out / file.name, file.read_bytes())
    for name, value in figures.items():
        console.print(f"{name}: {value}")
    console.print(f"Wrote the weights. Use them with --weights {out}")

"""`adept stimuli` and `adept train`: the commands that need the simulator."""

from typing import Annotated

import typer
from rich.progress import TaskID

from adept_core.cli import common
from adept_core.cli.common import console
from adept_core.stimuli import require_simulator

_TENTHS = 10


def stimuli(
    out: common.Out,
    scenario: Annotated[
        list[str] | None,
        typer.Option(
            help="A scenario file or folder, or a built-in name; `further` is those beyond the paper's. Repeatable.",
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
) -> None:
    """Make surprise and control clips, with their true states and a manifest."""
    require_simulator()
    from adept_core.stimuli.scenario import scenario_files
    from adept_core.stimuli.sets import make_stimuli, plan
    from adept_core.stimuli.shapes import unseen_shapes

    names = [*unseen_shapes(4 * (not shape) if shapes is None else shapes, seed), *(shape or [])]
    draws = plan(
        scenario_files(scenario or ["paper"]), list(dict.fromkeys(names)), range(seed, seed + seeds), vary, scale
    )
    with common.progress_bar() as bar:
        task, done = bar.add_task("Filming", total=len(draws)), 0
        for done, draw in enumerate(make_stimuli(draws, out, jobs), 1):
            bar.advance(task)
            console.print(f"[{done}/{len(draws)}] {draw.name}")
    console.print(f"Wrote {sum(len(draw.videos()) for draw in draws)} clips and {out / 'clips.csv'}.")


def train(
    out: common.Out,
    frames: Annotated[
        int | None, typer.Option(help="Training frames to generate.", min=1, max=1_000_000, show_default="24000")
    ] = None,
    segmenter_steps: Annotated[
        int | None, typer.Option(help="Batches of 8 crops.", min=1, show_default="30000")
    ] = None,
    derenderer_steps: Annotated[
        int | None, typer.Option(help="Batches of 96 segments.", min=1, show_default="20000")
    ] = None,
    validation_frames: Annotated[
        int | None, typer.Option(help="Further frames to measure on.", min=1, show_default="500")
    ] = None,
    seed: Annotated[int, typer.Option(help="Of the scenes and the training.", min=0)] = 0,
) -> None:
    """Train the segmenter and the derenderer on generated scenes. Run it again to resume."""
    require_simulator()
    from adept_core.perception.training import train as training

    sizes = {
        "frames": frames,
        "segmenter_steps": segmenter_steps,
        "derenderer_steps": derenderer_steps,
        "validation_frames": validation_frames,
    }
    plan = training.Plan(seed=seed, **{name: size for name, size in sizes.items() if size})
    tasks: dict[str, TaskID] = {}
    with common.progress_bar() as bar:

        def report(stage: str, done: int, total: int, remark: str) -> None:
            if stage not in tasks:
                tasks[stage] = bar.add_task(stage, total=total, completed=done)
            bar.update(tasks[stage], completed=done)
            if done * _TENTHS // total > (done - 1) * _TENTHS // total:
                console.print(f"{stage}: {done}/{total} {remark}")

        figures = training.train(out, plan, report)
    for name, value in figures.items():
        console.print(f"{name}: {value}")
    console.print(f"Wrote the weights. Use them with --weights {out}")

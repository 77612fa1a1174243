"""`adept learn`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from adept_core.cli import common
from adept_core.cli.common import console
lazy from adept_core.analysis.request import SHIPPED_WEIGHTS
lazy from adept_core.clips.clip import find_clips
lazy from adept_core.constraints.learning import IMPLICATION, Lesson, apply_saved, teach
lazy from adept_core.perception.adaptation.adapt import Adapted, adapt_to_laws
lazy from adept_core.scene.profile import Profile, read_profile, write_profile

app = typer.Typer(help="Learn to see from a law, with no labels.", no_args_is_help=True)
Clips = Annotated[list[Path], typer.Argument(help="Videos, folders of numbered images, or folders of either.")]
Tests = Annotated[list[Path] | None, typer.Option("--test", help="An input to apply the result to. Repeatable.")]
Seed = Annotated[int, typer.Option(help="The same seed gives the same result.", min=0, max=10**9)]


class Teacher(StrEnum):
    EQUATION = "equation"
    ADVERSARIAL = "adversarial"


def _teach(lesson: Lesson) -> None:
    lesson.out.mkdir(parents=True, exist_ok=True)
    with common.percent_bar("Training") as show:
        for item in teach(lesson):
            if isinstance(item, str):
                console.print(f"{item} Wrote {lesson.out / 'track.csv'}.")
            else:
                show(item[0].share)


@app.command("free-fall")
def free_fall(inputs: Clips, out: common.Out, test: Tests = None, fps: common.Fps = None, seed: Seed = 0) -> None:
    """Learn a thrown object's height from its following a parabola."""
    _teach(Lesson("free-fall", tuple(inputs), out, tuple(test or ()), fps, seed))


@app.command()
def pendulum(
    inputs: Clips,
    out: common.Out,
    test: Tests = None,
    fps: common.Fps = None,
    seed: Seed = 0,
    teacher: Annotated[Teacher, typer.Option(help="The oscillator's equation, or a critic.")] = Teacher.EQUATION,
    samples: Annotated[Path | None, typer.Option(help="A CSV of trajectories for the critic; it implies one.")] = None,
) -> None:
    """Learn a pendulum's swing, with its period and damping."""
    adversarial = teacher == Teacher.ADVERSARIAL or samples is not None
    _teach(Lesson("pendulum", tuple(inputs), out, tuple(test or ()), fps, seed, adversarial, samples))


@app.command()
def implication(
    out: common.Out,
    inputs: Annotated[list[Path] | None, typer.Argument(help="Folders of images; with none, generated scenes.")] = None,
    test: Tests = None,
    fps: Annotated[float | None, typer.Option(hidden=True)] = None,
    seed: Seed = 0,
) -> None:
    """Learn two detectors from the rule that A never comes without B."""
    _teach(Lesson(IMPLICATION, tuple(inputs or ()), out, tuple(test or ()), None, seed))


@app.command()
def apply(
    saved: Annotated[Path, typer.Argument(help="A .tracker or .detectors file.")],
    inputs: Clips,
    out: common.Out,
    fps: common.Fps = None,
) -> None:
    """Apply what was learned to new clips or images."""
    apply_saved(saved, inputs, out, fps)
    console.print(f"Wrote {out / 'track.csv'}.")


@app.command()
def adapt(
    inputs: Clips,
    out: Annotated[Path, typer.Option(help="The footage profile to write.", dir_okay=False)],
    profile: Annotated[Path | None, typer.Option(help="A profile whose floor grid and masks to keep.")] = None,
    weights: common.Weights = None,
    fps: common.Fps = None,
    seed: Seed = 0,
) -> None:
    """Adapt the model's perception to possible clips, and save that as a footage profile."""
    kept = read_profile(profile or out)[0] if profile or out.exists() else Profile()  # never replace another file
    with common.percent_bar("Adapting") as show:
        for item in adapt_to_laws(find_clips(inputs), weights or SHIPPED_WEIGHTS, fps, seed):
            if isinstance(item, Adapted):
                write_profile(out, kept, item.weights)
                console.print(f"Learned from {item.examples} frames. Use it with --profile {out}")
            else:
                show(item)

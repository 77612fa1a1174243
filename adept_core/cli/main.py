"""The `adept` command. Commands import what they need when they run, so that help comes at once."""

import sys

import typer

from adept_core.cli import analyze, evaluate, generate, learn, study
from adept_core.cli.common import errors
from adept_core.errors import InputError, describe_failure
from adept_core.parallel import use_one_thread

app = typer.Typer(
    help="ADEPT Studio: a model of intuitive physics that watches videos and is surprised by the impossible.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(analyze.analyze)
app.command()(evaluate.evaluate)
app.command()(analyze.export)
app.command("settings")(analyze.print_settings)
app.command()(generate.stimuli)
app.command()(generate.train)
app.add_typer(learn.app, name="learn")
app.add_typer(study.app, name="study")


@app.callback()
def _before(context: typer.Context) -> None:
    if context.invoked_subcommand not in ("train", "learn", "settings"):
        use_one_thread()


def main() -> None:
    try:
        app()
    except (InputError, OSError) as error:
        errors.print(f"Error: {describe_failure(error)}", style="red")
        sys.exit(1)

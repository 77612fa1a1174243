"""What participants are shown and told: the contents of a study's `study.toml`."""

from typing import Any, Literal

import tomli_w
from pydantic import BaseModel, ConfigDict, Field

MAX_GROUPS = 2000
DEFAULT_GROUPS = 64  # as in the paper's section 5.3


def _text(default: str, description: str) -> Any:
    return Field(default, description=description, max_length=50_000)


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Texts(_Part):
    """Every word that a participant reads, in any language. It is shown as plain text."""

    consent: str = _text(
        "You are invited to take part in a study of how people expect objects to behave.\n\n"
        "You will watch short videos and rate each one. Your answers are stored under a code, not your name. "
        "Taking part is voluntary: you may stop at any time, and ask for your answers to be erased.\n\n"
        "Do you agree to take part?",
        "Consent",
    )
    instructions: str = _text(
        "You will see a series of short videos. Each plays once, so look at the cross and watch closely.\n\n"
        "After each video, rate how surprising you found what happened. Click on the line, or use the arrow keys, "
        "and then press Continue or Enter.\n\nThere are no right or wrong answers.",
        "Instructions",
    )
    practice: str = _text("First, some practice.", "Before the practice")
    begin: str = _text("The practice is over. The study begins now.", "After the practice")
    pause: str = _text("Time for a short break. Continue when you are ready.", "Break")
    resume: str = _text("Welcome back. The study goes on where it stopped.", "On resuming")
    questions: str = _text("A few last questions. You may leave any of them blank.", "Above the questions")
    debrief: str = _text(
        "That was the last video. Thank you!\n\nSome of the videos showed events that are physically impossible. "
        "We compare people's surprise at them with that of computer models.\n\nPlease call the experimenter.",
        "Debrief",
    )
    declined: str = _text("Nothing has been stored. Please call the experimenter.", "After declining")
    trouble: str = _text("The study has been stopped. Please call the experimenter.", "After a fault")
    prompt: str = _text("How surprising were the events in this video?", "Rating question")
    low: str = _text("not at all surprising", "Left end of the slider")
    high: str = _text("extremely surprising", "Right end of the slider")
    check_low: str = _text("To show that you are reading, put the marker at the far left.", "Attention check, left")
    check_high: str = _text("To show that you are reading, put the marker at the far right.", "Attention check, right")
    agree: str = _text("I agree", "Button to agree")
    decline: str = _text("I do not agree", "Button to decline")
    proceed: str = _text("Continue", "Button to go on")


class Question(_Part):
    text: str = Field(min_length=1)
    choices: tuple[str, ...] = ()  # with none, the answer is typed


class Exclusions(_Part):
    """Rules of the analysis. They may change after the design has frozen."""

    unfinished: bool = Field(default=True, description="Exclude those who did not finish")
    failed_checks: int = Field(default=0, ge=0, le=50, description="Attention checks that may be failed")
    dropped_share: float = Field(default=0.1, ge=0, le=1, description="Share of a trial's frames that may drop")


class Design(_Part):
    version: Literal[1] = 1
    name: str = Field(default="Study", min_length=1, max_length=200, description="Name")
    seed: int = Field(default=0, ge=0, lt=2**31, description="Seed of the assignment and order")
    practice_clips: tuple[str, ...] = ()  # relative to the study's folder
    attention_checks: int = Field(default=2, ge=0, le=50, description="Attention checks")
    break_every: int = Field(default=22, ge=0, le=MAX_GROUPS, description="Videos between breaks (0 for none)")
    fixation_s: float = Field(default=0.75, ge=0, le=10, description="Fixation (s)")
    clip_size: float = Field(default=0.7, ge=0.1, le=1, description="Video's share of the screen")
    fps: float = Field(default=25, ge=0.1, le=240, description="Frame rate of image folders")
    experimenter_key: str = Field(default="Ctrl+Shift+Q", min_length=1, description="Experimenter's key")
    texts: Texts = Texts()
    questions: tuple[Question, ...] = ()
    exclusions: Exclusions = Exclusions()

    def to_toml(self) -> str:
        return tomli_w.dumps(self.model_dump(mode="json"), multiline_strings=True)

    def as_experienced(self) -> dict[str, Any]:
        """The fields that freeze."""
        return self.model_dump(mode="json", exclude={"name", "experimenter_key", "exclusions"})

"""A sample's ratings as a Psych-DS data set, and as a workbook for Excel."""

import io
import json
import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

import xlsxwriter

from adept_core.clips.clip import VIDEO_SUFFIXES
from adept_core.files import write_table, write_whole
from adept_core.study.folder import Study
from adept_core.study.ratings import Rater, Ratings, trial_fault
from adept_core.study.report import sample_title
from adept_core.study.store import SIMULATED, Row

_COLUMNS = {
    "participant": "The participant's pseudonym.",
    "trial": "The trial's place among the participant's main trials, from 1.",
    "clip": "The name of the clip that was shown.",
    "group": "The group of matched clips that it stood for.",
    "label": "surprise or control.",
    "scenario": "The kind of violation that the group tests.",
    "rating": "0 (not at all surprising) to 100 (extremely surprising), or an imported measure. Empty if interrupted.",
    "rating_z": "The rating, z-scored within the participant. Empty if that cannot be done.",
    "rt_ms": "Milliseconds from the slider's appearing to the confirming of the rating.",
    "dropped_frames": "Frames of the clip that were not shown in time.",
    "simulated": "1 if the rater is simulated, else 0.",
    "frames_shown": "Frames of the clip that were shown.",
    "focus_lost": "How often the window lost the focus during the trial.",
    "interrupted": "1 if the session stopped during this trial, else 0.",
    "excluded": "Why the trial or its participant is left out of the results. Empty if it counts.",
}
_EXCEL_ROWS = 1_000_000  # a sheet holds little more
Sheet = tuple[Sequence[str], list[Sequence[object]]]


def _name(clip: str) -> str:
    path = PurePosixPath(clip)
    return path.stem if path.suffix.lower() in VIDEO_SUFFIXES else path.name


def _main_trials(study: Study, ratings: Ratings) -> Sheet:
    def cells(rater: Rater, trial: int, row: Row) -> Sequence[object]:
        return (
            *(rater.person.participant, trial, _name(row.clip), row.group, row.label, row.scenario),
            *(row.rating, rater.z.get(row.number), row.rt_ms, row.dropped_frames, int(ratings.sample == SIMULATED)),
            *(row.frames_shown, row.focus_lost, int(row.rating is None)),
            rater.excluded or trial_fault(row, study.design.exclusions),
        )

    return list(_COLUMNS), [
        cells(rater, trial, row)
        for rater in ratings.raters
        for trial, row in enumerate((row for row in rater.rows if row.phase == "main"), 1)
    ]


def _participants(ratings: Ratings) -> Sheet:
    answers = [json.loads(rater.person.answers) for rater in ratings.raters]
    questions = list(dict.fromkeys(question for given in answers for question in given))
    return ("participant", "sample", "status", "started", "consented", "display", "excluded", *questions), [
        (*rater.person[1:7], rater.excluded, *map(given.get, questions))
        for rater, given in zip(ratings.raters, answers, strict=True)
    ]


def _other_trials(ratings: Ratings) -> Sheet:
    return ("participant", "place", "phase", "clip", "target", "rating", "rt_ms"), [
        (rater.person.participant, row.number, row.phase, _name(row.clip), row.target, row.rating, row.rt_ms)
        for rater in ratings.raters
        for row in rater.rows
        if row.phase != "main"
    ]


def _workbook(sheets: dict[str, Sheet]) -> bytes:
    content = io.BytesIO()
    options = {"constant_memory": True, "strings_to_urls": False}
    with xlsxwriter.Workbook(content, options) as book:
        bold = book.add_format({"bold": True})
        for title, (columns, rows) in sheets.items():
            for part, start in enumerate(range(0, max(len(rows), 1), _EXCEL_ROWS)):
                sheet = book.add_worksheet(f"{title} {part + 1}" if part else title)
                sheet.add_write_handler(str, type(sheet).write_string)  # never a formula
                sheet.set_column(0, len(columns), 15)
                sheet.freeze_panes(1, 0)
                sheet.write_row(0, 0, columns, bold)
                for line, row in enumerate(rows[start : start + _EXCEL_ROWS], 1):
                    sheet.write_row(line, 0, row)
    return content.getvalue()


def export_study(study: Study, ratings: Ratings, out: Path) -> None:
    trials, people, others = _main_trials(study, ratings), _participants(ratings), _other_trials(ratings)
    write_table(out / "data" / f"study-{re.sub('[^A-Za-z0-9]', '', study.design.name)[:60] or 1}_data.csv", *trials)
    write_table(out / "details" / "participants.csv", *people)
    write_table(out / "details" / "other_trials.csv", *others)
    description = {
        "@context": "https://schema.org",
        "@type": "Dataset",
        "name": study.design.name,
        "description": f"Surprise at physical events, from ADEPT Studio. {sample_title(ratings.sample)}.",
        "variableMeasured": list(_COLUMNS),
        "version": "1",
    }
    write_whole(out / "dataset_description.json", json.dumps(description, indent=2, ensure_ascii=False).encode())
    write_table(out / "details" / "columns.csv", ("column", "meaning"), _COLUMNS.items())
    write_whole(out / "ratings.xlsx", _workbook({"Trials": trials, "Participants": people, "Other trials": others}))

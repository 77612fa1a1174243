"""One participant's way through a study, with no window. Each step is on the disk before it returns."""

import json
import re
import secrets
import sqlite3
import time
import uuid
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from adept_core.errors import InputError
from adept_core.study.assignment import plan_trials
from adept_core.study.folder import Study
from adept_core.study.store import FINISHED, LEFT, REAL, RUNNING, Person, Row, find, folded, freeze, insert

CHECK_TOLERANCE = 10  # points by which an attention check may be missed
_ABANDONED_AFTER_S = 15 * 60
_ID = re.compile(r"\w[\w.-]{0,39}")
_ID_LETTERS = "ACDEFHJKMNPRTUVWXY34679"  # none looks like another


class Response(NamedTuple):
    rating: float
    rt_ms: float
    frames_shown: int | None = None
    dropped_frames: int | None = None
    focus_lost: int = 0


def new_pseudonym() -> str:
    """Random, so that copies of a study on several laptops do not clash."""
    return "P-" + "".join(secrets.choice(_ID_LETTERS) for _ in range(5))


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def participant_rng(study: Study, participant: str) -> Generator:
    return np.random.default_rng((study.design.seed, zlib.crc32(folded(participant).encode())))


def given_out(db: sqlite3.Connection, study: Study, sample: str) -> dict[tuple[str, str], int]:
    """How often each group's clip has gone to someone who will count. Drop-outs do not, so they are made up for."""
    query = """
        SELECT "group", clip, count(*) FROM sessions s JOIN trials USING (uid)
        WHERE sample = :sample AND phase = 'main' AND NOT interrupted AND excluded = ''
        AND (status = :finished OR status = :running AND active > :since)
        AND uid NOT IN (SELECT uid FROM trials WHERE abs(rating - target) > :tolerance
                        GROUP BY uid HAVING count(*) > :failures)
        GROUP BY 1, 2"""
    values = {
        "sample": sample,
        "finished": FINISHED,
        "running": RUNNING,
        "since": time.time() - _ABANDONED_AFTER_S,
        "tolerance": CHECK_TOLERANCE,
        "failures": study.design.exclusions.failed_checks,
    }
    return {(group, clip): count for group, clip, count in db.execute(query, values)}


class Session:
    def __init__(self, study: Study, participant: str, sample: str = REAL, *, resume: bool = False) -> None:
        """Enrol a new participant, or take up an unfinished session at its next trial."""
        participant = participant.strip()
        if not _ID.fullmatch(participant):
            raise InputError("An ID is a code of up to 40 letters, digits and hyphens, with no spaces. Use no names.")
        self.study, self.resumed, self._owner = study, resume, uuid.uuid4().hex
        fingerprint = study.fingerprint()
        with study.store.transaction() as db:
            freeze(db, fingerprint, keep=sample == REAL)
            person = find(db, sample, participant)
            if person and person.status == FINISHED:
                raise InputError(f"The ID {person.participant} has already been used, and that session is finished.")
            if person and not resume:
                raise InputError(f"The ID {person.participant} has an unfinished session. Resume it, or use another.")
            if resume and not person:
                raise InputError(f"There is no session of {participant} to resume.")
            if not person:
                person = Person(uuid.uuid4().hex, participant, sample, RUNNING, _now())
                counts, rng = given_out(db, study, sample), participant_rng(study, participant)
                trials = plan_trials(study.design, study.groups, counts, rng)
                insert(db, person, [Row(person.uid, number, *trial) for number, trial in enumerate(trials, 1)])
            db.execute(
                "UPDATE sessions SET owner = ?, active = ?, status = ? WHERE uid = ?",
                (self._owner, time.time(), RUNNING, person.uid),
            )
            db.execute("UPDATE trials SET interrupted = 1 WHERE uid = ? AND begun AND rating IS NULL", (person.uid,))
            self.person = person
            self.trials = list(map(Row._make, db.execute("SELECT * FROM trials WHERE uid = ? ORDER BY 2", person[:1])))
        self.remaining = [trial for trial in self.trials if not trial.begun]

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        with self.study.store.transaction() as db:
            query = "UPDATE sessions SET active = ? WHERE uid = ? AND owner = ?"
            if not db.execute(query, (time.time(), self.person.uid, self._owner)).rowcount:
                raise InputError(f"The session of {self.person.participant} was resumed elsewhere, or erased.")
            yield db

    def _set(self, **fields: str) -> None:
        with self._writing() as db:
            for field, value in fields.items():
                db.execute(f"UPDATE sessions SET {field} = ? WHERE uid = ?", (value, self.person.uid))
        self.person = self.person._replace(**fields)

    def log_display(self, display: str) -> None:
        if display not in self.person.display:
            self._set(display=" | ".join(filter(None, (self.person.display, display))))

    def consent(self) -> None:
        self._set(consented=_now())

    def decline(self) -> None:
        self.study.store.erase(self.person.uid)

    def begin(self) -> Row:
        """Call before showing anything of the next trial. From then on it is never shown again."""
        with self._writing() as db:
            db.execute("UPDATE trials SET begun = 1 WHERE uid = ? AND number = ?", self.remaining[0][:2])
        return self.remaining[0]

    def record(self, response: Response) -> None:
        with self._writing() as db:
            assignments = ", ".join(f"{field} = ?" for field in Response._fields)
            db.execute(
                f"UPDATE trials SET {assignments} WHERE uid = ? AND number = ?", (*response, *self.remaining[0][:2])
            )
            if len(self.remaining) == 1:  # the questions are optional
                db.execute("UPDATE sessions SET status = ? WHERE uid = ?", (FINISHED, self.person.uid))
        del self.remaining[0]

    def finish(self, answers: Mapping[str, str]) -> None:
        self._set(status=FINISHED, answers=json.dumps(answers, ensure_ascii=False))

    def leave(self) -> None:
        """Stop early. The session can be resumed."""
        if self.remaining:
            self._set(status=LEFT)

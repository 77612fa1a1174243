"""The ratings of one study, in SQLite. docs/studies.md gives the tables."""

import json
import sqlite3
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from adept_core.errors import InputError

REAL, PILOT, SIMULATED = "real", "pilot", "simulated"  # any other sample is an imported measure
RUNNING, LEFT, FINISHED = "running", "left", "finished"
_VERSION = 1
_WAIT_S = 20  # for another copy of the program to finish writing
_SCHEMA = (
    "CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL)",
    "CREATE TABLE erased (uid TEXT PRIMARY KEY)",
    """CREATE TABLE sessions (
        uid TEXT PRIMARY KEY, participant TEXT NOT NULL, sample TEXT NOT NULL, status TEXT NOT NULL,
        started TEXT NOT NULL, consented TEXT NOT NULL, display TEXT NOT NULL, answers TEXT NOT NULL,
        excluded TEXT NOT NULL, folded TEXT NOT NULL, owner TEXT, active REAL, UNIQUE (sample, folded))""",
    """CREATE TABLE trials (
        uid TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE, number INTEGER NOT NULL, phase TEXT NOT NULL,
        clip TEXT NOT NULL, "group" TEXT NOT NULL, label TEXT NOT NULL, scenario TEXT NOT NULL, target INTEGER,
        begun INTEGER NOT NULL, interrupted INTEGER NOT NULL, rating REAL, rt_ms REAL, frames_shown INTEGER,
        dropped_frames INTEGER, focus_lost INTEGER, PRIMARY KEY (uid, number)) WITHOUT ROWID""",
    f"PRAGMA user_version = {_VERSION}",
)


class Person(NamedTuple):
    """One participant's session."""

    uid: str  # random, so that copies of a study agree on who is who
    participant: str
    sample: str
    status: str = FINISHED
    started: str = ""  # times are ISO 8601, in UTC
    consented: str = ""
    display: str = ""
    answers: str = "{}"  # JSON, from each question to its answer
    excluded: str = ""  # the experimenter's reason


class Row(NamedTuple):
    """One planned trial, and what came of it."""

    uid: str
    number: int  # from 1, practice and checks included
    phase: str
    clip: str
    group: str
    label: str
    scenario: str
    target: int | None = None
    begun: int = 0
    interrupted: int = 0
    rating: float | None = None
    rt_ms: float | None = None
    frames_shown: int | None = None
    dropped_frames: int | None = None
    focus_lost: int | None = None


PERSON_COLUMNS = ", ".join(Person._fields)


def folded(participant: str) -> str:
    """The same for IDs that people would take for one."""
    return unicodedata.normalize("NFKC", participant).strip().casefold()


def insert(db: sqlite3.Connection, person: Person, rows: Sequence[Row]) -> None:
    db.execute(
        f"INSERT INTO sessions VALUES ({'?, ' * len(person)}?, NULL, NULL)", (*person, folded(person.participant))
    )
    db.executemany(f"INSERT INTO trials VALUES ({', '.join('?' * len(Row._fields))})", rows)


def find(db: sqlite3.Connection, sample: str, participant: str) -> Person | None:
    query = f"SELECT {PERSON_COLUMNS} FROM sessions WHERE sample = ? AND folded = ?"
    return next(map(Person._make, db.execute(query, (sample, folded(participant)))), None)


def _difference(frozen: Mapping[str, Any], now: Mapping[str, Any]) -> str:
    if fields := [name for name, value in frozen["design"].items() if now["design"].get(name) != value]:
        return f"its {', '.join(fields)} differ"
    if frozen["entries"] != now["entries"]:
        return "its manifest differs"
    return next((f"{clip} differs" for clip, digest in frozen["hashes"].items() if now["hashes"][clip] != digest), "")


def freeze(db: sqlite3.Connection, fingerprint: Mapping[str, Any], keep: bool = True) -> None:
    """Refuse a fingerprint unlike the frozen one. With `keep`, freeze it if there is none."""
    if frozen := db.execute("SELECT value FROM meta WHERE key = 'frozen'").fetchone():
        if difference := _difference(json.loads(frozen[0]), fingerprint):
            raise InputError(
                f"The design froze at the first real participant, and now {difference}. "
                "Undo the change (`adept study restore` rewrites study.toml and clips.csv), or make a new study."
            )
    elif keep:
        db.execute("INSERT INTO meta VALUES ('frozen', ?)", (json.dumps(fingerprint),))


class Store:
    """It holds the file open only within a transaction, so the study can be copied or moved between two."""

    def __init__(self, path: Path) -> None:
        self.path = path

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.path, timeout=_WAIT_S, isolation_level=None)) as db:
                # A rollback journal, not a write-ahead log: all is in one file, and erased rows linger nowhere.
                for pragma in ("synchronous = EXTRA", "secure_delete = ON", "foreign_keys = ON"):
                    db.execute(f"PRAGMA {pragma}")
                yield db
        except sqlite3.Error as error:
            cause = "the disk is full" if error.sqlite_errorcode == sqlite3.SQLITE_FULL else error
            raise InputError(f"{self.path}: the ratings cannot be read or saved: {cause}") from error

    @contextmanager
    def transaction(self, writing: bool = True) -> Iterator[sqlite3.Connection]:
        """All of it is on the disk when it ends, or none of it."""
        with self._connected() as db:
            version = db.execute("PRAGMA user_version").fetchone()[0]
            if version > _VERSION:
                raise InputError(f"{self.path}: a later release of ADEPT Studio wrote it; update this one")
            db.execute("BEGIN IMMEDIATE" if writing or not version else "BEGIN")
            if not db.execute("PRAGMA user_version").fetchone()[0]:
                for statement in _SCHEMA:
                    db.execute(statement)
            yield db
            db.execute("COMMIT")

    def get(self, key: str) -> str | None:
        with self.transaction(writing=False) as db:
            return next((value for (value,) in db.execute("SELECT value FROM meta WHERE key = ?", (key,))), None)

    def put(self, key: str, value: str) -> None:
        with self.transaction() as db:
            db.execute("REPLACE INTO meta VALUES (?, ?)", (key, value))

    def frozen(self) -> dict[str, Any] | None:
        return json.loads(value) if (value := self.get("frozen")) else None

    def check_frozen(self, fingerprint: Mapping[str, Any]) -> None:
        with self.transaction(writing=False) as db:
            freeze(db, fingerprint, keep=False)

    def people(self) -> list[Person]:
        with self.transaction(writing=False) as db:
            return list(map(Person._make, db.execute(f"SELECT {PERSON_COLUMNS} FROM sessions ORDER BY rowid")))

    def samples(self) -> list[str]:
        """Those that have participants, the one to show by default first."""
        found = dict.fromkeys(person.sample for person in self.people())
        return sorted(found, key=lambda sample: {REAL: 0, SIMULATED: 2, PILOT: 3}.get(sample, 1))

    def read(self, sample: str) -> tuple[list[Person], list[Row]]:
        with self.transaction(writing=False) as db:
            people = db.execute(f"SELECT {PERSON_COLUMNS} FROM sessions WHERE sample = ? ORDER BY rowid", (sample,))
            query = "SELECT t.* FROM sessions s JOIN trials t USING (uid) WHERE sample = ? ORDER BY s.rowid, number"
            return list(map(Person._make, people)), list(map(Row._make, db.execute(query, (sample,))))

    def person(self, participant: str, sample: str | None = None) -> Person:
        found = [
            person
            for person in self.people()
            if folded(person.participant) == folded(participant) and sample in (None, person.sample)
        ]
        if not found:
            raise InputError(f"{self.path.parent}: has no participant {participant}")
        if len(found) > 1:
            raise InputError(f"{participant} is in the samples {', '.join(p.sample for p in found)}; name one")
        return found[0]

    def exclude(self, uid: str, reason: str) -> None:
        """An empty reason includes the participant again."""
        with self.transaction() as db:
            db.execute("UPDATE sessions SET excluded = ? WHERE uid = ?", (reason, uid))

    def erase(self, uid: str) -> None:
        """Only the random uid stays, so that merging another copy cannot bring the participant back."""
        with self.transaction() as db:
            db.execute("DELETE FROM sessions WHERE uid = ?", (uid,))
            db.execute("REPLACE INTO erased VALUES (?)", (uid,))
        self.compact()

    def compact(self) -> None:
        """Rewrite the file, leaving no trace of deleted rows."""
        with self._connected() as db:
            db.execute("VACUUM")

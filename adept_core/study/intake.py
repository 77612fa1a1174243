"""Taking ratings in: measures that were collected elsewhere, and copies of a study from other laptops."""

import uuid
from collections import defaultdict
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from adept_core.clips.manifest import Entry, clip_key
from adept_core.errors import InputError
from adept_core.study.folder import Study
from adept_core.study.store import PILOT, REAL, SIMULATED, Person, Row, find, folded, freeze, insert
from adept_core.tables import column_key, read_numbers, read_table


class Columns(NamedTuple):
    """The names of a file's columns. With no `participant`, each file is one participant."""

    clip: str
    value: str
    participant: str = ""
    rt: str = ""
    rt_in_seconds: bool = False


class Imported(NamedTuple):
    participants: int
    values: int
    unknown: list[str]  # what the clip column names besides the study's clips

    def __str__(self) -> str:
        examples = ", ".join(name[:40] for name in self.unknown[:5])
        left_out = f" Left out {len(self.unknown)} stimuli that are not in the study: {examples}." * bool(examples)
        return f"Imported {self.values} values of {self.participants} participants.{left_out}"


def _bare_name(clip: str) -> str:
    """jsPsych writes a video as ["folder/name.mp4"]."""
    return PurePosixPath(clip_key(clip.strip("[]\"' ").split('","')[0])).name


def import_measures(study: Study, files: list[Path], columns: Columns, sample: str) -> Imported:
    """Add participants to a sample of its own. Higher values must mean more surprise. All or none is stored."""
    if (sample := sample.strip()).casefold() in ("", REAL, PILOT, SIMULATED):
        raise InputError(f"an imported measure cannot be named {sample!r}; give it another name")
    clip, value, who, rt = map(column_key, columns[:4])
    known: dict[str, list[Entry]] = defaultdict(list)
    for entry in study.entries:
        known[_bare_name(entry.clip)].append(entry)
    sessions: dict[str, tuple[Person, list[Row]]] = {}
    unknown: dict[str, None] = {}
    for file in dict.fromkeys(files):
        table = read_table(file, list(filter(None, (clip, value, who, rt))))
        unknown |= {row[clip]: None for _, row in table if row[clip] and _bare_name(row[clip]) not in known}
        table = [(line, row) for line, row in table if _bare_name(row[clip]) in known]
        values, times = (
            read_numbers([(f"{file}, line {line}", row[name] if name else "") for line, row in table])
            for name in (value, rt)
        )
        for (line, row), measured, time in zip(table, values, times, strict=True):
            if measured is None:
                continue
            if not (name := row[who] if who else file.stem):
                raise InputError(f"{file}, line {line}: names no participant")
            person, rows = sessions.setdefault(folded(name), (Person(uuid.uuid4().hex, name, sample), []))
            first, *others = known[_bare_name(row[clip])]
            label = first.label if all(other.label == first.label for other in others) else ""
            shown = (first.clip, "", label, "") if others else first[:4]
            rt_ms = time and time * (1000 if columns.rt_in_seconds else 1)
            rows.append(Row(person.uid, len(rows) + 1, "main", *shown, begun=1, rating=measured, rt_ms=rt_ms))
    if not sessions:
        raise InputError(f"{files[0]}: no row has both a clip of the study under {clip} and a value under {value}")
    with study.store.transaction() as db:
        for person, rows in sessions.values():
            if find(db, sample, person.participant):
                raise InputError(f"{person.participant} is already in the sample {sample}. Nothing was imported")
            insert(db, person, rows)
    return Imported(len(sessions), sum(len(rows) for _, rows in sessions.values()), list(unknown))


def _extends(longer: list[Row], shorter: list[Row]) -> bool:
    return all(b.begun <= a.begun and b.rating in (None, a.rating) for a, b in zip(longer, shorter, strict=True))


def merge(study: Study, copy: Study, rename: bool = False) -> int:
    """Add a copy's real and imported participants. Returns how many were new or further on. All or none is stored.

    With `rename`, one whose ID is another person's here gets a number after it.
    """
    theirs, changed = [copy.store.read(s) for s in copy.store.samples() if s not in (PILOT, SIMULATED)], 0
    frozen = copy.store.frozen()
    with copy.store.transaction(writing=False) as db:
        erased = db.execute("SELECT uid FROM erased").fetchall()
    with study.store.transaction() as db:
        try:
            freeze(db, study.fingerprint(), keep=bool(frozen))
            freeze(db, frozen or copy.fingerprint(), keep=False)
        except InputError as error:
            raise InputError(f"{copy.folder}: is not a copy of the same design and clips as {study.folder}") from error
        db.executemany("REPLACE INTO erased VALUES (?)", erased)
        db.execute("DELETE FROM sessions WHERE uid IN erased")
        gone, clashes = {uid for (uid,) in db.execute("SELECT uid FROM erased")}, []
        for people, all_rows in theirs:
            trials = defaultdict(list)
            for row in all_rows:
                trials[row.uid].append(row)
            for person in (person for person in people if person.uid not in gone):
                name, rows = person.participant, trials[person.uid]
                if ours := list(
                    map(Row._make, db.execute("SELECT * FROM trials WHERE uid = ? ORDER BY 2", person[:1]))
                ):
                    if _extends(ours, rows):
                        continue
                    if not _extends(rows, ours):
                        raise InputError(f"{name} went on differently in the two copies. Nothing was merged")
                    query = "DELETE FROM sessions WHERE uid = ? RETURNING participant, excluded"
                    name, excluded = db.execute(query, person[:1]).fetchall()[0]
                    person = person._replace(participant=name, excluded=excluded or person.excluded)
                number = 1
                while find(db, person.sample, person.participant):
                    person = person._replace(participant=f"{name}-{(number := number + 1)}")
                clashes += [name] * (number > 1)
                insert(db, person, rows)
                changed += 1
        if clashes and not rename:
            raise InputError(
                f"{copy.folder}: the IDs {', '.join(clashes)} stand for other sessions here. Nothing was merged. "
                "If they are other people, merge again with renaming."
            )
    if erased:
        study.store.compact()
    return changed

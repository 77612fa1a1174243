"""Simulated raters, for trying a design and its analysis before anyone is paid."""

import math
import uuid
from collections import Counter
from statistics import NormalDist

import numpy as np

from adept_core.study.assignment import plan_trials
from adept_core.study.folder import Study
from adept_core.study.session import participant_rng
from adept_core.study.store import FINISHED, LEFT, SIMULATED, Person, Row, insert

MAX_SIMULATED = 20_000


def simulate(study: Study, participants: int, accuracy: float = 0.85, drop_out: float = 0.0) -> None:
    """Replace the study's simulated raters. They are assigned as real ones are.

    Each feels Gaussian noise, shifted for a surprise by just enough to give the relative `accuracy`,
    and maps that onto the slider with a centre and a range of their own.
    """
    shift, groups = math.sqrt(2) * NormalDist().inv_cdf(min(max(accuracy, 1e-6), 1 - 1e-6)), study.groups
    counts, sessions = Counter[tuple[str, str]](), []
    for index in range(participants):
        rng = participant_rng(study, name := f"sim-{index + 1:04}")
        trials = plan_trials(study.design, groups, counts, rng)
        done = int(rng.integers(len(trials))) if rng.random() < drop_out else len(trials)
        person = Person(uuid.uuid4().hex, name, SIMULATED, FINISHED if done == len(trials) else LEFT)
        centre, spread = rng.uniform(42, 58), rng.uniform(25, 40) / (2.5 + abs(shift) / 2)
        felt = rng.standard_normal(len(trials)) + shift * np.array([(t.label == "surprise") - 0.5 for t in trials])
        ratings, times_ms = (centre + spread * felt).clip(0, 100).round(), rng.lognormal(7.4, 0.4, len(trials)).round()
        rows = [Row(person.uid, number, *trial) for number, trial in enumerate(trials, 1)]
        for k, row in enumerate(rows[:done]):
            rating = ratings[k] if row.target is None else row.target
            rows[k] = row._replace(begun=1, rating=rating, rt_ms=times_ms[k], dropped_frames=0, focus_lost=0)
        if person.status == FINISHED:
            counts.update((trial.group, trial.clip) for trial in trials)
        sessions.append((person, rows))
    with study.store.transaction() as db:
        db.execute("DELETE FROM sessions WHERE sample = ?", (SIMULATED,))
        for person, rows in sessions:
            insert(db, person, rows)

"""Accuracy beyond `adept evaluate`: python -m benchmarks.accuracy FOLDER [--seeds N] [--ablations]

For generated clips it also reports when and why the model is surprised, and how scores fall about the threshold.
"""

import argparse
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

from adept_core import Settings, analyze
from adept_core.clips.manifest import MANIFEST, Entry
from adept_core.clips.truth import read_truth
from adept_core.evaluation.metrics import evaluate
from adept_core.evaluation.sources import evaluation_set
from adept_core.parallel import run_jobs
from adept_core.settings import Additions
from adept_core.tables import read_table

_ON_TIME_S, _ON_TIME_FRAMES = 0.5, 5


class Outcome(NamedTuple):
    score: float
    peak: tuple[int, float]  # its frame, and the clip's frame rate
    on_time: bool | None  # None if the clip's truth dates no violation
    explained: bool | None


def _outcome(clip: Path, settings: Settings, dated: bool) -> Outcome:
    analysis = analyze(clip, settings=settings)
    truth = read_truth(clip) if dated else None
    peak = analysis.peak_frame, (len(analysis.frames) - 1) / max(analysis.time_s[-1], 1e-9)
    if not truth or not truth.violations:
        return Outcome(analysis.score, peak, None, None)
    peak_s, event = analysis.time_s[analysis.peak_frame], analysis.main_event
    on_time = event is not None and any(abs(v.time_s - peak_s) <= _ON_TIME_S for v in truth.violations)
    return Outcome(
        analysis.score, peak, on_time, event is not None and any(event.event in v.events for v in truth.violations)
    )


def _run(paths: dict[str, Path], settings: Settings, dated: bool = False) -> dict[str, Outcome]:
    clips = list(paths)
    return {clips[k]: outcome for k, outcome in run_jobs(_outcome, [(paths[clip], settings, dated) for clip in clips])}


def _accuracies(entries: list[Entry], outcomes: dict[str, Outcome]) -> dict[str, tuple[float, float]]:
    scores = {clip: outcome.score for clip, outcome in outcomes.items()}
    return {row.subset: (row.relative_accuracy, row.auc) for row in evaluate(entries, scores).accuracies}


def _report_reasons(entries: list[Entry], outcomes: dict[str, Outcome], threshold: float) -> None:
    dated = defaultdict[str, list[tuple[bool, bool, bool]]](list)
    for entry in entries:
        score, _, on_time, explained = outcomes[entry.clip]
        if entry.label == "surprise" and on_time is not None:
            for subset in ("all", entry.scenario):
                dated[subset].append((score > threshold, on_time, bool(explained)))
    for subset, pairs in dated.items():
        print(
            "  {}: over the threshold {:.3f}, peak on time {:.3f}, event right {:.3f}".format(
                subset, *np.mean(pairs, axis=0)
            )
        )
    for label in ("surprise", "control"):
        scores = np.array([outcomes[clip].score for clip in {e.clip for e in entries if e.label == label}])
        spread = np.percentile(scores, (5, 25, 50, 95, 99)).round(1)
        print(f"  {label}s over the threshold: {(scores > threshold).sum()} of {len(scores)}")
        print(f"    scores at percentiles 5, 25, 50, 95, 99: {spread}")


def _report_labelled_frames(manifest: Path, outcomes: dict[str, Outcome], threshold: float) -> None:
    """For a manifest with an `event_frame` column, or with lone clips."""
    rows = [(row, outcomes[row["clip"]]) for _, row in read_table(manifest, ("clip", "group"))]
    if dated := [(int(row["event_frame"]), *outcome.peak) for row, outcome in rows if row.get("event_frame")]:
        near = sum(abs(peak - frame) <= max(_ON_TIME_FRAMES, _ON_TIME_S * fps) for frame, peak, fps in dated)
        print(f"  peaks near event_frame: {near} of {len(dated)}")
    if lone := [outcome.score for row, outcome in rows if not row["group"]]:
        print(f"  lone clips over the threshold: {sum(score > threshold for score in lone)} of {len(lone)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--ablations", action="store_true")
    arguments = parser.parse_args()
    entries, paths = evaluation_set(arguments.folder)
    runs = [_run(paths, Settings(seed=seed), dated=True) for seed in range(arguments.seeds)]
    tables = [_accuracies(entries, outcomes) for outcomes in runs]
    for subset in tables[0]:
        accuracy, auc = np.mean([table[subset] for table in tables], axis=0)
        print(f"{subset}: relative accuracy {accuracy:.3f}, AUC {auc:.3f}")
    print("By seed:", *(f"{table['all'][0]:.3f}" for table in tables))
    _report_reasons(entries, runs[0], Settings().score.threshold)
    if (manifest := arguments.folder / MANIFEST).exists():
        _report_labelled_frames(manifest, runs[0], Settings().score.threshold)
    for switch in Additions.model_fields if arguments.ablations else ():
        table = _accuracies(entries, _run(paths, Settings(additions=Additions(**{switch: False}))))
        worst = min(table, key=table.__getitem__)
        print(
            f"without {switch}: {table['all'][0]:.3f}, AUC {table['all'][1]:.3f};",
            f"worst is {worst}, {table[worst][0]:.2f}",
            flush=True,
        )


if __name__ == "__main__":
    main()

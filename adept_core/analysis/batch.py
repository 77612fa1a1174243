"""Analysing many clips into one folder."""

from collections.abc import Callable, Iterable
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from adept_core.analysis.outputs import read_record, write_outputs
from adept_core.analysis.pipeline import complete
from adept_core.analysis.record import FrameResult, Summary
from adept_core.analysis.request import Request
from adept_core.clips.clip import Clip, name_clips
from adept_core.clips.frames import promised_frames
from adept_core.errors import InputError, describe_failure
from adept_core.files import write_table
from adept_core.parallel import Jobs, run_jobs, workers_for

SUMMARY = "summary.csv"
Progress = Callable[[float, Summary | None], object]  # clips done so far, and the one that just ended


def _analyze_one(
    clip: Clip, like: Request, out: Path, use_cache: bool, progress: Callable[[FrameResult], object] | None
) -> Summary:
    request = replace(like, clip=clip.path)
    try:
        earlier = read_record(out / clip.name)
        if use_cache and earlier and earlier[0] == request.key():
            return earlier[1]._replace(clip=clip.name, source=str(clip.path))
        analysis = complete(request, use_cache, progress)
        write_outputs(out / clip.name, clip.name, analysis)
        return Summary.of(clip.name, analysis)
    except Exception as error:  # whatever is wrong with one clip, the others go on
        return Summary(clip.name, error=describe_failure(error, clip.path), source=str(clip.path))


def _names_in_use(out: Path, paths: list[Path]) -> Iterable[str]:
    """What the folder holds besides earlier results of these very clips."""
    sources = {path.resolve() for path in paths}
    for entry in out.iterdir():
        record = read_record(entry)
        if entry.is_file() or (record and Path(record[1].source).resolve() not in sources):
            yield entry.name
    yield SUMMARY


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def analyze_all(
    paths: list[Path],
    like: Request,
    out: Path,
    jobs: Jobs = None,
    use_cache: bool = True,
    progress: Progress | None = None,
) -> list[Summary]:
    """Analyse each clip as `like` asks, skipping those that the folder already has. Writes the summary."""
    report = progress or (lambda done, summary: None)
    out.mkdir(parents=True, exist_ok=True)
    clips = name_clips(paths, _names_in_use(out, paths))
    order = sorted(range(len(clips)), key=lambda k: -_size(clips[k].path))  # so that the cores finish together
    summaries: dict[int, Summary] = {}

    def frame_progress(clip: Clip) -> Callable[[FrameResult], object] | None:
        if workers_for(jobs, len(clips)) > 1:
            return None
        frames = promised_frames(clip.path) or 0
        return lambda result: report(len(summaries) + result.frame / max(frames, result.frame + 1), None)

    try:
        work = [(clips[k], like, out, use_cache, frame_progress(clips[k])) for k in order]
        with closing(run_jobs(_analyze_one, work, jobs)) as ended:
            for turn, summary in ended:
                summaries[order[turn]] = summary
                report(len(summaries), summary)
    except BrokenProcessPool as error:
        raise InputError(
            "a worker process was killed, perhaps for lack of memory; run the command again to resume"
        ) from error
    finally:
        unfinished = [
            Summary(clip.name, error="the run ended before this clip", source=str(clip.path)) for clip in clips
        ]
        rows = [summaries.get(index, row) for index, row in enumerate(unfinished)]
        write_table(out / SUMMARY, Summary._fields, rows)
    return rows

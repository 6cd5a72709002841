"""Keeps what previews have worked out, so that editing a late step does not read the sources again.

A step's key covers its cells, the parameters, the keys of the steps that feed it and the state of what it reads.
What cannot be told to be unchanged, such as a database, a web address or `NOW()`, has no key and is never kept.
"""

import hashlib
import json
import os
import time
import zipfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import polars as pl

from ..actions.base import Effect
from ..formulas import Formula
from ..model import limits
from ..model.home import cache_folder
from ..model.links import ERROR_EXIT, MAIN_EXIT
from ..model.report import Status
from ..model.touch import Place, Touch
from ..planning.invocation import Invocation
from ..planning.survey import Survey
from .context import RunContext
from .source_state import file_state, sheet_state
from .spool import Table
from .step_run import StepRun

_WORTH_KEEPING_SECONDS = 0.05
_REPORT_FIELDS = ("rows_in", "rows_out", "filtered", "rejected", "exits", "message", "notes", "facts")
_RECORD = "record.json"


class PreviewCache:
    def __init__(self, *, steps: bool) -> None:
        """Without `steps`, only parameters are kept."""
        self.keeps_steps = steps
        self._folder = cache_folder() / "previews"
        self._folder.mkdir(mode=0o700, exist_ok=True)

    def key(
        self, context: RunContext, step: StepRun, touches: Sequence[Touch], feeders: Sequence[str | None]
    ) -> str | None:
        action, planned, workspace = step.action, step.planned, context.workspace
        assert action is not None
        if (
            not self.keeps_steps
            or action.effect is Effect.WRITES
            or None in feeders
            or planned.when
            or planned.asks_about
        ):
            return None
        settings = {name: list(value.items()) if isinstance(value, dict) else [("", value)] for name, value in action}
        if any(isinstance(value, Formula) and value.volatile for each in settings.values() for _, value in each):
            return None
        states = [self._state(touch, context) for touch in touches]
        if None in states or (action.effect is Effect.READS and not planned.is_source):
            return None
        wanted = [context.is_read(exit) for exit in (ERROR_EXIT, *action.side_exits())]
        values = [context.known_parameter(name) for name in sorted(planned.names_used)]
        place = (workspace.book.path, workspace.options, workspace.run_date, context.limit, context.partial)
        return _digest(action.name, planned.name, planned.inputs, settings, values, place, wanted, feeders, states)

    def restore(self, step: StepRun) -> bool:
        found = self._load(step.cache_key) if step.cache_key else None
        if found is None:
            return False
        record, frames = found
        for name in _REPORT_FIELDS:
            setattr(step.report, name, record[name])
        step.report.status = Status(str(record["status"]))
        step.tables = {exit: Table.of(frame) for exit, frame in frames.items()}
        step.outgoing = frames[MAIN_EXIT].schema
        step.partial, step.from_cache = bool(record["partial"]), True
        step.run.partial |= step.partial
        return True

    def store(self, step: StepRun) -> None:
        worthwhile = step.planned.is_source or step.report.seconds >= _WORTH_KEEPING_SECONDS
        if (
            step.cache_key
            and worthwhile
            and not step.from_cache
            and all(table.in_memory for table in step.tables.values())
        ):
            record = {name: getattr(step.report, name) for name in (*_REPORT_FIELDS, "status")}
            frames = {exit: table.lazy().collect() for exit, table in step.tables.items()}
            self._save(step.cache_key, {**record, "partial": step.partial}, frames)

    def parameter(self, called: Invocation, work_out: Callable[[], pl.DataFrame]) -> pl.DataFrame:
        """The result of a parameter's chain, kept for the day unless that chain or a parameter changes."""
        workspace = called.workspace
        chains = Survey(workspace).reachable(called.plan.chain)
        key = _digest(workspace.book.path, chains, workspace.shown_values(), workspace.occasion.started.date())
        if found := self._load(key):
            return found[1][MAIN_EXIT]
        rows = work_out()
        self._save(key, {}, {MAIN_EXIT: rows})
        return rows

    def _state(self, touch: Touch, context: RunContext) -> object:
        if touch.place is Place.FILE:
            return file_state(touch)
        if touch.place is Place.SHEET and not context.pending_changes():
            return sheet_state(context.book, touch.target), context.started.date()
        return None

    def _load(self, key: str) -> tuple[dict[str, object], dict[str, pl.DataFrame]] | None:
        path = self._folder / key
        try:
            with zipfile.ZipFile(path) as archive:
                record = json.loads(archive.read(_RECORD))
                frames = {exit: pl.read_ipc(archive.read(str(at))) for at, exit in enumerate(record["tables"])}
            os.utime(path)
        except OSError, zipfile.BadZipFile:
            return None
        return record, frames

    def _save(self, key: str, record: dict[str, object], frames: dict[str, pl.DataFrame]) -> None:
        if sum(frame.estimated_size() for frame in frames.values()) > limits.PREVIEW_CACHE_BYTES / 4:
            return
        # A preview that cannot be kept, for a full disk or a fact that is not plain, is only slower next time.
        with suppress(OSError, TypeError):
            text = json.dumps({**record, "tables": list(frames)})
            draft = self._folder / f"{key}.{os.urandom(4).hex()}"
            with zipfile.ZipFile(draft, "w") as archive:
                archive.writestr(_RECORD, text)
                for at, frame in enumerate(frames.values()):
                    archive.writestr(str(at), frame.write_ipc(None).getvalue())
            draft.replace(self._folder / key)
            self._evict()

    def _evict(self) -> None:
        entries = sorted(((path.stat(), path) for path in self._folder.iterdir()), key=lambda each: -each[0].st_mtime)
        size = 0
        for stat, path in entries:
            size += stat.st_size
            if size > limits.PREVIEW_CACHE_BYTES or time.time() - stat.st_mtime > limits.PREVIEW_CACHE_DAYS * 86_400:
                path.unlink(missing_ok=True)


def _digest(*parts: object) -> str:
    # An upgrade may change what a step gives, and always rewrites this file.
    release = Path(__file__).stat().st_mtime_ns
    return hashlib.sha256(repr((release, pl.__version__, parts)).encode(errors="replace")).hexdigest()

"""Write file on the workers. Each file is made whole in the shared folder, and the driver then publishes them."""

import shutil
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import cast

import polars as pl

from ...actions.context import Context, Row
from ...actions.writing_files import WriteFile
from ...model.template import Template
from ...model.touch import Touch
from ...values.hidden import column
from ...values.publishing import Publication, explaining_write_faults
from ..context import RunContext
from ..surroundings import Surroundings
from .job import Job
from .piece_context import Brief, PieceContext
from .pieces import Piece, SharedTable, Store, by_bucket, refuse_on_driver, scan

_FILE = "\ue001file"


class _Unwritten(RunContext):
    """Lets Write file check and count its files without making them."""

    target: Path | None = None

    @property
    def publishes(self) -> bool:
        return False

    def path(self, template: Template, row: Row | None = None, *, pattern: bool = False) -> Path:
        return self.target or super().path(template, row)

    def note(self, message: str) -> None:
        if not super().publishes:
            super().note(message)


class _Staging(PieceContext):
    """Lets Write file make one file, under a new name in the shared folder."""

    publishes = True
    target: Path

    def path(self, template: Template, row: Row | None = None, *, pattern: bool = False) -> Path:
        return self.target

    def fields_in(self, template: Template) -> list[str]:
        return []

    def permit(self, touch: Touch) -> None:
        """The driver has, and it will keep the log."""

    def set_fact(self, name: str, value: object) -> None: ...

    def was_published(self, what: str) -> None: ...


def writing(job: Job, table: SharedTable, surroundings: Surroundings) -> None:
    action, cluster, context = job.action, job.cluster, _Unwritten(surroundings, job.step)
    assert isinstance(action, WriteFile)
    context.tolerates_unknown = False
    fields = list(dict.fromkeys(context.fields_in(action.path)))
    keys = _distinct(job, table, fields) if fields else pl.DataFrame()
    action.apply(keys.lazy(), context)
    targets: dict[str, tuple[int, Path]] = {}
    paths = [context.path(action.path, row) for row in (keys.iter_rows(named=True) if fields else [None])]
    numbers = [targets.setdefault(str(path).casefold(), (len(targets), path))[0] for path in paths]
    files = [path for _, path in targets.values()]
    if not job.context.publishes:
        return
    with context.blaming("path"):
        for path in files:
            context.target = path
            for touch in action.touches(context):
                context.permit(touch)
    rows = {0: table.parts}
    if len(files) > 1:
        numbered = keys.with_columns(pl.Series(_FILE, numbers))
        rows = by_bucket(cluster.map(partial(_deal_by_file, cluster.store, numbered), table.parts))
    job.brief.answers["locale"] = context.locale
    task = partial(_write, cluster.store, job.brief, table.schema)
    made = cluster.map(task, [(path.name, rows[number]) for number, path in enumerate(files)])
    _publish(job, dict(zip(files, made, strict=True)))


def _write(store: Store, brief: Brief, schema: pl.Schema, share: tuple[str, list[Piece]]) -> Path:
    name, pieces = share
    context = _Staging(brief)
    context.target = store.new_path() / name
    dealt = [pl.defer(piece.read, schema=schema) for piece in pieces if piece.span]
    brief.action.apply(pl.concat(dealt) if dealt else scan(pieces, schema), cast(Context, context))
    return context.target


def _distinct(job: Job, table: SharedTable, fields: Sequence[str]) -> pl.DataFrame:
    (piece,) = job.cluster.map(partial(_put_distinct, job.cluster.store, table.schema, fields), [table.parts])
    refuse_on_driver(piece.height)
    return piece.read()


def _put_distinct(store: Store, schema: pl.Schema, fields: Sequence[str], pieces: list[Piece]) -> Piece:
    return store.put(scan(pieces, schema).select(map(column, fields)).unique(maintain_order=True).collect())


def _deal_by_file(store: Store, numbered: pl.DataFrame, piece: Piece) -> dict[int, Piece]:
    rows, on = piece.read(), [column(name) for name in numbered.columns[:-1]]
    marked = rows.select(on).join(numbered, on=on, how="left", nulls_equal=True, maintain_order="left")
    return store.deal(rows, marked[_FILE])


def _publish(job: Job, made: dict[Path, Path]) -> None:
    """All are brought beside their targets before any takes its place."""
    with ExitStack() as stack:
        publications = {}
        for path, finished in made.items():
            with explaining_write_faults(path):
                path.parent.mkdir(parents=True, exist_ok=True)
                publications[path] = publication = Publication(path)
                stack.callback(publication.discard)
                shutil.move(finished, publication.temporary)
        job.context.tick()
        for path, publication in publications.items():
            publication.publish()
            job.context.was_published(str(path))

"""Write file on the workers. Each file is made whole in the shared folder, and the driver then publishes them."""

import shutil
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import polars as pl

from ...actions.writing_files import WriteFile
from ...formats.writing import WriteOptions, format_of, write_rows
from ...model.names import plural
from ...values.hidden import column
from ...values.publishing import Publication, explaining_write_faults
from .cluster import NeedsDriver
from .job import Job
from .pieces import Piece, SharedTable, Store, by_bucket, refuse_on_driver, scan

_FILE = "\ue001file"


@dataclass(frozen=True, slots=True)
class _Writer:
    store: Store
    schema: pl.Schema
    options: WriteOptions

    def write(self, share: tuple[str, list[Piece]]) -> Path:
        name, pieces = share
        path = self.store.new_path() / name
        parts = [piece.read().lazy() for piece in pieces if piece.span]
        write_rows(pl.concat(parts) if parts else scan(pieces, self.schema), path, self.options)
        return path


def writing(job: Job, table: SharedTable) -> None:
    action, context, cluster = job.action, job.context, job.cluster
    assert isinstance(action, WriteFile)
    fields = context.fields_in(action.path)
    with context.blaming("path"):
        keys = _distinct(job, table, fields) if fields else pl.DataFrame()
        targets: dict[str, tuple[int, Path]] = {}
        paths = [context.path(action.path, row) for row in (keys.iter_rows(named=True) if fields else [None])]
        numbers = [targets.setdefault(str(path).casefold(), (len(targets), path))[0] for path in paths]
        files = [path for _, path in targets.values()]
        for path in files:
            action._check(path, context)
            if format_of(path) == "xlsx":
                raise NeedsDriver
        for path in files if context.publishes else ():
            context.permit(action._touch(path, ""))
    context.set_fact("files", len(files))
    context.set_fact("path", str(files[0]) if len(files) == 1 else None)
    if not context.publishes:
        context.note(f"a run would write {files[0] if len(files) == 1 else plural(len(files), 'file')}.")
        return
    rows = {0: table.parts}
    if len(files) > 1:
        numbered = keys.with_columns(pl.Series(_FILE, numbers))
        rows = by_bucket(cluster.map(partial(_deal_by_file, cluster.store, numbered), table.parts))
    for_excel = action.for_ == "excel"
    locale = action.locale or (context.locale if for_excel else None)
    options = WriteOptions(action.separator, locale, action.encoding, for_excel, action.header)
    writer = _Writer(cluster.store, table.schema, options)
    made = cluster.map(writer.write, [(path.name, rows[number]) for number, path in enumerate(files)])
    _publish(job, dict(zip(files, made, strict=True)))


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

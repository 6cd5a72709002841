"""Reads files through the readers alone, with no workbook or runner around them."""

import io
import struct
import tempfile
import zipfile
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path

import openpyxl
import polars as pl

from chainsheet.engine.formats.options import ReadOptions
from chainsheet.engine.formats.reading import read_sources
from chainsheet.engine.formats.source import Source
from chainsheet.engine.values.converting import parse_declaration
from chainsheet.engine.values.hidden import ORIGIN_ROW, only_visible


@dataclass
class Read:
    """Stands in for an action's context, and holds what was read."""

    checking: bool = False
    limit: int | None = None
    exact: bool = True
    takes_bad_rows: bool = False
    locale: str | None = None
    temp_folder: Path | None = None
    partial: bool = False
    notes: list = field(default_factory=list)
    bad: list = field(default_factory=list)
    all_columns: pl.DataFrame | None = None

    def reject(self, rows, faults):
        held = rows.collect()
        for fault in faults:
            self.bad += held.filter(fault.where).select(ORIGIN_ROW, fault.message.alias("message")).rows()
        return held.remove(pl.any_horizontal(fault.where for fault in faults)).lazy()

    def note(self, message):
        self.notes.append(message)

    def was_partial(self):
        self.partial = True

    def tick(self):
        pass

    @property
    def frame(self):
        return only_visible(self.all_columns)

    @property
    def table(self):
        return [self.frame.columns, *map(list, self.frame.rows())]

    @property
    def log(self):
        return "\n".join(self.notes)


def as_source(content, name="input"):
    if isinstance(content, Path):
        return Source(content.name, content)
    return Source(name, data=content.encode() if isinstance(content, str) else content)


def read(*contents, run=None, declared=None, columns=None, **settings):
    """Each content is text, bytes or a path. `columns` are those that the plan goes on to use."""
    options = ReadOptions(
        declared={name: parse_declaration(text) for name, text in (declared or {}).items()},
        workbook_locale=(run or {}).get("locale"),
        **settings,
    )
    sources = [as_source(content, f"file {number}") for number, content in enumerate(contents, 1)]
    with tempfile.TemporaryDirectory() as folder:
        result = Read(temp_folder=Path(folder), **(run or {}))
        rows = read_sources(sources, options, result)
        result.all_columns = (rows.select(columns) if columns else rows).collect()
    return result


def workbook(rows, *, merges=(), edit=None):
    book = openpyxl.Workbook()
    book.active.title = "Data"
    for row in rows:
        book.active.append(row)
    for area in merges:
        book.active.merge_cells(area)
    if edit:
        edit(book.active)
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def zipped(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return content.getvalue()


def rewritten(content, part, change):
    """A workbook with one part's bytes passed through `change`."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    return zipped(members | {part: change(members[part])})


def binary_workbook(rows):
    """An xlsb, with records as [MS-XLSB] lays them out. Bytes stand for an error value's code."""

    def record(kind, data=b""):
        return (bytes([kind]) if kind < 128 else bytes([kind & 127 | 128, kind >> 7])) + bytes([len(data)]) + data

    def cell(column, value):
        place = struct.pack("<II", column, 0)
        if isinstance(value, str):
            return record(6, place + struct.pack("<I", len(value)) + value.encode("utf-16-le"))
        return record(3, place + value) if isinstance(value, bytes) else record(5, place + struct.pack("<d", value))

    parts = [record(129), record(148, struct.pack("<4I", 0, len(rows) - 1, 0, len(rows[0]) - 1)), record(145)]
    for number, row in enumerate(rows):
        parts += [record(0, struct.pack("<I", number) + bytes(13)), *map(cell, range(len(row)), row, strict=True)]
    blank = (files("pyopenvba") / "_templates/blank_files/blank_workbook.xlsb").read_bytes()
    return rewritten(blank, "xl/worksheets/sheet1.bin", lambda _: b"".join([*parts, record(146), record(130)]))

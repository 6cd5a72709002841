"""The settings that make mails out of rows."""

import re
from collections.abc import Iterator, Sequence
from html import escape, unescape
from pathlib import Path
from uuid import uuid4
lazy from glob import glob

import polars as pl
from msgspec import Struct
from pydantic import BaseModel, ConfigDict, Field

from ...formulas import as_text
from ...model.names import find, fold
from ...model.problems import ChainsheetError
from ...model.template import Placeholder, Template
from ...model.touch import Place, Touch
from ...services.mail.message import Mail
from ...values.hidden import column, only_visible, visible
from ..context import Context, Row
from ..settings import Columns, FilePath, Names, Text
from .keys import group_keys
from .naming import named_column
lazy from ...formats.writing import write_rows

MOST_TABLE_ROWS = 1_000
_CELL = "border:1px solid #c9d6dc;padding:4px 8px;vertical-align:top"


class Letter(Struct, frozen=True):
    mail: Mail
    rows: Sequence[int]
    """The positions of the rows that it is about."""


class WritesLetters(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True, arbitrary_types_allowed=True)

    to: Text | None = Field(default=None, description="The addresses, separated by commas or semicolons.")
    cc: Text | None = Field(default=None, description="Who gets a copy.")
    bcc: Text | None = Field(default=None, description="Who gets a copy that the others do not see.")
    subject: Text | None = Field(default=None, description="The subject. ${rows} is the number of the mail's rows.")
    body: Text | None = Field(
        default=None, description="The text, or HTML if it starts with <. ${table} is where the table goes."
    )
    by: Columns = Field(default=(), description="Make one mail for each group of these columns.")
    table: Names = Field(default=(), description="The columns to show as a table of the mail's rows, or all.")
    attachments: FilePath | None = Field(
        default=None, description="Files to attach, separated by semicolons. A name may hold *."
    )
    attach_rows: FilePath | None = Field(
        default=None, description="Attach the mail's rows as a file of this name, such as Rejects.xlsx."
    )
    key: Text | None = Field(
        default=None, description="Names the occasion, such as ${Period}. A mail never goes twice with one key."
    )

    def attachment_touches(self, context: Context) -> Iterator[Touch]:
        return (Touch(Place.FILE, str(context.path(each, pattern=True))) for each in self._attachments())

    def fields(self, context: Context) -> list[str]:
        templates = (self.to, self.cc, self.bcc, self.subject, self.body, self.attachments, self.attach_rows, self.key)
        return list(dict.fromkeys(name for each in templates if each for name in context.fields_in(each)))

    def letters(self, rows: pl.DataFrame, context: Context) -> list[Letter]:
        """One for each group; else for each row if a field is named; else one."""
        shown = self._shown_columns(rows)
        if context.checking:
            for name in ("to", "cc", "bcc", "subject", "body", "key"):
                with context.blaming(name):
                    context.text(getattr(self, name) or Template("", ()), self._own_names(rows, ""))
        if context.checking or not (rows.height or context.conditional):
            return []
        data = only_visible(rows)
        letters = []
        for positions in self._groups(data, self.fields(context)):
            context.tick()
            letters.append(Letter(self._mail(data[positions], shown, context), positions))
        return letters

    def _groups(self, rows: pl.DataFrame, fields: Sequence[str]) -> list[list[int]]:
        if rows.is_empty() or not (self.by or fields):
            return [list(range(rows.height))]
        if not self.by:
            return [[position] for position in range(rows.height)]
        keys = group_keys(self.by, rows.schema)
        for name in (name for name in fields if name not in self.by):
            if rows.select((column(name).n_unique().over(keys) > 1).any()).item():
                raise ChainsheetError(
                    f"[{name}] differs within a group, so one mail cannot name it. Add it to by, or to table.",
                    setting="by",
                )
        numbered = rows.select(key=pl.struct(keys), position=pl.int_range(pl.len()))
        return numbered.group_by("key", maintain_order=True).agg("position")["position"].to_list()

    def _own_names(self, rows: pl.DataFrame, mark: str) -> dict[str, object]:
        own: dict[str, object] = {"rows": rows.height, "table": mark}
        return {name: value for name, value in own.items() if not find(name, rows.columns)}

    def _mail(self, rows: pl.DataFrame, shown: Sequence[str], context: Context) -> Mail:
        first = rows.row(0, named=True) if rows.height and rows.width else dict.fromkeys(rows.columns)
        mark = uuid4().hex
        row = first | self._own_names(rows, "")

        def text(template: Template | None) -> str:
            return context.text(template, row).strip() if template else ""

        is_html = bool(self.body and re.match(r"\s*<[A-Za-z!]", self.body.text))
        marked = first | self._own_names(rows, mark)
        body = context.text(self.body, marked, escape=_html_of if is_html else None) if self.body else ""
        body += f"\n\n{mark}" * bool(shown and mark not in body)
        plain, html = (_plain_of(body), body) if is_html else (body, _html_of(body) if shown else "")
        plain_table, html_table = _tables(rows.select(map(column, shown))) if shown else ("", "")
        return Mail(
            text(self.to),
            text(self.cc),
            text(self.bcc),
            " ".join(text(self.subject).split()),
            plain.replace(mark, plain_table).strip("\n"),
            html.replace(mark, html_table),
            [*self._files(row, context), *self._rows_file(rows, row, context)],
            text(self.key),
        )

    def _shown_columns(self, rows: pl.DataFrame) -> list[str]:
        placed = self.body and any(fold(each.name) == "table" for each in self.body.placeholders)
        if not self.table:
            return visible(rows.columns) if placed and not find("table", rows.columns) else []
        word = fold(self.table[0]) if len(self.table) == 1 and not find(self.table[0], rows.columns) else ""
        if word in ("all", "yes", "true", "no", "false"):
            return [] if word in ("no", "false") else visible(rows.columns)
        return list(dict.fromkeys(named_column(name, rows.columns, "table") for name in self.table))

    def _attachments(self) -> list[Template]:
        """Split where the user typed a semicolon or a line break, and never inside a value."""
        entries: list[list[str | Placeholder]] = [[]]
        for part in self.attachments.parts if self.attachments else ():
            first, *others = re.split(r"[;\n]", part) if isinstance(part, str) else [part]
            entries[-1].append(first)
            entries += [[other] for other in others]
        return [Template("", tuple(entry)) for entry in entries if any(str(part).strip() for part in entry)]

    def _files(self, row: Row, context: Context) -> Iterator[Path]:
        for template in self._attachments():
            pattern, path = context.path(template, row, pattern=True), context.path(template, row)
            context.permit(Touch(Place.FILE, str(path)))
            # A name that matches nothing stays, and is reported when its mail is checked.
            yield from [Path(found) for found in sorted(glob(str(pattern)))] or [path]  # noqa: PTH207

    def _rows_file(self, rows: pl.DataFrame, row: Row, context: Context) -> list[Path]:
        if not self.attach_rows:
            return []
        path = context.temp_folder / uuid4().hex / context.path(self.attach_rows, row).name
        path.parent.mkdir()
        with context.blaming("attach rows"):
            write_rows(rows.lazy(), path)
        return [path]


def _html_of(text: str) -> str:
    return re.sub(r"\r\n?|\n", "<br>\n", escape(text))


def _plain_of(html: str) -> str:
    broken = re.sub(r"(?i)<br\s*/?>\n?|</(p|div|li|tr|h\d)>\n?", "\n", html)
    return unescape(re.sub(r"(?is)<(style|head)\b.*?</\1>|<[^<>]*>", "", broken))


def _tables(rows: pl.DataFrame) -> tuple[str, str]:
    """As aligned text and as HTML."""
    texts = rows.head(MOST_TABLE_ROWS).select(
        as_text(column(name), dtype).fill_null("").alias(name) for name, dtype in rows.schema.items()
    )
    lines = [[" ".join(cell.split()) for cell in line] for line in (rows.columns, *texts.rows())]
    widths = [min(max(map(len, cells)), 60) for cells in zip(*lines, strict=True)]
    numeric = [dtype.is_numeric() for dtype in rows.dtypes]
    plain = "\n".join(
        "  ".join(
            cell.rjust(width) if right else cell.ljust(width)
            for cell, width, right in zip(line, widths, numeric, strict=True)
        ).rstrip()
        for line in lines
    )

    def html_row(tag: str, cells: Sequence[str]) -> str:
        styles = (f"{_CELL};text-align:{'right' if right else 'left'}" for right in numeric)
        inner = (f'<{tag} style="{style}">{_html_of(cell)}</{tag}>' for cell, style in zip(cells, styles, strict=True))
        return f"<tr>{''.join(inner)}</tr>\n"

    body = html_row("th", rows.columns) + "".join(html_row("td", cells) for cells in texts.rows())
    more = f"\nand {rows.height - MOST_TABLE_ROWS:,} more rows" if rows.height > MOST_TABLE_ROWS else ""
    return plain + more, f'<table style="border-collapse:collapse">\n{body}</table>{more}'

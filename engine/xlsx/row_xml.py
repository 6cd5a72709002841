"""The XML of a table's rows, built by polars a slice at a time, around whatever else those rows hold."""

from collections.abc import Mapping, Sequence
from functools import cached_property, partial
lazy from html import escape

import polars as pl
from msgspec import Struct

from ..model.cells import column_letters
from .sheet_rows import SheetRows, any_column
from .value_xml import joined, value_cells
from .zipping import Piece

_CELLS_PER_SLICE = 100_000
_HINTS = r' (?:spans|[a-zA-Z0-9]+:dyDescent)="[^"]*"'
_CONTENT = r"[^<]*(?:<[/fitv][^<]*)*"

_ROW, _LABEL, _XML = pl.col("row"), pl.col("label"), pl.col("xml")


class Formula(Struct, frozen=True):
    pattern: tuple[str | int, ...]
    """As `references.fill_pattern` gives it."""
    is_array: bool = False
    metadata: str | None = None
    """What marks an array formula as one of the dynamic kind."""


class ColumnFill(Struct, frozen=True):
    style: str
    values: pl.Series | None = None
    formula: Formula | None = None
    first_formula: Formula | None = None
    """For the first row, where it differs, as that of a running total does."""
    old_column: int | None = None
    """The column whose cells hand on their own styles, if these are among `fitting_styles`."""
    fitting_styles: Sequence[str] = ()


class Fill(Struct, frozen=True, dict=True):
    """Every cell from `left` to `right` is replaced: by one of `columns`, or by nothing."""

    left: int
    right: int
    first_row: int
    columns: Sequence[ColumnFill]
    usual_styles: Mapping[int, str]
    """By column, the style of a cell that the user has not singled out."""
    date1904: bool
    unhide: bool

    def pieces(self, rows: SheetRows, first_row: int, last_row: int) -> list[Piece]:
        step = _CELLS_PER_SLICE // max(self.right - self.left + 1, 1)
        bounds = [(first, min(first + step - 1, last_row)) for first in range(first_row, last_row + 1, step)]
        return [partial(self._slice, first, last, rows.between(first, last)) for first, last in bounds]

    def _slice(self, first: int, last: int, old: bytes | memoryview) -> bytes:
        kept = self._kept(old)
        if self.columns:
            values = self._values.slice(first - self.first_row, last - first + 1)
            frame = pl.DataFrame([pl.int_range(first, last + 1, eager=True).alias("row"), *values])
            if kept is not None:
                frame = frame.join(kept, on="row", how="left", maintain_order="left")
        elif kept is None:
            return b""
        else:
            frame = kept.filter(pl.any_horizontal(pl.col("settings", "before", "after") != ""))
        row = self._plain_row if kept is None else self._row(kept.columns)
        labelled = frame.lazy().with_columns(label=_ROW.cast(pl.String))
        return bytes(labelled.select(row.str.join("").cast(pl.Binary)).collect(engine="in-memory").item())

    @cached_property
    def _values(self) -> pl.DataFrame:
        given = {f"value{index}": column.values for index, column in enumerate(self.columns)}
        return pl.DataFrame({name: values for name, values in given.items() if values is not None})

    @cached_property
    def _contents(self) -> list[list[str | pl.Expr]]:
        """For each column, what follows a cell's address and style."""
        return [
            value_cells(self._values[f"value{index}"], self.date1904)
            if column.values is not None
            else self._formula_cells(column, column_letters(self.left + index))
            for index, column in enumerate(self.columns)
        ]

    @cached_property
    def _plain_row(self) -> pl.Expr:
        return self._row(())

    def _row(self, kept: Sequence[str]) -> pl.Expr:
        """`kept` names the columns that hold what stays of the old rows."""
        settings, before, after = (pl.col(name) if kept else "" for name in ("settings", "before", "after"))
        pieces: list[str | pl.Expr] = ['<row r="', _LABEL, '"', settings, ">", before]
        for index, column in enumerate(self.columns):
            pieces += [f'<c r="{column_letters(self.left + index)}', _LABEL, '"']
            if (own_style := f"style{column.old_column}") in kept:
                style = pl.when(pl.col(own_style).is_in(column.fitting_styles)).then(own_style)
                pieces += [' s="', style.otherwise(pl.lit(column.style)), '"']
            elif column.style != "0":
                pieces.append(f' s="{column.style}"')
            pieces += self._contents[index]
        return joined([*pieces, after, "</row>"])

    def _formula_cells(self, column: ColumnFill, letters: str) -> list[str | pl.Expr]:
        if column.formula is None:
            return ["/>"]
        usual = _formula_cells(column.formula, letters)
        if column.first_formula is None or column.first_formula == column.formula:
            return usual
        first = joined(_formula_cells(column.first_formula, letters))
        return [pl.when(_ROW.eq(self.first_row)).then(first).otherwise(joined(usual))]

    def _kept(self, old: bytes | memoryview) -> pl.DataFrame | None:
        """What stays of the old rows; None if they hold only plain cells of the table, as is usual."""
        if not old:
            return None
        by_style: dict[str, list[str]] = {}
        for column in range(self.left, self.right + 1):
            by_style.setdefault(self.usual_styles[column], []).append(column_letters(column))
        usual = "|".join(
            rf'(?:{"|".join(letters)})[0-9]+"(?: s="{style}"){"?" * (style == "0")}'
            for style, letters in by_style.items()
        )
        plain_cells = rf'(?:<c r="(?:{usual})(?: (?:t|cm|vm)="[a-zA-Z0-9]+")*/?>{_CONTENT})*'
        text = pl.Series("xml", [bytes(old)]).cast(pl.String)
        if text.str.contains(rf'^\s*(?:<row r="[0-9]+"(?:{_HINTS})*/?>\s*(?:</row>\s*)?{plain_cells})*$').item():
            return None
        rows = text.str.split('<row r="').explode().slice(1).to_frame()

        def cells(last: int) -> str:
            # Polars joins alternatives that start alike, after which an empty cell would swallow the next.
            return rf'(?s:\s*<c r="{any_column(1, last)}[0-9]+"[^>]*?(?:/>|>.*?</c>))*'

        dropped = _HINTS + (r'| hidden="[a-zA-Z0-9]+"' if self.unhide else "")
        inner = _XML.str.replace(r"^[^>]*>", "").str.strip_chars_end().str.strip_suffix("</row>")
        kept = rows.select(
            _XML,
            row=_XML.str.extract(r"^(\d+)").cast(pl.Int64),
            settings=_XML.str.extract(r'^[0-9]+"([^>]*?)\s*/?>').str.replace_all(dropped, ""),
            before=inner.str.extract(f"^{cells(self.left - 1)}", 0) if self.left > 1 else pl.lit(""),
            after=inner.str.replace(f"^{cells(self.right)}", ""),
        )
        middle = inner.str.strip_prefix(pl.col("before")).str.strip_suffix(pl.col("after"))
        singled_out = kept.filter(~middle.str.contains(rf"^\s*{plain_cells}$")).select("row", "xml")
        sources = {column.old_column for column in self.columns if column.old_column}
        if sources and not singled_out.is_empty():
            styles = {f"style{source}": _own_style(source) for source in sources}
            kept = kept.join(singled_out.select("row", **styles), on="row", how="left", maintain_order="left")
        return kept.drop("xml")


def _own_style(column: int) -> pl.Expr:
    tag = _XML.str.extract(rf'<c r="{column_letters(column)}[0-9]+"[^>]*', 0)
    return pl.when(tag.is_not_null()).then(tag.str.extract(r' s="(\d+)"').fill_null("0"))


def _formula_cells(formula: Formula, letters: str) -> list[str | pl.Expr]:
    """With no saved result: a stale one would look like an answer."""
    opening: list[str | pl.Expr] = [f' cm="{formula.metadata}">' if formula.metadata else ">"]
    opening += [f'<f t="array" ref="{letters}', _LABEL, '">'] if formula.is_array else ["<f>"]
    text = [
        escape(piece, quote=False) if isinstance(piece, str) else (_ROW + piece).cast(pl.String)
        for piece in formula.pattern
    ]
    return [*opening, *text, "</f></c>"]

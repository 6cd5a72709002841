"""The XML of a table's rows, built by polars a slice at a time, around whatever else those rows hold."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from html import escape

import polars as pl

from ..model.cells import column_letters
from .serials import epoch, first_day
from .sheet_rows import SheetRows, any_column
from .zipping import Piece

_CELLS_PER_SLICE = 100_000
_DAY = 86_400_000_000
_LAST_DAY = 2_932_896
_NEEDS_CARE = r"[&<>\x00-\x1f\x{fffe}\x{ffff}]|_x|^\s|\s$"
_ESCAPES = {
    **{chr(code): f"_x{code:04X}_" for code in (*range(32), 0xFFFE, 0xFFFF) if chr(code) not in "\t\n"},
    "\r": "&#13;",
    "&": "&amp;",
    "<": "&lt;",
    ">": "&gt;",
}
_TEXT = (' t="inlineStr"><is><t>', "</t></is></c>")
_SPACED_TEXT = (' t="inlineStr"><is><t xml:space="preserve">', "</t></is></c>")
_NUMBER = ("><v>", "</v></c>")
_HINTS = r' (?:spans|\w+:dyDescent)="[^"]*"'
_CONTENT = r"[^<]*(?:<[^c][^<]*)*"

_ROW, _LABEL, _XML = pl.col("row"), pl.col("label"), pl.col("xml")


@dataclass(frozen=True, slots=True)
class Formula:
    pattern: tuple[str | int, ...]
    """As `references.fill_pattern` gives it."""
    is_array: bool = False
    metadata: str | None = None
    """What marks an array formula as one of the dynamic kind."""


@dataclass(frozen=True, slots=True)
class ColumnFill:
    style: str
    values: pl.Series | None = None
    formula: Formula | None = None
    first_formula: Formula | None = None
    """For the first row, where it differs, as that of a running total does."""
    old_column: int | None = None
    """The column whose cells hand on their own styles, if these are among `fitting_styles`."""
    fitting_styles: Sequence[str] = ()


@dataclass(frozen=True, slots=True)
class Fill:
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
        step = max(_CELLS_PER_SLICE // (self.right - self.left + 1), 1)
        bounds = [(first, min(first + step - 1, last_row)) for first in range(first_row, last_row + 1, step)]
        return [partial(self._slice, first, last, rows.between(first, last)) for first, last in bounds]

    def _slice(self, first: int, last: int, old: memoryview) -> bytes:
        kept = self._kept(old)
        if self.columns:
            frame = pl.int_range(first, last + 1, eager=True).alias("row").to_frame()
            if kept is not None:
                frame = frame.join(kept, on="row", how="left", maintain_order="left")
        elif kept is None:
            return b""
        else:
            frame = kept.filter(pl.any_horizontal(pl.col("settings", "before", "after") != ""))
        inputs, cells = [_ROW.cast(pl.String).alias("label")], list[str | pl.Expr]()
        for index, column in enumerate(self.columns):
            letters, own_style = column_letters(self.left + index), f"style{column.old_column}"
            cells += [f'<c r="{letters}', _LABEL, '"']
            if own_style in frame.columns:
                style = pl.when(pl.col(own_style).is_in(column.fitting_styles)).then(own_style)
                cells += [' s="', style.otherwise(pl.lit(column.style)), '"']
            elif column.style != "0":
                cells.append(f' s="{column.style}"')
            if column.values is None:
                cells += self._formula_cells(column, letters) if column.formula else ["/>"]
            else:
                values = column.values.slice(first - self.first_row, last - first + 1).alias(f"value{index}")
                frame = frame.with_columns(values)
                cells += _value_cells(values, self.date1904)
        if kept is None:
            row = ['<row r="', _LABEL, '">', *cells, "</row>"]
        else:
            row = [
                '<row r="',
                _LABEL,
                '"',
                pl.col("settings"),
                ">",
                pl.col("before"),
                *cells,
                pl.col("after"),
                "</row>",
            ]
        text = io.BytesIO()
        built = frame.with_columns(inputs).select(_joined(row))
        built.write_csv(text, include_header=False, quote_style="never", line_terminator="")
        return text.getvalue()

    def _formula_cells(self, column: ColumnFill, letters: str) -> list[str | pl.Expr]:
        assert column.formula
        usual = _formula_cells(column.formula, letters)
        if column.first_formula in (None, column.formula):
            return usual
        assert column.first_formula
        first = _joined(_formula_cells(column.first_formula, letters))
        return [pl.when(_ROW == self.first_row).then(first).otherwise(_joined(usual))]  # noqa: SIM300

    def _kept(self, old: memoryview) -> pl.DataFrame | None:
        """What stays of the rows that hold more than plain cells of the table. Usually none does."""
        if not old:
            return None
        by_style: dict[str, list[str]] = {}
        for column in range(self.left, self.right + 1):
            by_style.setdefault(self.usual_styles[column], []).append(column_letters(column))
        usual = "|".join(
            rf'(?:{"|".join(letters)})\d+"(?: s="{style}"){"?" * (style == "0")}' for style, letters in by_style.items()
        )
        plain_cells = rf'(?:<c r="(?:{usual})(?: (?:t|cm|vm)="\w+")*/?>{_CONTENT})*$'
        rows = pl.Series("xml", str(old, "utf-8").split('<row r="')[1:], pl.String).to_frame()
        rows = rows.filter(~_XML.str.contains(rf'^\d+"(?:{_HINTS})*/?>\s*(?:</row>\s*)?{plain_cells}'))
        if rows.is_empty():
            return None

        def cells(last: int) -> str:
            return rf'(?s:\s*<c r="{any_column(1, last)}\d+"(?:[^>]*/>|[^>]*>.*?</c>))*'

        dropped = _HINTS + (r'| hidden="\w+"' if self.unhide else "")
        inner = _XML.str.replace(r"^[^>]*>", "").str.strip_chars_end().str.strip_suffix("</row>")
        kept = rows.select(
            _XML,
            row=_XML.str.extract(r"^(\d+)").cast(pl.Int64),
            settings=_XML.str.extract(r'^\d+"([^>]*?)\s*/?>').str.replace_all(dropped, ""),
            before=inner.str.extract(f"^{cells(self.left - 1)}", 0) if self.left > 1 else pl.lit(""),
            after=inner.str.replace(f"^{cells(self.right)}", ""),
        )
        middle = inner.str.strip_prefix(pl.col("before")).str.strip_suffix(pl.col("after"))
        singled_out = kept.filter(~middle.str.contains(rf"^\s*{plain_cells}")).select("row", "xml")
        sources = {column.old_column for column in self.columns if column.old_column}
        if sources and not singled_out.is_empty():
            styles = {f"style{source}": _own_style(source) for source in sources}
            kept = kept.join(singled_out.select("row", **styles), on="row", how="left", maintain_order="left")
        return kept.drop("xml")


def _own_style(column: int) -> pl.Expr:
    tag = _XML.str.extract(rf'<c r="{column_letters(column)}\d+"[^>]*', 0)
    return pl.when(tag.is_not_null()).then(tag.str.extract(r' s="(\d+)"').fill_null("0"))


def _joined(pieces: Sequence[str | pl.Expr]) -> pl.Expr:
    merged: list[str | pl.Expr] = []
    for piece in pieces:
        if isinstance(piece, str) and merged and isinstance(merged[-1], str):
            merged[-1] += piece
        else:
            merged.append(piece)
    return pl.concat_str([pl.lit(piece) if isinstance(piece, str) else piece for piece in merged], ignore_nulls=True)


def _formula_cells(formula: Formula, letters: str) -> list[str | pl.Expr]:
    """With no saved result: a stale one would look like an answer."""
    opening: list[str | pl.Expr] = [f' cm="{formula.metadata}">' if formula.metadata else ">"]
    opening += [f'<f t="array" ref="{letters}', _LABEL, '">'] if formula.is_array else ["<f>"]
    text = [
        escape(piece, quote=False) if isinstance(piece, str) else (_ROW + piece).cast(pl.String)
        for piece in formula.pattern
    ]
    return [*opening, *text, "</f></c>"]


def _value_cells(values: pl.Series, date1904: bool) -> list[str | pl.Expr]:
    """What follows a cell's address and style. Only what this slice needs is tested for on each row."""
    value, dtype = pl.col(values.name), values.dtype
    (opening, closing), text = _NUMBER, value.cast(pl.String)
    odd: tuple[pl.Expr, pl.Expr] | None = None
    if dtype == pl.String:
        opening, closing = _TEXT
        odd = value == "", pl.lit("/>")
        if values.str.contains(_NEEDS_CARE).any():
            (opening, closing), text = _SPACED_TEXT, _escaped(value)
    elif dtype == pl.Boolean:
        opening, text = ' t="b"><v>', pl.when(value).then(pl.lit("1")).otherwise(pl.lit("0"))
    elif dtype.is_float():
        odd = ~value.is_finite(), pl.lit(' t="e"><v>#NUM!</v></c>')
    elif dtype == pl.Time:
        text = (value.to_physical() / (_DAY * 1000.0)).cast(pl.String)
    elif dtype == pl.Duration:
        text = (value.dt.total_microseconds() / _DAY).cast(pl.String)
    elif dtype.is_temporal():
        day = value.cast(pl.Date)
        days = value.to_physical() if dtype == pl.Date else value.dt.epoch("us") / _DAY
        text = (days + (epoch(False).replace(1970, 1, 1) - epoch(date1904)).days).cast(pl.String)
        as_text = value.dt.to_string("%Y-%m-%d" if dtype == pl.Date else "%Y-%m-%d %H:%M:%S%.f")
        odd = (day < first_day(date1904)) | (day.to_physical() > _LAST_DAY), _joined([_TEXT[0], as_text, _TEXT[1]])
    if odd and values.to_frame().select(odd[0].any()).item():
        usual = pl.when(odd[0]).then(odd[1]).otherwise(_joined([opening, text, closing]))
        return [pl.when(value.is_null()).then(pl.lit("/>")).otherwise(usual)]
    if values.has_nulls():
        present = pl.when(value.is_not_null())
        return [
            present.then(pl.lit(opening)).otherwise(pl.lit("/>")),
            present.then(text),
            present.then(pl.lit(closing)),
        ]
    return [opening, text, closing]


def _escaped(text: pl.Expr) -> pl.Expr:
    like_an_escape = text.str.contains(r"_x[0-9A-Fa-f]{4}[_\x00-\x1f]")
    text = pl.when(like_an_escape).then(text.str.replace_all("_(x[0-9A-Fa-f]{4})", "_x005F_${1}")).otherwise(text)
    return text.str.replace_many(_ESCAPES)

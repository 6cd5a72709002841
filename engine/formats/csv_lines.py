"""Which records of delimited text are regular, once the usual liberties in them are put right."""

import polars as pl

from .csv_layout import Layout

TEXT = "text"
_WIDEST_PATTERN = 1_000
_WIDEST_SEARCH = 200
"""Past so many columns, the search for whole records is slower than reading each in Python."""
_FEW_IN = 8
_QUOTED = '"(?:[^"]|"")*"'


class Grammar:
    """The patterns for one file's records."""

    def __init__(self, layout: Layout, *, pads: bool) -> None:
        self._layout, self._pads = layout, pads
        mark = self._mark = f"\\x{ord(layout.separator):02x}"
        value = f'[^"{mark}]*' if layout.width > _WIDEST_PATTERN else rf'(?:{_QUOTED}|[^"{mark}\r\n]*)'
        self._record = rf"{value}(?:{mark}{value}){{{layout.width - 1}}}\r?"

    def parts(self, text: str, *, by_lines: bool) -> pl.DataFrame:
        """Each whole record and each other line, and whether it is `empty` or `regular`.

        `start` is its first character, and `place` and `last` are its first and last lines, all from 0.
        """
        part = pl.col(TEXT)
        lines = self._placed(pl.Series(TEXT, [text[:-1]]).str.split("\n")).with_columns(regular=self._is_regular(part))
        # A few odd lines are sooner read one by one than the whole text is searched again.
        odd = (~lines["regular"] & ~lines["empty"]).sum()
        if by_lines or self._layout.width > _WIDEST_SEARCH or odd * _FEW_IN < lines.height:
            return lines
        records = pl.Series(TEXT, [text]).str.extract_all(rf"{self._record}\n|[^\n]*\n")
        return (
            self._placed(records.list.eval(pl.element().str.strip_suffix("\n")))
            .with_columns(self._evened(part))
            .with_columns(regular=self._is_regular(part) & ~self._may_be_rows(part))
        )

    def _placed(self, parts: pl.Series) -> pl.DataFrame:
        part = pl.col(TEXT)
        size = part.str.len_chars().cast(pl.Int64) + 1
        height = part.str.count_matches("\n", literal=True).cast(pl.Int64) + 1
        # In a table of one column, a pair of quotes is how a blank value is told from an empty line.
        empty = rf'^(?:[\s{self._mark}]|"")*$' if self._layout.width > 1 else r"^\s*$"
        return (
            parts.explode(empty_as_null=False)
            .to_frame()
            .with_columns(
                self._with_stray_quotes_escaped(part),
                place=height.cum_sum() - height,
                last=height.cum_sum() - 1,
                start=size.cum_sum() - size,
                empty=part.str.contains(empty),
            )
        )

    def _is_regular(self, part: pl.Expr) -> pl.Expr:
        return part.str.contains(f"^{self._record}$") & self._leaves_unnamed_empty(part)

    def _may_be_rows(self, record: pl.Expr) -> pl.Expr:
        """Whether its first and last lines could each be a row, which stray quotes have joined."""
        mark, width = self._mark, self._layout.width
        wide = rf"(?:[^\n{mark}]*{mark}){{{width - 1}}}[^\n]*"
        has_sign = record.str.contains(rf'[0-9][^\n]*$|{mark}"\r?\n')
        return record.str.contains(rf"^{wide}\n(?s:.*\n)?{wide}$") & has_sign & (width > 1)

    def _with_stray_quotes_escaped(self, line: pl.Expr) -> pl.Expr:
        """In a line where no value starts with a quote, any quote is part of a value, as in 27" screen."""
        mark = self._mark
        has_only_strays = line.str.contains('"', literal=True) & ~line.str.contains(f'(?:^|{mark}) *"')
        strays = pl.when(has_only_strays).then(line).str.strip_chars_end("\r").str.replace_all('"', '""', literal=True)
        return strays.str.replace_all(f'[^{mark}]*"[^{mark}]*', '"${0}"').fill_null(line)

    def _evened(self, line: pl.Expr) -> pl.Expr:
        """Without spaces around its quotes, and with the table's width if only blanks are missing or to spare."""
        layout, mark = self._layout, self._mark
        if layout.separator == " ":
            return line
        value = rf'(?: *{_QUOTED} *|[^"{mark}\r\n]*)'
        least = 0 if self._pads else max(layout.names)
        spare = f"(?:{mark} *)*" if layout.last_is_filled else ""
        loose = rf"^{value}(?:{mark}{value}){{{least},{layout.width - 1}}}{spare}\r?$"
        uneven = pl.when(~line.str.contains(f"^{self._record}$") & line.str.contains(loose)).then(line)
        ample = uneven.str.strip_chars_end("\r") + layout.separator * layout.width
        tight = ample.str.replace_all(f' *({_QUOTED}) *({mark})|([^"]*{mark})', "${1}${2}${3}")
        return tight.str.extract(f"^{self._record}", 0).fill_null(line)

    def _leaves_unnamed_empty(self, line: pl.Expr) -> pl.Expr:
        layout, mark = self._layout, self._mark
        if len(layout.names) == layout.width:
            return pl.lit(True)
        values = (f'(?:{_QUOTED}|[^"{mark}]*)' if place in layout.names else "" for place in range(layout.width))
        return line.str.contains(rf"^{mark.join(values)}\r?$")

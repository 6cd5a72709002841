"""Writing CSV."""

import codecs
from collections.abc import Iterable
from typing import IO

import polars as pl

from ..model.problems import ChainsheetError
from ..values.hidden import column
from ..values.inference import infer_series
from ..values.plain_text import plain_text

FORMULA_START = r"'*[-=+@\t\r]"
_HARMLESS = r"^(?:-|[-+]?[0-9][0-9.,:]*(?:%|e[-+]?[0-9]+)?)$"
_THOUSANDS = r"^-?[1-9][0-9]{0,2}\.[0-9]{3}$"
_SAMPLE = 1_000


def write_csv(
    batches: Iterable[pl.DataFrame],
    schema: pl.Schema,
    file: IO[bytes],
    *,
    separator: str,
    decimal_comma: bool,
    encoding: str | None,
    for_excel: bool,
    header: bool,
) -> None:
    """For Excel: with the mark that makes it take UTF-8, and with no text that it would run as a formula."""
    encoder = codecs.getincrementalencoder(encoding)() if encoding else None
    line_end = "\r\n" if for_excel else "\n"
    if for_excel and not encoding:
        file.write(codecs.BOM_UTF8)

    def write(rows: pl.DataFrame, quoted: Iterable[str] = ()) -> None:
        fields = _fields(rows, set(quoted), separator, decimal_comma, for_excel)
        target = None if encoder else file
        blank = '""' if rows.width == 1 else ""
        text = fields.write_csv(
            target,
            include_header=False,
            separator=separator,
            line_terminator=line_end,
            quote_style="never",
            null_value=blank,
        )
        if encoder and text:
            try:
                file.write(encoder.encode(text))
            except UnicodeEncodeError as error:
                raise ChainsheetError(
                    f"'{error.object[error.start]}' cannot be written in {encoding}. Leave encoding blank for UTF-8.",
                    setting="encoding",
                ) from None

    if header:
        write(pl.DataFrame({name: [name] for name in schema}))
    undecided = {name for name, dtype in schema.items() if dtype == pl.String}
    quoted = set()
    for rows in batches:
        for name in [name for name in undecided if rows[name].count()]:
            undecided.remove(name)
            if _would_get_a_type(rows[name]):
                quoted.add(name)
        write(rows, quoted)


def _would_get_a_type(texts: pl.Series) -> bool:
    """Such text is written in quotes, by which it is known for text when it is read back."""
    try:
        return infer_series(texts.drop_nulls().head(_SAMPLE)).dtype != pl.String
    except ChainsheetError:
        return True


def _fields(rows: pl.DataFrame, quoted: set[str], separator: str, decimal_comma: bool, for_excel: bool) -> pl.DataFrame:
    written = (_written(values, separator, decimal_comma) for values in rows)
    rows = rows.with_columns(value for value in written if value is not None)
    # Other separators are quoted too, so that no reader can take one for the file's own.
    special = (
        f'["\\r\\n,;\\t|\\x{ord(separator):02x}]'
        if rows.height == 1 or rows.width == 1
        else f'["\\r\\n\\x{ord(separator):02x}]'
    )
    texts = [name for name, dtype in rows.schema.items() if dtype == pl.String]
    risky = f"{special}|^{FORMULA_START}" if for_excel else special
    found = rows.select(column(name).str.contains(risky).any() for name in texts)
    changed = []
    for name in texts:
        text = column(name)
        if found[name].item() or name in quoted:
            if for_excel:
                runs = text.str.contains(f"^{FORMULA_START}") & ~text.str.contains(_HARMLESS)
                text = pl.when(runs).then("'" + text).otherwise(text)
            wrapped = '"' + text.str.replace_all('"', '""', literal=True) + '"'
            text = wrapped if name in quoted else pl.when(text.str.contains(special)).then(wrapped).otherwise(text)
            changed.append(text.alias(name))
    return rows.with_columns(changed)


def _written(values: pl.Series, separator: str, decimal_comma: bool) -> pl.Expr | None:
    """The column as text, where polars would not write it as Excel and our reader want it."""
    name, dtype = values.name, values.dtype
    if dtype.is_float() or dtype.is_decimal():
        text = column(name).cast(pl.String)
        if (decimal_comma or separator != ",") and _could_be_thousands(values):
            text += "0"
        elif not decimal_comma:
            return None
        return text.str.replace(".", ",", literal=True) if decimal_comma else text
    if dtype.is_integer() or dtype in (pl.String, pl.Date, pl.Null):
        return None
    return plain_text(column(name), dtype).alias(name)


def _could_be_thousands(numbers: pl.Series) -> bool:
    """Whether all are such as 1.125, which no reader can tell from 1125."""
    return all(some.cast(pl.String).str.contains(_THOUSANDS).all() for some in (numbers.head(10), numbers))

"""Values typed in a setting, read as the type of the column that they are meant for."""

import re
from collections.abc import Sequence

import polars as pl

from ...model.names import fold
from ...model.problems import ChainsheetError
from ...values.converting import convert_value
from ...values.inference import infer_series
from ...values.kinds import NUMERIC, Kind, kind_of

_QUOTED = re.compile(r'\s*["“„](.*)["”“]\s*', re.DOTALL)
_NAMED_SEPARATORS = {
    "space": " ",
    "tab": "\t",
    "line break": "\n",
    "comma": ",",
    "semicolon": ";",
    "none": "",
}


def unquoted(text: str) -> str:
    """Double quotes let a setting show spaces at its ends, or hold nothing at all."""
    quoted = _QUOTED.fullmatch(text)
    return quoted[1] if quoted else text


def value_text(typed: str) -> str:
    """Spaces around a value are strays, unless they are in quotes or are all that there is."""
    return unquoted(typed.strip() or typed)


def separator(text: str) -> str:
    return _NAMED_SEPARATORS.get(fold(text), unquoted(text))


def fitting_value(typed: str, dtype: pl.DataType, locale: str | None) -> pl.Expr | None:
    """The value, in a type that the column can take or be widened to, or None if it does not fit."""
    text, kind = value_text(typed), kind_of(dtype)
    if not text:
        return pl.lit(None, dtype)
    if kind is Kind.TEXT:
        return pl.lit(text)
    if kind is Kind.BLANK:
        return pl.lit(values_of([typed], locale)).first()
    for attempt in (kind, Kind.NUMBER) if kind in NUMERIC else (kind,):
        try:
            value = convert_value(text, attempt, locale)
        except ChainsheetError:
            continue
        return pl.lit(value, pl.Int64 if attempt is Kind.WHOLE else None)
    return None


def typed_value(text: str, name: str, dtype: pl.DataType, locale: str | None, setting: str) -> pl.Expr:
    value = fitting_value(text, dtype, locale)
    if value is None:
        raise misfit(text, name, dtype, setting)
    return value


def typed_series(
    texts: Sequence[str], name: str, dtype: pl.DataType, locale: str | None, setting: str = ""
) -> pl.Series:
    """With no `setting`, each text is the name of its own."""
    dtype = pl.String() if dtype == pl.Null else dtype
    values = [typed_value(text, name, dtype, locale, setting or f"[{text}]").alias(name) for text in texts]
    return pl.concat(map(pl.select, values), how="vertical_relaxed").to_series()


def misfit(text: str, name: str, dtype: pl.DataType, setting: str) -> ChainsheetError:
    return ChainsheetError(
        f"'{text}' does not fit [{name}], which is {kind_of(dtype)}. Type a value that does, or convert that "
        "column to text first.",
        setting=setting,
    )


def values_of(typed: Sequence[str], locale: str | None) -> pl.Series:
    """In the type that they all fit. Quotes around any of them make them text."""
    texts = pl.Series([value_text(text) or None for text in typed], dtype=pl.String)
    if not texts.count():
        return pl.Series([None] * len(typed))
    if any(unquoted(text) not in (text, "") for text in typed):
        return texts
    # As in a formula, 1.250 typed in a setting has a decimal point unless the workbook says otherwise.
    plain_numbers = texts.str.contains(r"^-?[0-9]+(\.[0-9]+)?$").all()
    return inferred(texts, locale or ("en-GB" if plain_numbers else None))


def inferred(texts: pl.Series, locale: str | None) -> pl.Series:
    """Text in the type that it all fits. What could be read in two ways stays text."""
    try:
        return infer_series(texts, locale)
    except ChainsheetError:
        return texts

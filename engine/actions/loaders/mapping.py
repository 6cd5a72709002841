"""One line of Transform's mapping: where a field's value comes from, and what is done to it."""

import re

import polars as pl
from msgspec import Struct

from ...formulas import as_text
from ...model.names import find, fold, suggest
from ...model.problems import ChainsheetError
from ...model.template import Placeholder, parse_template
from ...values.converting import conversion, misfit_fault, parse_declaration
from ...values.faults import Fault
from ...values.hidden import column, scratch_name, visible
from ...values.inference import Clues
from ...values.kinds import KIND_NAMES
from ..context import Context
from ..parts.keys import blank_as_null, single_spaced
from ..parts.naming import named_column
lazy from ...values.converting import convert_value
lazy from ...values.kinds import kind_of

_PROTECTED = r'"(?:[^"]|"")*"|\$\{[^{}]*\}|\[[^\[\]]*\]'
_WORDS = ("trim", "upper", "lower", "remove", "map", "default", "required")


class Mapped(Struct, frozen=True):
    rows: pl.LazyFrame
    value: str
    """The scratch column of `rows` that holds the field."""
    faults: list[Fault]


def mapped(rows: pl.LazyFrame, field: str, line: str, context: Context) -> Mapped:
    """`line` is a source and then steps, such as `[Price]; remove $; number; required`."""
    source, *steps = _split(line.replace("“", '"').replace("”", '"'), ";")
    name, faults = scratch_name(), list[Fault]()
    rows = rows.with_columns(_source(rows, source, context).alias(name))
    for step in filter(None, steps):
        dtype = rows.collect_schema()[name]
        word, _, rest = step.partition(" ")
        value, text = column(name), as_text(column(name), dtype)
        match fold(word):
            case "required":
                blank = blank_as_null(name, dtype).is_null()
                sound = ~pl.any_horizontal(pl.lit(False), *(fault.where.fill_null(False) for fault in faults))
                faults.append(Fault(blank & sound, field, "required", f"{field} is blank", f"[{field}]"))
                continue
            case "trim":
                result = single_spaced(text).replace("", None)
            case "upper":
                result = text.str.to_uppercase()
            case "lower":
                result = text.str.to_lowercase()
            case "remove":
                result = text.str.replace_all(_literal(rest, context), "", literal=True).replace("", None)
            case "default":
                result = _with_default(name, dtype, _literal(rest, context))
            case "map":
                pairs = _pairs(rest, context)
                other = pl.when(text.is_not_null()).then(pl.lit(pairs.pop("*") or None)) if "*" in pairs else text
                new = {old: new or None for old, new in pairs.items()}
                result = text.fill_null("").replace_strict(new, default=other, return_dtype=pl.String)
            case kind if any(fold(step).startswith(known) for known in KIND_NAMES) or kind in KIND_NAMES:
                declared = parse_declaration(step)
                clues = Clues(context.locale, provisional=context.partial)
                result = conversion(rows, name, declared, clues, shown_as=field)
                faults.append(misfit_fault(value, dtype, result, field, declared.kind))
            case _:
                raise ChainsheetError(
                    f"'{step}' is neither a clean-up nor a type.{suggest(word, [*_WORDS, *KIND_NAMES])} "
                    'Put text that holds a semicolon in "quotes".'
                )
        name = scratch_name()
        rows = rows.with_columns(result.alias(name))
    return Mapped(rows, name, faults)


def _source(rows: pl.LazyFrame, source: str, context: Context) -> pl.Expr:
    columns = visible(rows.collect_schema())
    if re.fullmatch(r"\[[^\[\]]+\]", source):
        return column(named_column(source, columns, ""))
    if like := find(source, columns):
        raise ChainsheetError(f'type [{like}] for the column, or "{source}" for that text in every event.')
    template = parse_template(_unquoted(source))
    lone = template.parts[0] if len(template.parts) == 1 else None
    if isinstance(lone, Placeholder) and not lone.format and lone.kind != "secret":
        fields = context.fields_in(template)
        return column(fields[0]) if fields else pl.lit(context.pieces(template)[0].value)
    return context.render(template, rows).replace("", None)


def _with_default(name: str, dtype: pl.DataType, default: str) -> pl.Expr:
    if dtype in (pl.String, pl.Null):
        return blank_as_null(name, dtype).fill_null(pl.lit(default))
    return column(name).fill_null(pl.lit(convert_value(default, kind_of(dtype))))


def _pairs(text: str, context: Context) -> dict[str, str]:
    pairs = [_split(entry, "=") for entry in _split(text, ",") if entry]
    if not pairs or any(len(pair) != 2 for pair in pairs):
        raise ChainsheetError("a map is a list of old = new, such as: map B = Brent, W = WTI, * = Other.")
    found = {_literal(old, context): _literal(new, context) for old, new in pairs}
    if len(found) < len(pairs):
        raise ChainsheetError("the map has one value twice. Remove one.")
    return found


def _literal(text: str, context: Context) -> str:
    return context.text(parse_template(_unquoted(text.strip())))


def _unquoted(text: str) -> str:
    return text[1:-1].replace('""', '"') if re.fullmatch(r'"(?:[^"]|"")*"', text) else text


def _split(text: str, separator: str) -> list[str]:
    pieces = [""]
    for token in re.findall(f"{_PROTECTED}|.", text, re.DOTALL):
        if token == separator:
            pieces.append("")
        else:
            pieces[-1] += token
    return [piece.strip() for piece in pieces]

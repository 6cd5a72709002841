"""The values of a workbook's parameters and options."""

import re
from collections.abc import Mapping
from datetime import date, timedelta
from enum import Enum

from msgspec import Struct

from ..model.cells import CellRef
from ..model.chain import Parameter
from ..model.names import fold
from ..model.problems import ChainsheetError
from ..values.kinds import Kind, parse_kind
from ..values.locales import conventions_of
lazy from ..formulas import show
lazy from ..values.converting import convert_value

RUN_DATE = "run_date"
TEMP = "temp"

_FLAGS = {
    **dict.fromkeys(("yes", "y", "true", "on", "1", "x"), True),
    **dict.fromkeys(("no", "n", "false", "off", "0"), False),
}
_FRIDAY = 4


class Unknown(Enum):
    VALUE = "known only when the chain runs"


class Value(Struct, frozen=True):
    """A parameter's value, and its text, which stays as it was typed: `1.50`, not `1.5`."""

    name: str
    value: object
    text: str
    ambiguity: str | None = None
    """Why the text cannot be given a type. That matters only if it is used as more than text."""

    @classmethod
    def of(cls, name: str, value: object) -> Value:
        return cls(name, value, f"${{{name}}}" if value is Unknown.VALUE else "" if value is None else show(value))

    @property
    def known(self) -> bool:
        return self.value is not Unknown.VALUE

    def typed(self) -> object:
        if self.ambiguity:
            raise ChainsheetError(f"the parameter {self.name} is ambiguous: {self.ambiguity}")
        return self.value if self.known else None


def typed_value(name: str, value: object, text: str, kind: Kind | None, locale: str | None) -> Value:
    """What a cell, `--set` or a call gave, as a parameter of this type or else of the type that it looks like."""
    if value is Unknown.VALUE:
        return Value.of(name, value)
    if isinstance(value, str):
        value = text = value.strip()
    if value is None or value == "":
        return Value(name, None, "")
    if kind is Kind.TEXT:
        return Value(name, text, text)
    if kind is None and not isinstance(value, str):
        return Value(name, value, text)
    try:
        converted = convert_value(value, kind, locale)
    except ChainsheetError as error:
        if kind is None:
            return Value(name, text, text, error.message)
        raise ChainsheetError(f"the parameter {name} must be a {kind}: {error.message}") from error
    return Value(name, converted, show(converted) if kind and isinstance(value, str) else text)


def bare_name(name: str) -> str:
    """A parameter's name as a formula has it. As in Excel's own names, `_` stands for a space."""
    return "_".join(name.split())


def spellings(name: str) -> tuple[str, ...]:
    """The folded names of the parameters that a typed name may mean, the likelier first."""
    return tuple(dict.fromkeys((fold(name), fold(name.replace("_", " ")))))


def declared_kind(parameter: Parameter | None) -> Kind | None:
    if parameter is None or not parameter.type.text.strip():
        return None
    try:
        return parse_kind(parameter.type.text)
    except ChainsheetError as error:
        raise ChainsheetError(error.message, cell=parameter.type.cell) from error


def previous_business_day(day: date) -> date:
    day -= timedelta(days=1)
    return day - timedelta(days=max(day.weekday() - _FRIDAY, 0))


def parse_flag(text: str) -> bool:
    if (flag := _FLAGS.get(fold(text))) is None:
        raise ChainsheetError(f"'{text.strip()}' is neither yes nor no. Type one of those.")
    return flag


class WorkbookOptions(Struct, frozen=True):
    locale: str | None = None
    base_folder: str | None = None
    preview_limit: int = 1_000
    preview_cache: bool = True
    parameter_cache: bool = False
    strict: bool = False
    log_runs: int = 20


OPTIONS: Mapping[str, str] = {name.replace("_", " "): name for name in WorkbookOptions.__struct_fields__}


def parse_option(name: str, value: object, text: str, cell: CellRef | None) -> object:
    default = getattr(WorkbookOptions(), OPTIONS[name])
    try:
        if isinstance(default, bool):
            return parse_flag(text)
        if not isinstance(default, int):
            if name == "locale":
                conventions_of(text)
            return text.strip()
        count = value if isinstance(value, int | float) else re.sub(r",(?=[0-9]{3}\b)", "", text.strip())
        if not str(count).removesuffix(".0").isdecimal():
            raise ChainsheetError(f"'{name}' must be a whole number, 0 or more.")
        return int(float(count))
    except ChainsheetError as error:
        raise ChainsheetError(error.message, cell=cell) from error

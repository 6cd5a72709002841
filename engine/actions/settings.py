"""The types that an action's fields can have, and the description of a setting that derives from each."""

from enum import StrEnum
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from msgspec import Struct
from pydantic import SkipValidation
from pydantic.fields import FieldInfo

from ..formulas import Formula as ParsedFormula
from ..model.links import Link
from ..model.template import Template


class SettingKind(StrEnum):
    TEXT = "text"
    TEMPLATE = "template"
    PATH = "path"
    FORMULA = "formula"
    COLUMN = "column"
    COLUMNS = "columns"
    LIST = "list"
    LINK = "link"
    LINKS = "links"
    CHAIN = "chain"
    WHOLE = "whole number"
    NUMBER = "number"
    FLAG = "yes or no"
    CHOICE = "choice"


# Plain `str`, `int`, `float`, `bool` and `Literal[...]` fields reach the action with `${name}` filled in.

Column = Annotated[str, SettingKind.COLUMN]
"""A column of the incoming rows. The action gets its exact name."""
Columns = Annotated[tuple[str, ...], SettingKind.COLUMNS]
"""A list of those."""
Names = Annotated[tuple[str, ...], SettingKind.LIST]
"""A comma-separated list that the action interprets. Entries keep their brackets."""
Formula = Annotated[ParsedFormula, SkipValidation, SettingKind.FORMULA]
Text = Annotated[Template, SkipValidation, SettingKind.TEMPLATE]
"""Text whose `${names}` the action fills in through the context: for each row, or escaped, or secret."""
FilePath = Annotated[Template, SkipValidation, SettingKind.PATH]
"""A path, which `Context.path` resolves."""
ChainName = Annotated[Template, SkipValidation, SettingKind.CHAIN]
SecondInput = Annotated[Link, SkipValidation, SettingKind.LINK]
"""A step above, whose rows `Context.table` gives."""
SecondInputs = Annotated[tuple[Link, ...], SkipValidation, SettingKind.LINKS]

_PLAIN_KINDS = {
    str: SettingKind.TEXT,
    int: SettingKind.WHOLE,
    float: SettingKind.NUMBER,
    bool: SettingKind.FLAG,
}


class SettingSpec(Struct, frozen=True):
    name: str
    """As typed in `Setting`. For the user's own names it is a placeholder such as `[Column]`."""
    field: str
    kind: SettingKind
    help: str
    required: bool
    default: object = None
    choices: tuple[str, ...] = ()
    bracketed: bool = False
    """It stands for any number of `[Name]` settings, which the action gets as a dict in sheet order."""
    names_columns: bool = False
    """Each such name must be a column of the incoming rows."""


def describe_field(field: str, info: FieldInfo) -> SettingSpec:
    """A `dict` field holds the `[Name]` settings, and its `title` is what to call the name."""
    annotation: Any = Annotated[info.annotation, *info.metadata] if info.metadata else info.annotation
    name = field.rstrip("_").replace("_", " ")
    bracketed = get_origin(info.annotation) is dict
    names_columns = False
    if bracketed:
        key, annotation = get_args(info.annotation)
        names_columns = _kind(key)[0] is SettingKind.COLUMN
        name = f"[{info.title or 'Column'}]"
    kind, choices = _kind(annotation)
    required = info.is_required()
    default = None if required or bracketed else info.default
    return SettingSpec(name, field, kind, info.description or "", required, default, choices, bracketed, names_columns)


def _kind(annotation: Any) -> tuple[SettingKind, tuple[str, ...]]:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        marks = [mark for mark in arguments[1:] if isinstance(mark, SettingKind)]
        return (marks[0], ()) if marks else _kind(arguments[0])
    if origin in (Union, UnionType):
        return _kind(next(argument for argument in arguments if argument is not NoneType))
    if origin is Literal:
        return SettingKind.CHOICE, arguments
    return _PLAIN_KINDS[annotation], ()

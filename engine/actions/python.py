"""The user's own Python."""

import inspect
import re
from annotationlib import Format, ForwardRef
from collections.abc import Callable, Iterable
from pathlib import Path
from types import ModuleType
from typing import Any

import polars as pl
from pydantic import Field

from ..model.names import fold, suggest
from ..model.problems import ChainsheetError, Unavailable
from ..model.template import Template
from ..model.touch import Place, Touch
from ..services.places import real_path, share_of
from ..values.hidden import only_visible
from .base import Action, Category, Effect, Example, Reach
from .context import Context
from .settings import FilePath, Text
lazy from ..services.code import files_of, functions_in, with_module
lazy from ..values.converting import convert_value
lazy from ..values.kinds import Kind
lazy from .parts.frames import from_function, to_pandas

_FILE_AND_FUNCTION = re.compile(r"(?i)(.*\.py)\s*::?\s*(\w+)\s*", re.DOTALL)


class Python(Action):
    """Pass the rows through a function in a Python file.

    The function takes a pandas DataFrame, or a polars one if its argument is so annotated, and returns a
    frame or a list of dicts. What it prints goes to the log. The file, and each file beside it that it
    imports, must be approved, and again after every change. Previews and tests run it too.
    """

    name = "Python"
    category = Category.CODE
    effect = Effect.READS
    reach = Reach.TABLE
    example = Example(
        [("", "pricing.py"), ("function", "add_tax"), ("[rate]", "0.5")],
        files={"pricing.py": "def add_tax(rows, rate: float):\n    return rows.assign(Tax=rows['Net'] * rate)\n"},
        before=[["Net"], [3]],
        after=[["Net", "Tax"], [3, 1.5]],
    )

    file: FilePath = Field(description="The Python file, or file.py:function.")
    function: str = Field(default="", description="The function to call, unless the file has only one.")
    arguments: dict[str, Text] = Field(
        default_factory=dict,
        title="Argument",
        description="A keyword argument. A lone ${name} keeps its type; else the annotation decides, or it is text.",
    )

    def touches(self, context: Context) -> Iterable[Touch]:
        return [Touch(Place.CODE, str(file)) for file in files_of(self._located(context)[0])]

    def apply(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        path, name = self._located(context)
        with context.blaming("file"):
            defined = functions_in(path)
            if not name and len(defined) != 1:
                raise ChainsheetError(f"say which function to call, in function.{suggest('', defined)}")
            name = name or defined[0]
            if context.checking and name not in path.read_text(encoding="utf-8", errors="replace"):
                raise ChainsheetError(f"{path.name} has no function {name}.{suggest(name, defined)}")
        if context.checking:
            raise Unavailable("the columns that Python gives are known only when it runs.")
        data = only_visible(rows).collect()

        def call(module: ModuleType) -> pl.LazyFrame:
            function = getattr(module, name, None)
            if not callable(function):
                raise ChainsheetError(f"{path.name} has no function {name}.{suggest(name, defined)}")
            first, *others = _parameters(function) or [None]
            arguments = dict(self._argument(typed, others, context) for typed in self.arguments)
            kind = _frame_kind(first, vars(module))
            frame = data.lazy() if kind is pl.LazyFrame else data if kind is pl.DataFrame else to_pandas(data)
            result = function(frame, **arguments) if first else function(**arguments)
            return from_function(result, name, data.schema).lazy()

        with context.blaming("file"):
            return with_module(path, call, context)

    def _located(self, context: Context) -> tuple[Path, str]:
        last, function = self.file.parts[-1] if self.file.parts else "", self.function.strip()
        template = self.file
        if isinstance(last, str) and (both := _FILE_AND_FUNCTION.fullmatch(last)):
            template, function = Template(template.text, (*template.parts[:-1], both[1])), both[2]
        if context.fields_in(template):
            raise ChainsheetError("the file cannot depend on a field. Use a parameter.", setting="file")
        path = real_path(context.path(template))
        if share_of(path) not in (None, share_of(context.book.path)):
            raise ChainsheetError(
                "code is not run from a network share other than the workbook's. Copy the file beside the workbook.",
                setting="file",
            )
        return path, function

    def _argument(self, typed: str, parameters: list[Any], context: Context) -> tuple[str, object]:
        template = self.arguments[typed]
        if context.fields_in(template):
            raise ChainsheetError("an argument cannot name a field. Use a parameter.", setting=f"[{typed}]")
        wanted = fold(typed).replace(" ", "_")
        parameter = next((each for each in parameters if fold(each.name) == wanted), None)
        text, pieces = context.text(template), context.pieces(template)
        value = pieces[0].value if len(pieces) == 1 else text
        if parameter is None:
            return typed, value
        kind = _kind_wanted(parameter)
        with context.blaming(f"[{typed}]"):
            return parameter.name, convert_value(value, kind, context.locale) if kind else value


def _parameters(function: Callable[..., object]) -> list[Any]:
    """An annotation that cannot be worked out comes as its text."""
    return [
        each.replace(annotation=each.annotation.__forward_arg__) if isinstance(each.annotation, ForwardRef) else each
        for each in inspect.signature(function, annotation_format=Format.FORWARDREF).parameters.values()
    ]


def _kind_wanted(parameter: inspect.Parameter) -> Kind | None:
    kinds = {"int": Kind.WHOLE, "float": Kind.NUMBER, "float int": Kind.NUMBER, "bool": Kind.BOOLEAN}
    kinds |= {"Decimal": Kind.DECIMAL, "date": Kind.DATE, "datetime": Kind.DATETIME, "str": Kind.TEXT}
    hint = parameter.annotation if parameter.annotation is not parameter.empty else type(parameter.default)
    names = re.findall(r"\w++(?!\.)", hint.__name__ if isinstance(hint, type) else str(hint))
    return kinds.get(" ".join(sorted(set(names) - {"None", "Optional", "Union"})))


def _frame_kind(parameter: inspect.Parameter | None, names: dict[str, Any]) -> object:
    annotation = parameter.annotation if parameter else None
    if not isinstance(annotation, str):
        return annotation
    # A quoted annotation may name a module that is imported only for type checkers.
    module, _, name = annotation.strip("\"'").rpartition(".")
    return getattr(pl, name, None) if module in ("pl", "polars") or names.get(module) is pl else names.get(name)

"""How an action is declared. Validation, help, dropdowns, forms, the manual and a test all derive from this."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum
from functools import cache
from inspect import cleandoc
from typing import ClassVar, Literal

import polars as pl
from msgspec import Struct, field
from pydantic import BaseModel, ConfigDict, Field

from ..model.problems import Unavailable
from ..model.touch import Touch
from ..values.hidden import visible
from .context import Context
from .settings import SettingSpec, describe_field


class Category(StrEnum):
    """A category and its subgroup, in the order of the catalogue."""

    INPUT_FILES = "Input / Files and sheets"
    INPUT_SERVICES = "Input / Web and databases"
    INPUT_TYPED = "Input / Typed and generated"
    COLUMNS = "Transformation / Columns"
    TEXT = "Transformation / Text"
    NESTED = "Transformation / Lists and records"
    ROWS = "Transformation / Rows"
    RESHAPE = "Transformation / Reshape"
    COMBINE = "Transformation / Combine"
    QUALITY = "Transformation / Quality"
    CODE = "Transformation / Code"
    OUTPUT_FILES = "Output / Files and sheets"
    OUTPUT_SERVICES = "Output / Web, databases and mail"
    BRANCHES = "Flow / Branches"
    CALLS = "Flow / Calls"
    CONTROL = "Flow / Control"
    ETL = "ETL / Loaders"


class Effect(StrEnum):
    PURE = "pure"
    READS = "reads"
    WRITES = "writes"
    """Also whatever else must not happen twice. Such a step runs only after all steps above are settled."""


class Reach(StrEnum):
    ROW = "row-wise"
    """Any split of the rows gives the same result, piece by piece."""
    KEYED = "keyed"
    """So does any split that keeps equal `Action.keys` together."""
    TABLE = "whole-table"


Rows = Sequence[Sequence[object]]
"""A header and then rows of Python values."""


class Example(Struct, frozen=True):
    """A worked example: the action's help, and a test that it does as the help says."""

    settings: Sequence[tuple[str, str]]
    """What is typed in `Setting` and `Value`."""
    before: Rows = ()
    after: Rows = ()
    exits: Mapping[str, Rows] = field(default_factory=dict)
    tables: Mapping[str, Rows] = field(default_factory=dict)
    """Second inputs, by the name of their step."""
    files: Mapping[str, str] = field(default_factory=dict)
    """Text files beside the workbook. Where a setting starts with `https://example.com/`, it serves them."""
    sheets: Mapping[str, Rows] = field(default_factory=dict)
    """Other sheets of the workbook, called chains among them."""
    fails: str = ""
    """The message, if the step is meant to fail."""


class Action(BaseModel):
    """The docstring's first line is the action's summary, and the rest its help. Fields are its settings."""

    model_config = ConfigDict(frozen=True, defer_build=True, arbitrary_types_allowed=True)

    name: ClassVar[str]
    category: ClassVar[Category]
    example: ClassVar[Example]
    main: ClassVar[str | None] = None
    """The field that a blank `Setting` means. Left as None it is the first, unless that is bracketed."""
    effect: ClassVar[Effect] = Effect.PURE
    reach: ClassVar[Reach] = Reach.ROW
    exits: ClassVar[tuple[str, ...]] = ()
    """Side exits besides `error`."""
    main_exit: ClassVar[str | None] = None
    """Another name for the main exit, such as Filter's `true`."""
    routes: ClassVar[bool] = False
    """Every row leaves by a side exit, so there is no main one to read."""
    facts: ClassVar[tuple[str, ...]] = ()
    """What `${Step.name}` can ask besides `rows`, `rejected`, `status` and `message`."""
    own_names: ClassVar[tuple[str, ...]] = ()
    """`${names}` that the action itself supplies to its templates."""
    sees_own_columns: ClassVar[bool] = False
    """Its text may name columns that it makes itself, so it is left to `apply` to check the names."""
    fuses: ClassVar[bool] = False
    """A promise that `apply` builds one straight lazy plan: it never collects, and never uses `rows` or a
    frame made from it twice, and it reads every row. Large inputs then stream through. Other actions get
    rows that are already held.
    """
    keeps_rows: ClassVar[bool] = False
    """Every row that is not rejected or diverted comes out once, which saves counting them."""
    keeps_columns: ClassVar[bool] = False
    """It gives the columns that it gets, so validation can check the steps below even if this one is at fault."""
    own_common_settings: ClassVar[tuple[str, ...]] = ()
    """Fields below that the action honours itself, such as `retries`, and the runner must leave alone."""

    on_error: Literal["stop", "skip", "blank"] = Field(
        default="stop",
        description="With bad rows that no step reads from the error exit: fail, leave them out, "
        "or keep them with a blank for the faulty value.",
    )
    max_errors: str | None = Field(
        default=None, description="Fail if there are more bad rows than this count or percentage."
    )
    retries: int = Field(default=0, ge=0, le=10, description="How many more times to try a failed step.")
    on_failure: Literal["stop", "continue"] = Field(
        default="stop", description="Whether the steps that this one does not feed go on after it fails."
    )

    @abstractmethod
    def apply(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        """The rows of the main exit. Validation calls this with no rows, to learn the columns."""

    def side_exits(self) -> tuple[str, ...]:
        """Override where the settings name the exits."""
        return self.exits

    def fuses_here(self) -> bool:
        """Override where only some settings let a fusing action keep its promise."""
        return self.fuses

    def reach_here(self) -> Reach:
        """Override where the settings decide the reach."""
        return self.reach

    def keys(self) -> tuple[str, ...]:
        """For a keyed step, the columns whose equal values must stay together."""
        return ()

    def touches(self, context: Context) -> Iterable[Touch]:
        """All that the step reaches outside its rows, from its settings alone: this reads nothing."""
        return ()

    @classmethod
    def summary(cls) -> str:
        return cleandoc(cls.__doc__ or "").partition("\n")[0]

    @classmethod
    def details(cls) -> str:
        return cleandoc(cls.__doc__ or "").partition("\n")[2].strip()

    @classmethod
    def own_settings(cls) -> tuple[SettingSpec, ...]:
        return tuple(spec for spec in settings_of(cls) if spec.field not in Action.model_fields)

    @classmethod
    def main_setting(cls) -> SettingSpec | None:
        own = cls.own_settings()
        if cls.main:
            return next(spec for spec in own if spec.field == cls.main)
        return own[0] if own and not own[0].bracketed else None


class Source(Action):
    """An action that ignores the step above.

    Given a `From`, it is read once for each incoming row, with that row's fields as `${names}`.
    """

    effect = Effect.READS
    reach = Reach.TABLE

    @abstractmethod
    def read(self, context: Context) -> pl.LazyFrame:
        """At most `context.limit` rows. While checking, only the columns matter: raise `Unavailable` if
        they cannot be known cheaply and harmlessly.
        """

    def choose(self, sets: pl.DataFrame, context: Context) -> pl.DataFrame:
        """Which of the incoming rows to read for."""
        return sets

    def reads_at_once(self) -> int:
        """How many incoming rows may be read for at the same time, each on its own thread."""
        return 1

    def apply(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        rows = self.read(context)
        if context.checking and self.effect is Effect.READS and not visible(rows.collect_schema()):
            raise Unavailable("it has no rows now, so its columns are not known.")
        return rows


@cache
def settings_of(action: type[Action]) -> tuple[SettingSpec, ...]:
    """An action's own settings in the order declared, and then those that every action takes."""
    fields = sorted(action.model_fields.items(), key=lambda item: item[0] in Action.model_fields)
    return tuple(describe_field(name, info) for name, info in fields)

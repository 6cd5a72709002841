"""What all actions that set rows beside those of another step have in common."""

from collections.abc import Callable, Iterable, Sequence

import polars as pl
from pydantic import Field

from ...model.names import fold, plural
from ...values.hidden import scratch_name, visible
from ..base import Action, Category
from ..context import Context
from ..settings import SecondInput
from .keys import Key, Sides, single_spaced
from .naming import columns_and_aliases, new_names, numbered_apart

_MOST_SHOWN = 3
_NEAR_MISSES: tuple[tuple[type[pl.DataType], Callable[[pl.Expr], pl.Expr], str], ...] = (
    (
        pl.String,
        lambda text: single_spaced(text).str.to_lowercase(),
        "case or spaces. Set 'ignore case' or 'ignore spaces' to yes to match them",
    ),
    (pl.Datetime, lambda moment: moment.dt.date(), "the time of day. Convert them to dates to match them"),
)


class Combining(Action):
    category = Category.COMBINE

    with_: SecondInput = Field(description="The step above that has the other rows.")

    def added_names(
        self, take: Sequence[str], sides: Sides, left_out: Iterable[str], context: Context | None
    ) -> dict[str, str]:
        """The other table's columns to add, and the name that each gets. With no `take`, all but `left_out`."""
        chosen = columns_and_aliases(take, sides.right, "take", sides.right_name)
        if not take:
            skipped = set(left_out)
            chosen = {name: "" for name in visible(sides.right) if name not in skipped}
        taken = [*sides.left, *new_names(filter(None, chosen.values()), sides.left, "take")]
        folded = set(map(fold, taken))
        clashing = [name for name, alias in chosen.items() if not alias and fold(name) in folded]
        free = [name for name, alias in chosen.items() if not alias and fold(name) not in folded]
        renamed = numbered_apart((f"{self.with_.step} {name}" for name in clashing), [*taken, *free])
        for name, new in zip(clashing, renamed, strict=True):
            chosen[name] = new
            if context:
                context.note(f"Both tables have a column [{name}], so that of {self.with_} is called [{new}].")
        return {name: alias or name for name, alias in chosen.items()}


def take_setting() -> tuple[str, ...]:
    return Field(
        default=(), description="The columns to add, such as Price or Name as Product. Left blank, all but the key."
    )


def ignore_case_setting() -> bool:
    return Field(default=False, description="Whether text keys match whatever their letter case.")


def ignore_spaces_setting() -> bool:
    return Field(default=False, description="Whether text keys match despite stray or doubled spaces.")


def shown_keys(keys: pl.DataFrame) -> str:
    """The first few rows of key values, for a message."""
    shown = [" / ".join(map(_shown, row)) for row in keys.head(_MOST_SHOWN).iter_rows()]
    return ", ".join(shown) + (" and others" if keys.height > _MOST_SHOWN else "")


def _shown(value: object) -> str:
    if value is None or value == "":
        return "(blank)"
    return f"'{value}'" if isinstance(value, str) else str(value)


def note_misses(
    count: int, missed: pl.DataFrame, other: pl.DataFrame, keys: Sequence[Key], name: str, context: Context
) -> None:
    """Log the rows that found no partner. `missed` holds some of their distinct keys."""
    if not count:
        return
    message = f"{plural(count, 'row')} found no match in {name}: {shown_keys(missed)}."
    for dtype, loosen, cause in _NEAR_MISSES:
        if all(key.dtype != dtype for key in keys):
            continue
        ours = [loosen(key.left_value) if key.dtype == dtype else key.left_value for key in keys]
        theirs = [loosen(key.right_value) if key.dtype == dtype else key.right_value for key in keys]
        names = [scratch_name() for _ in keys]
        known = other.select(**dict(zip(names, theirs, strict=True)))
        near = missed.with_columns(**dict(zip(names, ours, strict=True))).join(
            known, on=names, how="semi", maintain_order="left"
        )
        if near.height:
            message += f" Some, such as {shown_keys(near.head(1).drop(names))}, differ only in {cause}."
    context.note(message)

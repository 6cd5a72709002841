"""The icon and colour with which a step is shown: the user's, else those of its action's category."""

from ...engine.actions.base import Action, Category
from ...engine.actions.registry import find_action
from ...engine.model.chain import Chain, Step
from ...engine.sheets.marks import COLOURS, ICONS, colour_of, icon_of

_USUAL = {
    Category.INPUT_FILES: ("download", "sky"),
    Category.INPUT_SERVICES: ("cloud", "sky"),
    Category.INPUT_TYPED: ("pencil", "sky"),
    Category.COLUMNS: ("formula", "teal"),
    Category.TEXT: ("scissors", "teal"),
    Category.NESTED: ("list", "teal"),
    Category.ROWS: ("sort", "teal"),
    Category.RESHAPE: ("sum", "teal"),
    Category.COMBINE: ("exchange", "teal"),
    Category.QUALITY: ("tick", "teal"),
    Category.CODE: ("gear", "teal"),
    Category.OUTPUT_FILES: ("upload", "orange"),
    Category.OUTPUT_SERVICES: ("mail", "orange"),
    Category.BRANCHES: ("diamond", "purple"),
    Category.CALLS: ("repeat", "purple"),
    Category.CONTROL: ("flag", "purple"),
}


def action_marks(action: type[Action] | None) -> tuple[str, str]:
    """An icon and a CSS colour."""
    icon, colour = _USUAL.get(action.category, ("table", "blue")) if action else ("question", "grey")
    return ICONS[icon], f"#{COLOURS[colour]}"


def step_marks(step: Step) -> tuple[str, str]:
    icon, fill = action_marks(find_action(step.action.text))
    return icon_of(step.icon)[:2] or icon, chosen_fill(step) or fill


def chosen_fill(step: Step) -> str | None:
    colour = colour_of(step.colour)
    return f"#{colour}" if colour else None


def group_fills(chain: Chain) -> dict[str, str]:
    """A group has the colour of its first coloured step."""
    plain = {step.group: f"#{COLOURS['grey']}" for step in chain.steps}
    return plain | {step.group: fill for step in reversed(chain.steps) if (fill := chosen_fill(step))}

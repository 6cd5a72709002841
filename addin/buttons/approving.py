"""Asks the user, in plain words, for what a workbook may do outside itself."""

from collections.abc import Callable, Sequence

from ...engine.model.problems import Cancelled
from ...engine.services.approval import Approvals, Need, NeedsApproval
from .press import Press


def with_approval(button: Callable[[Press], int | None], press: Press) -> int | None:
    """Nothing has run when approval is found missing, so the button is simply pressed again."""
    asked: set[Need] = set()
    while True:
        try:
            return button(press)
        except NeedsApproval as refusal:
            if asked.issuperset(refusal.needs):
                raise
            if not ask_approval(press, refusal.needs):
                raise Cancelled from None
            asked.update(refusal.needs)


def ask_approval(press: Press, needs: Sequence[Need]) -> bool:
    listed = "".join(f"\n  •  {need}" for need in needs)
    approved = press.screen.confirm(
        f"{press.book.path.name} wants to:\n{listed}\n\n"
        "Allow this? Choose Yes only if you trust the workbook. "
        "You will not be asked again unless it wants something more."
    )
    if approved:
        Approvals(press.book.path).grant(needs)
    return approved

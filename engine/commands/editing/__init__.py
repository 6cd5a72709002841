"""Edits of chains and tests, on any Book. An edit is a value: apply it at once, or hold it in a draft."""

from .arranging import DeleteSteps, MoveSteps, other_steps
from .chain_tests import DeleteTest, SetTest, check_json
from .chains import ClearChain, DescribeChain, NewChain, TidyChains
from .clipboard import DuplicateSteps, PasteSteps, copy_steps
from .draft import DraftBook, apply_edit
from .edit import Edit, Edited, StepRef
from .editor import find_chain, selected_steps
from .history import redo, undo, undo_labels
from .links import AddLink, RemoveLink, SwapSides, SwitchLink
from .marking import ColourSteps, DebugSteps, EnableSteps, GroupSteps, IconSteps, NoteSteps
from .snapshot import fingerprint
from .steps import AddStep, SetStep, SettingText

__all__ = [
    "EDITS",
    "AddLink",
    "AddStep",
    "ClearChain",
    "ColourSteps",
    "DebugSteps",
    "DeleteSteps",
    "DeleteTest",
    "DescribeChain",
    "DraftBook",
    "DuplicateSteps",
    "Edit",
    "Edited",
    "EnableSteps",
    "GroupSteps",
    "IconSteps",
    "MoveSteps",
    "NewChain",
    "NoteSteps",
    "PasteSteps",
    "RemoveLink",
    "SetStep",
    "SetTest",
    "SettingText",
    "StepRef",
    "SwapSides",
    "SwitchLink",
    "TidyChains",
    "apply_edit",
    "check_json",
    "copy_steps",
    "find_chain",
    "fingerprint",
    "other_steps",
    "redo",
    "selected_steps",
    "undo",
    "undo_labels",
]

EDITS: dict[str, type[Edit]] = {
    name: kind
    for name in __all__
    if isinstance(kind := globals().get(name), type) and issubclass(kind, Edit) and kind is not Edit
}
"""Every kind of edit, by its class's name."""

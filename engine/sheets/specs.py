"""An action's settings as a chain sheet has them."""

from ..actions.base import Action
from ..actions.registry import find_action
from ..actions.settings import SettingSpec
from ..model.chain import Step
from ..planning.matching import spec_named
from ..values.plain import shown_text


def listed_settings(action: type[Action]) -> list[SettingSpec]:
    """An action's own settings as people look for them: the main one, the required ones, the rest."""
    main = action.main_setting()
    return sorted(action.own_settings(), key=lambda spec: (spec is not main, not spec.required))


def default_of(spec: SettingSpec) -> str:
    """As it would be typed."""
    if spec.required:
        return "required"
    if isinstance(spec.default, bool):
        return "yes" if spec.default else "no"
    if isinstance(spec.default, tuple):
        return ", ".join(spec.default)
    return shown_text(getattr(spec.default, "text", spec.default))


def spec_of(step: Step, setting: str) -> SettingSpec | None:
    """`setting` is as typed. None if the action or the setting is unknown."""
    action = find_action(step.action.text)
    return spec_named(action, setting) if action else None

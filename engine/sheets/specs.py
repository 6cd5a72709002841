"""An action's settings as a chain sheet has them."""

from ..actions.base import Action, settings_of
from ..actions.registry import find_action
from ..actions.settings import SettingSpec
from ..model.chain import Step
from ..model.names import fold


def listed_settings(action: type[Action]) -> list[SettingSpec]:
    """An action's own settings as people look for them: the main one, the required ones, the rest."""
    main = action.main_setting()
    return sorted(action.own_settings(), key=lambda spec: (spec is not main, not spec.required))


def spec_of(step: Step, setting: str) -> SettingSpec | None:
    """`setting` is as typed. None if the action or the setting is unknown."""
    action = find_action(step.action.text)
    if action is None:
        return None
    if not setting.strip():
        return action.main_setting()
    if setting.lstrip().startswith("["):
        return next((spec for spec in action.own_settings() if spec.bracketed), None)
    return next((spec for spec in settings_of(action) if spec.name == fold(setting)), None)

"""Which of its action's settings a row of a chain sheet means."""

from ..actions.base import settings_of
from ..actions.registry import find_action
from ..actions.settings import SettingSpec
from ..model.chain import Step
from ..model.names import fold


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

"""Where this user's own state lives. `CHAINSHEET_HOME` moves all of it."""

import os
from pathlib import Path

lazy from platformdirs import user_cache_path, user_config_path


def config_folder() -> Path:
    """Approvals and the add-in's settings."""
    return _private("config", user_config_path("chainsheet", appauthor=False))


def cache_folder() -> Path:
    """What can be deleted without loss: previews, locks, undo history."""
    return _private("cache", user_cache_path("chainsheet", appauthor=False))


def _private(name: str, usual: Path) -> Path:
    home = os.environ.get("CHAINSHEET_HOME")
    folder = Path(home, name) if home else usual
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder

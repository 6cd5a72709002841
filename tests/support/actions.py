"""A brief way to try one action through the real runner."""

from itertools import count
from unittest import mock

from chainsheet.engine.model.problems import InvalidChain
from support.chains import run_action


def as_rows(frame):
    """A header and then rows, the way the tests write tables."""
    return [frame.columns, *map(list, frame.rows())]


def column_of(name, *values):
    return [[name], *([value] for value in values)]


class Step:
    """Settings are written `name: value`, or just `value` for the main one. Keywords are second inputs."""

    def __init__(self, folder):
        self._folder, self._serial = folder, count()

    def run(self, action, rows, *settings, fused=False, read_errors=True, **tables):
        folder = self._folder / str(next(self._serial))
        folder.mkdir()
        pairs = [setting.split(": ", 1) if ": " in setting else ("", setting) for setting in settings]
        exits = ["1"] if action == "Distribute" else []
        # Saving the workbook would take most of the time, and has its own tests.
        with mock.patch("chainsheet.engine.commands.run.save"):
            return run_action(
                folder, action, pairs, rows, tables=tables, exits=exits, fused=fused, read_errors=read_errors
            )

    def __call__(self, action, rows, *settings, **tables):
        """The main exit, of a step that must work."""
        applied = self.run(action, rows, *settings, **tables)
        assert applied.status in ("ok", "empty"), applied.report.message
        return as_rows(applied.frame)

    def values(self, action, rows, *settings, **tables):
        """The last column."""
        return [row[-1] for row in self(action, rows, *settings, **tables)[1:]]

    def refusal(self, action, rows, *settings, **tables):
        """The message of a step that must be invalid or fail."""
        try:
            applied = self.run(action, rows, *settings, read_errors=False, **tables)
        except InvalidChain as error:
            return str(error)
        assert applied.status == "failed"
        return applied.report.message

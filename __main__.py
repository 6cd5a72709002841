"""The `chainsheet` command: the engine's commands and the add-in's."""

import gc
import os
import sys


def main() -> None:
    try:
        sys.exit(_exit_code())
    except KeyboardInterrupt:
        sys.exit(130)


def _exit_code() -> int:
    # A ribbon click only passes a message on, so it must not pay for the imports below.
    if sys.argv[1:2] == ["click"]:
        from .addin.click import main as click

        return click(sys.argv[2:])

    # Imports make many objects and no garbage, and pydantic would search every installed package for plugins.
    gc.set_threshold(500_000)
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")

    from .addin import cli as addin_commands
    from .addin.panel import cli as panel_commands
    from .engine.cli.app import app, run_app

    panel_commands.register(app)
    addin_commands.register(app)
    code = run_app(sys.argv[1:])
    # What is left need not be searched for garbage on the way out.
    gc.freeze()
    return code


if __name__ == "__main__":
    main()

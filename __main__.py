"""The `chainsheet` command: the engine's commands and the add-in's."""

import sys


def main() -> None:
    # A ribbon click only passes a message on, so it must not pay for the imports below.
    if sys.argv[1:2] == ["click"]:
        from .addin.click import main as click

        sys.exit(click(sys.argv[2:]))

    from .addin import cli as addin_commands
    from .addin.panel import cli as panel_commands
    from .engine.cli.app import app, run_app

    panel_commands.register(app)
    addin_commands.register(app)
    sys.exit(run_app(sys.argv[1:]))


if __name__ == "__main__":
    main()

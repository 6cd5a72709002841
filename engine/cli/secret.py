"""`chainsheet secret`."""

import sys
from typing import Annotated

import typer

from ..model.problems import Refused
from .arguments import AsJson
from .output import emit_json, say
lazy from ..services.secrets import delete_secret, secret_key, secret_names, set_secret

Name = Annotated[str, typer.Argument(metavar="NAME", help="The name in ${secret:NAME}.")]


def store(name: Name, as_json: AsJson = False) -> None:
    """Store a secret. It is asked for, or read from a pipe, so that no shell history keeps it."""
    if not secret_key(name).strip("_"):
        raise Refused("a secret's name needs a letter or a digit. Type one such as FEED.")
    if sys.stdin.isatty():
        value = typer.prompt(secret_key(name), hide_input=True, err=True)
    else:
        value = sys.stdin.read().rstrip("\r\n")
    if not value.strip():
        raise Refused("the secret is empty, so nothing was stored.")
    set_secret(name, value)
    _done("stored", secret_key(name), as_json)


def delete(name: Name, as_json: AsJson = False) -> None:
    """Remove a secret from the keyring."""
    delete_secret(name)
    _done("deleted", secret_key(name), as_json)


def show_names(as_json: AsJson = False) -> None:
    """List the names of the secrets, and where each is kept. Values are never shown."""
    names = secret_names()
    if as_json:
        emit_json({"secrets": [{"name": name, "source": source} for name, source in names.items()]})
    else:
        lines = [f"{name} ({source})" for name, source in names.items()]
        say("\n".join(lines) or "There are no secrets. Store one with: chainsheet secret set NAME")


def _done(what: str, name: str, as_json: bool) -> None:
    if as_json:
        emit_json({"status": what, "name": name})
    else:
        say(f"{what.capitalize()} {name}.")


def register(app: typer.Typer) -> None:
    group = typer.Typer(help="Keep passwords and keys in the system keyring.", no_args_is_help=True)
    group.command("set")(store)
    group.command("list")(show_names)
    group.command("delete")(delete)
    app.add_typer(group, name="secret")

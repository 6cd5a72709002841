"""Composing and sending mail."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Literal

import polars as pl
from msgspec.structs import replace
from pydantic import Field

from ..model.names import find, plural
from ..model.problems import ChainsheetError
from ..model.template import Template, parse_template
from ..model.touch import Place, Touch
from ..services.mail.addresses import parse_addresses
from ..services.mail.message import Mail
from ..values.hidden import column
from .base import Action, Category, Effect, Example, Reach
from .context import Context
from .parts.addresses import secrets_in
from .parts.letters import Letter, WritesLetters
from .parts.refusals import Refusals
from .settings import FilePath, Text
lazy from ..services.mail import outbox, smtp
lazy from ..services.mail.ledger import Entry
lazy from ..services.mail.smtp import Server

_TEXTS = {"To": "to", "Cc": "cc", "Bcc": "bcc", "Subject": "subject", "Body": "body", "HTML": "html", "Key": "key"}
_SCHEMA = pl.Schema({**dict.fromkeys(_TEXTS, pl.String()), "Attachments": pl.List(pl.String)})
_MOST_LISTED = 20


class ComposeMail(WritesLetters, Action):
    """Make mails out of the rows, to look at or for Send mail.

    There is one mail for each group if by is set; else one for each row if a setting names a field; else
    one. With no rows there is none, unless the step has a When. Each mail is a row.
    """

    name = "Compose mail"
    category = Category.OUTPUT_SERVICES
    main = "to"
    effect = Effect.READS
    reach = Reach.TABLE
    own_names = ("rows", "table")
    example = Example(
        [("", "${Manager}"), ("by", "Manager"), ("subject", "${rows} claims to check")],
        before=[["Claim", "Manager"], ["C-1", "ops@example.com"], ["C-2", "ops@example.com"]],
        after=[
            ["Manager", *_SCHEMA],
            ["ops@example.com", "ops@example.com", None, None, "2 claims to check", None, None, None, []],
        ],
    )

    def touches(self, context: Context) -> Iterable[Touch]:
        return self.attachment_touches(context)

    def apply(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        if not self.to:
            raise ChainsheetError("the mail has no address. Type one in Value, or a ${field}.", setting="to")
        data = rows.collect()
        letters = self.letters(data, context)
        mails = {name: [getattr(each.mail, part) or None for each in letters] for name, part in _TEXTS.items()}
        mails["Attachments"] = [list(map(str, each.mail.attachments)) for each in letters]
        composed = pl.DataFrame(mails, schema=_SCHEMA)
        kept = [name for name in dict.fromkeys([*self.by, *self.fields(context)]) if not find(name, _SCHEMA)]
        firsts = pl.Series([each.rows[0] if each.rows else None for each in letters], dtype=pl.Int64)
        return pl.DataFrame([*(data[name].gather(firsts) for name in kept), *composed]).lazy()


class SendMail(WritesLetters, Action):
    """Send mails through a server, or with no server save them as drafts.

    It takes the rows of Compose mail, or composes mails itself if to is set. Every mail is checked before
    the first goes. A mail that may have gone is never tried again, and with a key no rerun repeats one.
    """

    name = "Send mail"
    category = Category.OUTPUT_SERVICES
    main = "to"
    effect = Effect.WRITES
    reach = Reach.TABLE
    keeps_rows = keeps_columns = True
    facts = ("sent", "already sent")
    own_names = ("rows", "table")
    own_common_settings = ("retries",)
    example = Example(
        [("", "${Manager}"), ("subject", "Claim ${Claim} was rejected"), ("key", "${Claim}")],
        before=[["Claim", "Manager"], ["C-1", "ops@example.com"]],
        after=[["Claim", "Manager"], ["C-1", "ops@example.com"]],
    )

    server: Text | None = Field(default=None, description="The SMTP server, such as smtp.example.com:587.")
    from_: str = Field(default="", description="The sender's address. A server needs one.")
    user: Text | None = Field(default=None, description="The name to sign in with.")
    password: Text | None = Field(default=None, description="The password, as ${secret:NAME}.")
    security: Literal["starttls", "tls", "none"] | None = Field(
        default=None, description="How to encrypt. Usually tls on port 465 and starttls on others."
    )
    certificate: FilePath | None = Field(
        default=None, description="A PEM file of issuers to trust, for a company's own certificates."
    )
    timeout: float = Field(default=60, gt=0, le=86_400, description="Seconds of silence before giving up.")
    drafts: FilePath | None = Field(
        default=None, description="Save .eml drafts in this folder instead of sending. With no server it is drafts."
    )

    def touches(self, context: Context) -> Iterable[Touch]:
        yield from self.attachment_touches(context)
        if self.key:
            yield Touch(Place.FILE, str(_ledger(context) / "*.txt"), writes=True)
        if folder := self._drafts_folder(context):
            yield Touch(Place.FILE, str(folder / "*.eml"), writes=True)
        else:
            yield self._server_touch(context)
        if self.certificate:
            yield Touch(Place.FILE, str(context.path(self.certificate)))

    def apply(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        self._check_settings(context)
        data = rows.collect()
        refusals = Refusals(context)
        letters = []
        for letter in self.letters(data, context) if self.to else self._composed(data, context):
            if problem := _problem(letter.mail, self.key is not None, context):
                refusals.add(letter.rows, "mail", problem)
            else:
                letters.append(letter)
        if context.publishes:
            self._deliver(letters, refusals, context)
        elif not context.checking:
            verb = "draft" if self._drafts_folder(context) else "send"
            context.note(f"would {verb} {plural(len(letters), 'mail')}")
            for letter in letters[:_MOST_LISTED]:
                context.note(f"to {letter.mail.to}: {letter.mail.subject}")
        return refusals.applied_to(data)

    def _deliver(self, letters: Sequence[Letter], refusals: Refusals, context: Context) -> None:
        folder = self._drafts_folder(context)
        entries = _entries([letter.mail for letter in letters], folder is not None, context)
        done: list[str] = []
        earlier = 0
        with ExitStack() as stack:
            stack.callback(lambda: _log(done, earlier, folder, context))
            postman = None if folder else stack.enter_context(closing(smtp.Postman(self._server(context), context)))
            for letter, entry in zip(letters, entries, strict=True):
                context.tick()
                if entry and entry.path.exists():
                    earlier += 1
                    if entry.in_doubt:
                        context.note(f"the mail to {letter.mail.to} may not have gone: delete {entry.path} to send it")
                    continue
                try:
                    if postman:
                        outbox.send(letter.mail, self.from_, postman, entry, self.retries, context)
                    elif folder:
                        outbox.save_draft(letter.mail, self.from_, folder, entry)
                    done.append(letter.mail.to)
                except smtp.NotTaken as refusal:
                    refusals.add(letter.rows, "refused", refusal.message)

    def _composed(self, rows: pl.DataFrame, context: Context) -> list[Letter]:
        names = {part: find(name, rows.columns) for name, part in _TEXTS.items()}
        if not names["to"]:
            raise ChainsheetError("there is nobody to send to. Set to, or put Compose mail above.", setting="to")
        if given := self.model_fields_set & WritesLetters.model_fields.keys() - {"key"}:
            setting = min(given).replace("_", " ")
            raise ChainsheetError(f"{setting} needs to as well. Set both here, or in Compose mail.", setting=setting)
        attached = find("Attachments", rows.columns)
        texts = rows.with_columns(column(name).cast(pl.String).fill_null("") for name in names.values() if name)
        letters = []
        for position, row in enumerate(texts.iter_rows(named=True)):
            files = (row[attached] or []) if attached else []
            paths = [context.folder / file.strip() for file in (files.split(";") if isinstance(files, str) else files)]
            mail = Mail(**{part: row[name] if name else "" for part, name in names.items()}, attachments=paths)
            key = context.text(self.key, row).strip() if self.key else mail.key
            letters.append(Letter(replace(mail, key=key), [position]))
        return letters

    def _check_settings(self, context: Context) -> None:
        with context.blaming("from"):
            if len(parse_addresses(self.from_)) != 1 and (self.from_ or not self._drafts_folder(context)):
                raise ChainsheetError("a server needs one sender. Set from to an address.")
        if self.password and not self.user:
            raise ChainsheetError("a password needs a user. Add that setting.", setting="password")
        for name in ("server", "user", "password", "drafts"):
            if (template := getattr(self, name)) and context.fields_in(template):
                raise ChainsheetError(f"{name} cannot name a field. Use a parameter.", setting=name)

    def _drafts_folder(self, context: Context) -> Path | None:
        has_server = self.server and _shown(self.server, context)
        return None if has_server and not self.drafts else context.path(self.drafts or parse_template("drafts"))

    def _server_touch(self, context: Context) -> Touch:
        assert self.server
        shown = _shown(self.server, context)
        secrets = secrets_in([self.server, self.user, self.password])
        return Touch(Place.MAIL, shown if "://" in shown else f"smtp://{shown}", writes=True, secrets=secrets)

    def _server(self, context: Context) -> Server:
        context.permit(self._server_touch(context))
        address, user, password = (
            context.text(each, reveal=True).strip() if each else "" for each in (self.server, self.user, self.password)
        )
        certificate = context.path(self.certificate) if self.certificate else None
        return Server(address, self.security, user, password, certificate, self.timeout)


def _shown(template: Template, context: Context) -> str:
    return "".join(piece.text for piece in context.pieces(template)).strip()


def _problem(mail: Mail, needs_key: bool, context: Context) -> str:
    try:
        if not parse_addresses(mail.to) or not mail.recipients:
            return "the mail has no address to go to. Fill it in."
    except ChainsheetError as error:
        return f"{error.message}. Correct it."
    if needs_key and not mail.key:
        return f"the key of the mail to {mail.to} is blank. Fill it in."
    for path in mail.attachments:
        context.permit(Touch(Place.FILE, str(path)))
        if path.is_file():
            continue
        if context.publishes:
            return f"there is no file {path} to attach. Check the path."
        # A step above may write it, in a real run.
        context.note(f"there is no file {path} to attach yet")
    return ""


def _ledger(context: Context) -> Path:
    return context.folder / "records" / "mail" / context.book.path.stem


def _entries(mails: Sequence[Mail], draft: bool, context: Context) -> list[Entry | None]:
    step = f"{context.chain}/{context.step}"
    entries = [Entry(_ledger(context), step, mail, draft=draft) if mail.key else None for mail in mails]
    for mail, entry in zip(mails, entries, strict=True):
        if entry and context.memory.setdefault(entry.path.name, mail) != mail:
            raise ChainsheetError(
                f"two different mails to {mail.to} have the key {mail.key}, so only one would go. "
                "Put a field in the key that tells them apart.",
                setting="key",
            )
    if any(entries):
        context.permit(Touch(Place.FILE, str(_ledger(context) / "*.txt"), writes=True))
    return entries


def _log(done: Sequence[str], earlier: int, folder: Path | None, context: Context) -> None:
    verb = "drafted" if folder else "sent"
    if done:
        listed = ", ".join(done[:_MOST_LISTED]) + (", ..." if len(done) > _MOST_LISTED else "")
        context.was_published(f"{plural(len(done), 'mail')} {verb}{f' in {folder}' if folder else ''}: to {listed}")
    context.note(
        f"{plural(len(done), 'mail')} {verb}" + f", and {earlier:,} already {verb} with that key" * bool(earlier)
    )
    context.set_fact("sent", len(done))
    context.set_fact("already sent", earlier)

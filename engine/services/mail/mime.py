"""A mail's form on the wire and in an .eml file."""

import mimetypes
from email.headerregistry import Address
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import formatdate, make_msgid

from ...model.problems import ChainsheetError
from .addresses import parse_addresses
from .message import Mail


def built(mail: Mail, sender: str, *, draft: bool) -> bytes:
    message = EmailMessage(SMTP.clone(cte_type="7bit"))
    named = {"From": sender, "To": mail.to, "Cc": mail.cc, "Bcc": mail.bcc if draft else ""}
    for header, text in named.items():
        if addresses := parse_addresses(text):
            message[header] = [Address(_plain(name), addr_spec=address) for name, address in addresses]
    message["Subject"] = _plain(mail.subject)
    if draft:
        # Outlook then opens the file ready to send.
        message["X-Unsent"] = "1"
    else:
        message["Date"] = formatdate(localtime=True)
        message["Message-ID"] = make_msgid(domain=parse_addresses(sender)[0][1].rpartition("@")[2])
    message.set_content(mail.body)
    if mail.html:
        message.add_alternative(mail.html, subtype="html")
    for path in mail.attachments:
        media_type, packing = mimetypes.guess_type(path.name)
        opaque = not media_type or packing or media_type.startswith("message/")
        main, _, sub = ("application/octet-stream" if opaque else str(media_type)).partition("/")
        try:
            message.add_attachment(path.read_bytes(), maintype=main, subtype=sub, filename=_plain(path.name))
        except OSError as error:
            raise ChainsheetError(f"the attachment {path} cannot be read: {error.strerror}.") from None
    return message.as_bytes()


def _plain(text: str) -> str:
    """On one line, and with nothing that the email package would decode: =?...?= can hide a line break."""
    return " ".join(text.replace("\0", " ").split()).replace("=?", "=\u200b?")

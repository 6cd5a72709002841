"""Pages that were saved to disk, standing in for the site that gave them."""

import os
from collections.abc import Callable
from pathlib import Path
from urllib.parse import unquote

from msgspec import Struct

from ...model.problems import ChainsheetError, Unavailable
from ...model.touch import Place, Touch
from ..waiting import Caller
from .messages import Reply, Request, refuse_beyond_limit


class SavedPages(Struct, frozen=True):
    caller: Caller
    was_read: Callable[[Path], None]
    counted: Callable[[], None]

    def send(self, request: Request) -> Reply:
        path = Path(request.address)
        self.caller.tick()
        self.caller.permit(Touch(Place.FILE, str(path)))
        self.counted()
        try:
            refuse_beyond_limit(path.stat().st_size)
            body = path.read_bytes()
        except OSError as error:
            raise Unavailable(
                f"{path} cannot be read: {error.strerror}. Check the path, or start an address with https://"
            ) from None
        self.was_read(path)
        return Reply(request.address, 200, "", {}, body)

    def onward(self, first: Request, base: str, link: str) -> Request:
        folder = Path(base).parent
        path = Path(os.path.normpath(folder / unquote(link)))
        if ":" in link or not path.is_relative_to(Path(first.address).parent):
            raise ChainsheetError(
                f"a saved page leads on to {link[:200]}, which is not in its folder. Set next to none to read "
                "only the first."
            )
        return Request("GET", str(path))

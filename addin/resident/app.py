"""The resident's web application: its own few routes, and the panel's."""

from pathlib import Path

from flask import Flask, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException

from ...engine.model.problems import ChainsheetError
from ...engine.services.secrets import redact
from ..panel.page import blueprint
from .apology import apologise_for
from .contact import Contact
from .desk import Busy, Desk
from .guard import guard, panel_page
lazy from ..buttons.dispatch import handle_click


def create_app(desk: Desk, contact: Contact) -> Flask:
    app = Flask(__name__, static_folder=None)
    guard(app, desk, contact)
    app.register_blueprint(blueprint, url_prefix="/panel")

    @app.post("/alive")
    def alive() -> ResponseReturnValue:
        return {"alive": not desk.closed}

    @app.post("/stop")
    def stop() -> ResponseReturnValue:
        return {"stopping": desk.close_if_idle(0)}

    @app.post("/books")
    def add_book() -> ResponseReturnValue:
        return {"address": panel_page(contact, desk.add_file(Path(request.get_json()["path"])))}

    @app.post("/click")
    def click() -> ResponseReturnValue:
        return handle_click(desk, contact, request.get_json()["click"])

    @app.errorhandler(ChainsheetError)
    def explain(error: ChainsheetError) -> ResponseReturnValue:
        return {"error": redact(str(error))}, 409 if isinstance(error, Busy) else 400

    @app.errorhandler(HTTPException)
    def refuse(error: HTTPException) -> ResponseReturnValue:
        return {"error": error.description}, error.code or 500

    @app.errorhandler(Exception)
    def apologise(error: Exception) -> ResponseReturnValue:
        return {"error": str(apologise_for(error))}, 500

    return app

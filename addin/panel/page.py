"""The blueprint: the page, its files, and the routes that it calls."""

from mimetypes import add_type

from flask import Blueprint, Response, render_template

from .api import api

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self' blob:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)

# Windows takes these from its registry, which often has them wrong; a browser then refuses the files.
for ending, kind in {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}.items():
    add_type(kind, ending)

blueprint = Blueprint(
    "panel", __name__, static_folder="static", static_url_path="/static/<token>", template_folder="templates"
)


blueprint.register_blueprint(api, url_prefix="/api")


@blueprint.get("/")
def page() -> str:
    return render_template("panel.html")


@blueprint.after_request
def restrict(response: Response) -> Response:
    response.headers["Content-Security-Policy"] = _POLICY
    return response

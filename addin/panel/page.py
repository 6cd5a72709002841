"""The blueprint: the page, its files, and the routes that it calls."""

from mimetypes import add_type

from flask import Blueprint, render_template

from .api import api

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

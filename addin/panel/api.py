"""The routes that the page calls. Each turns a request into an engine command, and its answer into JSON."""

from typing import Literal

from flask import Blueprint, current_app, request
from flask.typing import ResponseReturnValue
from pydantic import Base64Bytes, BaseModel, ValidationError

from ...engine.commands import editing
from ...engine.commands.log import logged_runs
from ...engine.commands.options import Options
from ...engine.commands.preview import preview
from ...engine.commands.testing import run_tests
from ...engine.commands.tree import tree
from ...engine.model.book import Book
from ...engine.model.chain import TREE_SHEET, Chain
from ...engine.model.links import Link
from ...engine.model.problems import ChainsheetError, InvalidChain, Refused, Severity
from ...engine.model.report import RunReport
from ...engine.services.approval import Approvals, Need, NeedsApproval
from ...engine.services.secrets import redact
from ...engine.sheets.reading import read_definitions
from ..resident.chosen_tests import choose_test, chosen_test
from ..resident.guard import current_book, current_desk, current_key
from .catalogue import catalogue
from .describing import describe, edited_json, needs_json, problem_json
from .drawing.tree import draw_tree
from .pictures import PictureKind, place_picture
from .runs import PanelRun, RunRequest, run_json, with_latest
from .sketch import Conflict, Sketch, replay
from .tables import Json, table_of

api = Blueprint("api", __name__)
api.post("/catalogue")(catalogue)


class _PreviewRequest(Sketch):
    step: int
    exit: str = ""


class _TreeRequest(Sketch):
    all: bool = False


class _Choice(BaseModel):
    chain: str
    test: str | None


class _Text(BaseModel):
    text: str


class _Picture(BaseModel):
    kind: PictureKind
    png: Base64Bytes


class _Approval(BaseModel):
    needs: list[Need]


@api.post("/view")
def view() -> Json:
    sketch, book = Sketch.model_validate(request.json), current_book()
    # The last run's counts say nothing of a chain that is being edited.
    return describe(book, sketch, [] if sketch.edits else _runs(book))


@api.post("/save")
def save() -> Json:
    sketch = Sketch.model_validate(request.json)
    with current_desk().job(current_key(), "An edit"):
        book = current_book()
        edited = replay(book, sketch).book.save()
        definitions = read_definitions(book)
    chain = definitions.chain(edited.sheet) or definitions.chain(sketch.chain)
    return {**edited_json(edited, chain), "chain": chain and chain.sheet}


@api.post("/<any(undo, redo):way>")
def travel(way: Literal["undo", "redo"]) -> Json:
    with current_desk().job(current_key(), "An edit"):
        return edited_json((editing.undo if way == "undo" else editing.redo)(current_book()), None)


@api.post("/preview")
def preview_step() -> ResponseReturnValue:
    asked = _PreviewRequest.model_validate(request.json)
    book = replay(current_book(), asked).book
    chain = editing.find_chain(book, asked.chain)
    if asked.step not in range(len(chain.steps)):
        raise Refused("that step is no longer there. Select it again.")
    options = Options(test=chosen_test(book, chain.name))
    try:
        shown = preview(book, chain.sheet, str(Link(chain.steps[asked.step].name, asked.exit)), options=options)
    except InvalidChain as error:
        return _refusal(error, chain), 400
    return {
        "table": table_of(shown.rows, shown.rows.height, shown.columns),
        "partial": shown.partial,
        "notes": shown.notes,
        "parameters": [f"{name} = {value}" for name, value in shown.parameters.items()],
    }


@api.post("/json")
def check_json() -> Json:
    editing.check_json(_Text.model_validate(request.json).text)
    return {}


@api.post("/choose")
def choose() -> Json:
    choice, book = _Choice.model_validate(request.json), current_book()
    choose_test(book, editing.find_chain(book, choice.chain).name, choice.test)
    return {}


@api.post("/tests")
def test_chain() -> Json:
    sketch = Sketch.model_validate(request.json)
    results = run_tests(replay(current_book(), sketch).book, sketch.chain)
    return {
        "results": [{"name": each.test, "passed": each.passed, "differences": each.differences} for each in results]
    }


@api.post("/tree")
def call_tree() -> Json:
    asked = _TreeRequest.model_validate(request.json)
    return {"drawing": draw_tree(tree(replay(current_book(), asked).book, None if asked.all else asked.chain))}


@api.post("/picture")
def place() -> Json:
    picture = _Picture.model_validate(request.json)
    with current_desk().job(current_key(), "An edit"):
        note = place_picture(current_book(), picture.kind, picture.png).note
    return {"summary": f"Placed the picture on {TREE_SHEET}.", "notes": [note] if note else []}


@api.post("/approve")
def approve() -> Json:
    Approvals(current_book().path).grant(_Approval.model_validate(request.json).needs)
    return {}


@api.post("/run")
def start_run() -> Json:
    started = PanelRun(current_desk(), current_key(), RunRequest.model_validate(request.json))
    started.start()
    _latest_runs()[current_key()] = started
    return {}


@api.post("/progress")
def progress() -> Json:
    if job := current_desk().running(current_key()):
        known = job.monitor.progress() if isinstance(job.monitor, PanelRun) else {}
        return {"active": {"title": job.title, **known}}
    latest = _latest_runs().get(current_key())
    return {"active": None, "refusal": latest and latest.refusal and _refusal(latest.refusal, latest.chain)}


@api.post("/cancel")
def cancel() -> Json:
    return {"cancelled": current_desk().cancel(current_key())}


@api.post("/runs")
def past_runs() -> Json:
    latest = _latest_runs().get(current_key())
    runs = _runs(current_book())
    return {"runs": [run_json(run, latest.result if latest and run is latest.report else None) for run in runs]}


@api.errorhandler(NeedsApproval)
@api.errorhandler(Conflict)
def refuse(error: ChainsheetError) -> ResponseReturnValue:
    return _refusal(error), 409


@api.errorhandler(ValidationError)
def refuse_malformed(error: ValidationError) -> ResponseReturnValue:
    return {"error": "the page sent something that cannot be understood. Open the panel again."}, 400


def _refusal(error: ChainsheetError, chain: Chain | None = None) -> Json:
    refusal: Json = {"error": redact(str(error)), "conflict": isinstance(error, Conflict)}
    if isinstance(error, NeedsApproval):
        refusal["needs"] = needs_json(error.needs)
    if isinstance(error, InvalidChain):
        errors = (problem for problem in error.problems if problem.severity is Severity.ERROR)
        refusal["problems"] = [problem_json(problem, chain) for problem in errors]
    return refusal


def _latest_runs() -> dict[str, PanelRun]:
    """By workbook."""
    latest: dict[str, PanelRun] = current_app.extensions.setdefault("panel runs", {})
    return latest


def _runs(book: Book) -> list[RunReport]:
    return with_latest(logged_runs(book), _latest_runs().get(current_key()))

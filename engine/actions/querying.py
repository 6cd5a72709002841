"""SQL over the rows of steps."""

import re

import polars as pl
from pydantic import Field

from ..model.links import INPUT
from ..model.names import find
from ..model.problems import ChainsheetError, Unavailable
from ..values.faults import Fault
from ..values.hidden import column, only_visible
from ..values.kinds import DTYPES, kind_of
from .base import Action, Category, Example, Reach
from .context import Context
from .parts.wide_sql import may_grow, widened
from .settings import SecondInputs, Text

_TOKEN = re.compile(
    r"""'(?:[^']|'')*'|"(?:[^"]|"")*"|--.*|/\*(?s:.*?)\*/|\[[^\[\]]+\]|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?(?!\w)|\w+|\S"""
)
_NO_NUMBER = "the result is not a number, as after dividing by zero"
_SHUFFLING = {"group", "join", "distinct", "union", "intersect", "except"}


class Sql(Action):
    """Run an SQL query on the incoming rows, which it calls `Input`, and on those of other steps.

    The query sees nothing but these tables: no file, address or database. Write a name with spaces in brackets
    or double quotes. A `${name}` is passed as a value, never as SQL. The dialect is that of polars, close to
    PostgreSQL, and the arithmetic is SQL's rather than Excel's: ROUND takes a half to the even digit. A query that
    groups or joins and has no ORDER BY is sorted by its columns, so that each run gives the same order.
    """

    name = "SQL"
    category = Category.CODE
    reach = Reach.TABLE
    example = Example(
        [("", "SELECT Branch, SUM(Sales) AS Total FROM Input GROUP BY Branch ORDER BY Total DESC")],
        before=[["Branch", "Sales"], ["York", 5], ["Hull", 9], ["York", 7]],
        after=[["Branch", "Total"], ["York", 12], ["Hull", 9]],
    )

    query: Text = Field(description="A SELECT statement.")
    with_: SecondInputs = Field(default=(), description="Other steps above that the query reads, by their names.")

    def apply(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        tables = {INPUT: only_visible(rows)}
        tables |= {f"{link.step}.{link.exit}".rstrip("."): context.table(link) for link in self.with_ if not link.off}
        query, values = self._bound(context)
        names = {*tables, *(name for table in tables.values() for name in table.collect_schema())}
        query = _TOKEN.sub(lambda token: _spelt(token[0], names), query)
        words = _outer_words(query)
        if not words or words[0] not in ("select", "with", "from", "values", "("):
            raise ChainsheetError("only a query can be run here. Start it with SELECT or WITH.", setting="query")
        tokens = _TOKEN.findall(query)
        if may_grow(tokens):
            tables = {name: table.cast({pl.Int64: pl.Int128}) for name, table in tables.items()}
        wide = iter(widened(tokens))
        query = _TOKEN.sub(lambda _: next(wide), query)
        engine = pl.SQLContext(tables, allow_file_reads=False, allow_file_writes=False)
        try:
            result = engine.execute(query, params=values or None).collect()
        except pl.exceptions.PolarsError as error:
            cause = str(error).partition("\n")[0].rstrip(".")
            fix = f"It can read only {', '.join(tables)}; name other steps in 'with'."
            fix = fix if re.search("relation|table|file", cause) else "Correct it."
            raise ChainsheetError(f"the query cannot be run: {cause}. {fix}", setting="query") from error
        if "order" not in words and _SHUFFLING & {token.lower() for token in tokens}:
            result = result.sort(pl.all(), nulls_last=True)
        _refuse_overflow(result)
        wanted = {name: DTYPES.get(kind_of(dtype), dtype) for name, dtype in result.schema.items()}
        typed = result.lazy().with_columns(column(name).cast(dtype) for name, dtype in wanted.items())
        numbers = {name: column(name) for name, dtype in wanted.items() if dtype.is_float()}
        faults = [Fault(~value.is_finite(), name, "#NUM!", _NO_NUMBER, "query") for name, value in numbers.items()]
        good = context.reject(typed, faults)
        return good.with_columns(pl.when(value.is_finite()).then(value) for value in numbers.values())

    def _bound(self, context: Context) -> tuple[str, dict[str, object]]:
        if fields := context.fields_in(self.query):
            raise ChainsheetError(f"[{fields[0]}] is a column. Write it without ${{}}.", setting="query")
        query = ""
        values: dict[str, object] = {}
        for piece in context.pieces(self.query):
            if piece.secret:
                raise ChainsheetError("a secret would end up in the rows. Remove it from the query.", setting="query")
            if not piece.known:
                raise Unavailable("the query has a value that is known only when the step runs.")
            if piece.literal:
                query += piece.text
            else:
                values[name := f"value_{len(values)}_"] = piece.value
                query += f":{name}"
        # People put quotes around a value from habit. Within longer text it is joined on.
        return _TOKEN.sub(lambda token: _unquoted_values(token[0]), query), values


def _refuse_overflow(result: pl.DataFrame) -> None:
    for values in result:
        if values.dtype.is_integer() and values.cast(pl.Int64, strict=False).count() < values.count():
            raise ChainsheetError(
                f"[{values.name}] is too large for a whole number. Multiply by 1.0 first, to work in numbers.",
                setting="query",
            )


def _unquoted_values(token: str) -> str:
    if not token.startswith("'") or not (parts := re.split(r"(:value_\d+_)", token[1:-1]))[1:]:
        return token
    if parts == ["", parts[1], ""]:
        return parts[1]
    return "CONCAT(" + ", ".join(part if place % 2 else f"'{part}'" for place, part in enumerate(parts)) + ")"


def _spelt(token: str, names: set[str]) -> str:
    """Names match whatever their case, as everywhere else in a chain."""
    bare = token[1:-1] if token[0] in '["' else token
    name = find(bare, names) if token[0] in '["' or bare.isidentifier() else None
    if name is None:
        return f'"{bare}"' if token[0] == "[" and bare[:1].isalpha() else token
    return name if bare == token else '"' + name.replace('"', '""') + '"'


def _outer_words(query: str) -> list[str]:
    words, depth = [], 0
    for token in _TOKEN.findall(query):
        if not depth and not token.startswith(("--", "/*")):
            words.append(token.lower())
        depth += (token == "(") - (token == ")")
    return words

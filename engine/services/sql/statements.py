"""SQL as users type it: split into statements, with each `${value}` kept apart from the text."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache

from msgspec import Struct, field

from ...model.problems import ChainsheetError

_SLOT = "\0"
_PLAIN = "plain"
_QUERIES = {"SELECT", "WITH", "VALUES", "TABLE", "SHOW", "DESCRIBE", "PRAGMA", "EXPLAIN"}
_CALLS = {"CALL", "EXEC", "EXECUTE"}
_CHANGES = _CALLS | {
    *("INSERT", "UPDATE", "DELETE", "MERGE", "TRUNCATE", "CREATE", "ALTER", "DROP"),
    *("GRANT", "REVOKE", "DENY", "COMMIT", "ROLLBACK", "BACKUP", "RESTORE", "DBCC", "KILL", "SHUTDOWN"),
}
_ROUTINES = {"TRIGGER", "PROCEDURE", "FUNCTION", "EVENT"}


class Value(Struct, frozen=True):
    value: object
    text: str


class Statement(Struct):
    texts: list[str] = field(default_factory=lambda: [""])
    """The SQL before, between and after the values."""
    values: list[object] = field(default_factory=list)
    words: list[str] = field(default_factory=list)
    """In capitals, and only those outside quotes and comments."""

    def bind(self, value: object) -> None:
        # A list fills IN (...), where an empty one matches nothing.
        for position, item in enumerate(value or [None] if isinstance(value, list) else [value]):
            self.texts[-1] += ", " * bool(position)
            self.values.append(item)
            self.texts.append("")


def split_statements(parts: Sequence[str | Value], backend: str) -> list[Statement]:
    if any(_SLOT in (part if isinstance(part, str) else part.text) for part in parts):
        raise ChainsheetError("SQL cannot hold the character NUL. Remove it with CLEAN.")
    values = (part for part in parts if isinstance(part, Value))
    sql = "".join(part if isinstance(part, str) else _SLOT for part in parts)
    statements = []
    for words, stretches in _outlines(sql, backend):
        statements.append(current := Statement(words=words))
        for kind, text in stretches:
            if kind == _PLAIN:
                current.texts[-1] += text
            else:
                _fill(current, kind, text, values, backend)
    if found := [statement for statement in statements if statement.words]:
        return found
    raise ChainsheetError("there is no SQL here. Type a statement.")


@lru_cache(8)
def _outlines(sql: str, backend: str) -> list[tuple[list[str], list[tuple[str, str]]]]:
    """Each statement's words, and its plain text between the tokens that hold a slot. It is the same for every row."""
    outlines: list[tuple[list[str], list[tuple[str, str]]]] = [([], [])]
    depth = 0
    for kind, text in _tokens(sql, backend):
        words, stretches = outlines[-1]
        if kind == "word":
            depth += _deepens(words, text.upper())
            words.append(text.upper())
        if text == ";" and depth <= 0:
            outlines.append(([], []))
            depth = 0
        elif _SLOT in text:
            stretches.append((kind, text))
        else:
            before = stretches.pop()[1] if stretches and stretches[-1][0] == _PLAIN else ""
            stretches.append((_PLAIN, before + text))
    return outlines


def only_query(statements: Sequence[Statement], *, guarded: bool, may_call: bool) -> Statement:
    """The one statement, if it reads. Where the database is not `guarded` against change, words decide."""
    if len(statements) > 1:
        raise ChainsheetError("this reads one query, and there are several. Put the others in Run SQL.")
    words = statements[0].words
    if words[0] in _CALLS:
        if may_call:
            return statements[0]
        raise ChainsheetError(
            "a stored procedure could change the database, so only a real run calls it. Run to this step."
        )
    changing = [word for word in words if word == "INTO" or (not guarded and word in _CHANGES)]
    if words[0] not in _QUERIES or changing:
        word = words[0] if words[0] not in _QUERIES else changing[0]
        raise ChainsheetError(
            f"this step only reads, and cannot take {word}. Start with SELECT, or use Run SQL for changes."
        )
    return statements[0]


def _deepens(before: Sequence[str], word: str) -> int:
    """Within the BEGIN and END of a trigger or procedure, a semicolon does not end the statement."""
    if not before or before[0] != "CREATE" or _ROUTINES.isdisjoint(before[:8]):
        return 0
    if before[-1] == "END" and word in ("IF", "LOOP", "WHILE", "REPEAT", "FOR", "CASE"):
        return 0 if word == "CASE" else 1
    return {"BEGIN": 1, "CASE": 1, "END": -1}.get(word, 0)


def _fill(statement: Statement, kind: str, token: str, values: Iterator[Value], backend: str) -> None:
    taken = [next(values) for _ in range(token.count(_SLOT))]
    if kind == "slot":
        statement.bind(taken[0].value)
    elif kind == "comment":
        statement.texts[-1] += " "
    elif kind == "name":
        closing = token[-1]
        statement.texts[-1] += _joined(token, [each.text.replace(closing, closing * 2) for each in taken])
        if backend == "sqlite" and closing == "]" and any("]" in each.text for each in taken):
            raise ChainsheetError('a name in [] cannot hold a ]. Put the name in "double quotes".')
    elif kind == "text" and not (backend == "mysql" and "\\" in token):
        quote = token[-1]
        statement.bind(_joined(token[1:-1].replace(quote * 2, quote), [each.text for each in taken]))
    else:
        raise ChainsheetError(
            "a ${name} cannot be bound inside $$ quotes, or quotes that hold a backslash escape. Move it outside them."
        )


def _joined(text: str, fillings: Sequence[str]) -> str:
    return "".join(a + b for a, b in zip(text.split(_SLOT), [*fillings, ""], strict=True))


def _tokens(sql: str, backend: str) -> Iterator[tuple[str, str]]:
    position = 0
    while match := _lexer(backend).match(sql, position):
        kind, end = match.lastgroup or "", match.end()
        if match[0] == "/*":
            end = _comment_end(sql, end, nests=backend in ("postgresql", "mssql"))
            if backend == "mysql" and sql.startswith(("/*!", "/*M!"), position):
                raise ChainsheetError("MySQL runs what is inside /*! */. Type it without the comment marks.")
        if kind == "open" or end < 0:
            raise ChainsheetError(f"the {match[0]} at character {position + 1} of the SQL is never closed.")
        yield kind, sql[position:end]
        position = end


def _comment_end(sql: str, position: int, *, nests: bool) -> int:
    depth = 1
    for mark in re.compile(r"\*/|/\*" if nests else r"\*/").finditer(sql, position):
        depth += 1 if mark[0] == "/*" else -1
        if not depth:
            return mark.end()
    return -1


@cache
def _lexer(backend: str) -> re.Pattern[str]:
    def quoted(mark: str, backslash: bool = False) -> str:
        inside = rf"[^{mark}\\]|\\." if backslash else f"[^{mark}]"
        return f"{mark}(?:{inside}|{mark}{mark})*+{mark}"

    comment, text, name, raw = r"--[^\n]*", quoted("'"), quoted('"'), "(?!)"
    if backend == "mysql":
        comment, name = r"(?:--(?=\s|$)|#)[^\n]*", quoted("`")
        text = quoted("'", backslash=True) + "|" + quoted('"', backslash=True)
    elif backend == "postgresql":
        comment = r"--[^\r\n]*"
        raw = "[Ee]" + quoted("'", backslash=True) + r"|(?P<tag>\$(?:[^\W\d]\w*)?\$).*?(?P=tag)"
    elif backend == "sqlite":
        name += rf"|{quoted('`')}|\[[^\]]*\]"
    elif backend == "mssql":
        name += r"|\[(?:[^\]]|\]\])*+\]"
    return re.compile(
        rf"(?P<comment>{comment}|/\*)|(?P<raw>{raw})|(?P<text>{text})|(?P<name>{name})|(?P<slot>\x00)"
        rf"""|(?P<word>[^\W\d][\w$]*)|(?P<open>['"])|(?P<other>\s+|.)""",
        re.DOTALL,
    )

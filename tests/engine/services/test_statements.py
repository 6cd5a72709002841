from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chainsheet.engine.model.problems import ChainsheetError
from chainsheet.engine.services.sql.statements import Value, only_query, split_statements

NASTY = "a'\"`]\n;--"


def parsed(sql, backend="sqlite", value=NASTY):
    parts = [part for text in sql.split("@") for part in (text, Value(value, str(value)))][:-1]
    return [("?".join(each.texts).strip(), each.values) for each in split_statements(parts, backend)]


@pytest.mark.parametrize(
    ("sql", "text", "values"),
    [
        ("select @", "select ?", [NASTY]),
        ("select '@'", "select ?", [NASTY]),
        ("select 'it''s %@%'", "select ?", [f"it's %{NASTY}%"]),
        ('select "x @"', 'select "x a\'""`]\n;--"', []),
        ("select 1 -- @", "select 1", []),
        ("select /* ; @ */ ';';;", "select   ';'", []),
    ],
)
def test_a_value_never_becomes_sql(sql, text, values):
    assert parsed(sql) == [(text, values)]


def test_a_list_fills_in():
    assert parsed("select 1 in (@)", value=[1, 2]) == [("select 1 in (?, ?)", [1, 2])]
    assert parsed("select 1 in (@)", value=[]) == [("select 1 in (?)", [None])]


@pytest.mark.parametrize(
    ("backend", "first"),
    [
        ("postgresql", "do $b$ begin null; end $b$"),
        ("postgresql", r"select E'\';', '\' /* /* ; */ ; */"),
        ("mysql", "select 'it\\'s;', `a;b` # ;\n, 1--1"),
        ("mysql", "create procedure p() begin if 1 then select case when 1 then 2 end; end if; end"),
        ("mysql", "create procedure p() begin case 1 when 1 then select 1; end case; end"),
        ("sqlite", "create trigger t after insert on a begin delete from [b;]; delete from c; end"),
    ],
)
def test_statements_end_only_at_their_own_semicolon(backend, first):
    assert [text for text, _ in parsed(f"{first}; select 2", backend)] == [first, "select 2"]


@pytest.mark.parametrize(
    ("backend", "sql", "message"),
    [
        ("sqlite", "select 'a", "character 8 of the SQL is never closed"),
        ("postgresql", "do $$ @ $$", "cannot be bound"),
        ("mysql", "select 1 /*! into outfile 'x' */", "MySQL runs"),
        ("sqlite", "-- nothing", "no SQL"),
    ],
)
def test_refusals(backend, sql, message):
    with pytest.raises(ChainsheetError, match=message):
        parsed(sql, backend)


def test_an_unguarded_database_is_protected_by_words():
    statements = split_statements(["select 1 commit delete from t"], "mssql")
    with pytest.raises(ChainsheetError, match="cannot take COMMIT"):
        only_query(statements, guarded=False, may_call=True)
    assert only_query(split_statements(["select [delete], 'drop'"], "mssql"), guarded=False, may_call=False)


@given(st.text("ae1 '\"`[]$\\;-/*#@\n", max_size=30), st.sampled_from(["sqlite", "postgresql", "mysql", "mssql"]))
def test_any_text_gives_statements_or_a_message(sql, backend):
    with suppress(ChainsheetError):
        assert all(text.count("?") == len(values) for text, values in parsed(sql, backend))

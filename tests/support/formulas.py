"""Formulas worked out on small tables, without a chain around them."""

from dataclasses import dataclass, field
from datetime import datetime

import polars as pl

from chainsheet.engine.formulas import compute, parse, summarise
from chainsheet.engine.model.problems import ChainsheetError
from chainsheet.engine.values.kinds import Kind


@dataclass
class PlainScope:
    parameters: dict = field(default_factory=dict)
    steps: dict = field(default_factory=dict)
    locale: str | None = None
    checking: bool = False
    now: datetime = datetime(2025, 3, 14, 9, 30)

    def parameter(self, name):
        if name not in self.parameters:
            raise ChainsheetError(f"there is no parameter {name}.")
        return self.parameters[name]

    def step_column(self, step, column):
        if step not in self.steps or column not in pl.DataFrame(self.steps[step]):
            raise ChainsheetError(f"there is no {step}[{column}].")
        series = pl.DataFrame(self.steps[step])[column]
        return series.clear() if self.checking else series


def worked(text, rows=None, *, want=None, by=(), engine="streaming", **scope):
    """A frame of each row's `value`, `code` and `message`."""
    frame = pl.DataFrame(height=1) if rows is None else pl.DataFrame(rows)
    computed = compute(frame.lazy(), parse(text), PlainScope(**scope), want=want, by=by)
    code = message = pl.lit(None, pl.String)
    for fault in computed.faults("result"):
        code, message = (pl.when(fault.where).then(part) for part in (fault.code, fault.message))
    result = computed.rows.with_columns(value=computed.value, code=code, message=message)
    result = result.collect(engine=engine).select("value", "code", "message")
    assert result.schema["value"] == computed.dtype
    assert result.height == frame.height
    assert all(value is (False if want is Kind.BOOLEAN else None) for value, code, _ in result.rows() if code)
    assert result["message"].null_count() == result["code"].null_count()
    return result


def answers(text, rows=None, **options):
    """Each row's value, or the code of its error."""
    return [code or value for value, code, _ in worked(text, rows, **options).rows()]


def answer(text, **options):
    return answers(text, **options)[0]


def grouped(rows, by, formulas, **scope):
    """The good groups, and the (code, setting) of each row or group that was rejected."""
    rejected = []

    def reject(rows, faults):
        for fault in faults:
            bad = rows.filter(fault.where).with_columns(code=fault.code, message=fault.message).collect()
            rejected.extend((code, fault.setting) for code in bad["code"])
        return rows.filter(~pl.any_horizontal(fault.where.fill_null(False) for fault in faults))

    parsed = {name: parse(text) for name, text in formulas.items()}
    result = summarise(pl.DataFrame(rows).lazy(), by, parsed, PlainScope(**scope), reject)
    return result.collect(engine="streaming"), rejected

import polars as pl
import pytest

from chainsheet.engine.formulas import EXAMPLE_ROWS, as_text, functions
from support.formulas import worked


@pytest.mark.parametrize("function", functions(), ids=lambda function: function.name)
def test_example(function):
    assert f"{function.name}(" in function.example
    result = worked(function.example, EXAMPLE_ROWS, steps={"Stock": EXAMPLE_ROWS})
    shown = pl.coalesce("code", as_text(pl.col("value"), result.schema["value"]), pl.lit(""))
    texts = result.select(shown).to_series().to_list()
    assert (texts[0] if len(set(texts)) == 1 else " | ".join(texts)) == function.answer

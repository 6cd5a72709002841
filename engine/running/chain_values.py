"""A parameter's value from a chain's result."""

import polars as pl

from ..model.chain import Parameter
from ..model.names import find
from ..model.problems import ChainsheetError
from ..planning.parameters import Value
from ..planning.workspace import Workspace


def value_of_result(workspace: Workspace, parameter: Parameter, rows: pl.DataFrame) -> Value:
    """The one row's only column, or else its column that is named like the parameter."""
    chain, cell = parameter.from_chain.text.strip(), parameter.from_chain.cell
    name = rows.columns[0] if rows.width == 1 else find(parameter.name, rows.columns)
    if name is None:
        raise ChainsheetError(
            f"{chain} must give one column, or one called [{parameter.name}]. End it with Select.", cell=cell
        )
    if rows.height != 1:
        given = "several" if rows.height else "none"
        raise ChainsheetError(
            f"{chain} must give one row for {parameter.name}, and gave {given}. End it with Group.", cell=cell
        )
    value = Value.of(parameter.name, rows[name][0])
    try:
        return workspace.typed(parameter.name, value.value, value.text) if parameter.type.text.strip() else value
    except ChainsheetError as error:
        raise ChainsheetError(error.message, cell=cell) from error

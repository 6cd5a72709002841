"""The panel: a page for designing and running the chains of one workbook."""


def __getattr__(name: str) -> object:
    # The command line imports this package at every start, and must not pay for Flask.
    if name != "blueprint":
        raise AttributeError(name)
    from .page import blueprint

    return blueprint

"""The panel: a page for designing and running the chains of one workbook."""

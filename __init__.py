"""Chainsheet: ETL chains defined in the sheets of an Excel workbook."""

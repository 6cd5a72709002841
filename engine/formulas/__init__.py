"""Excel's formula language, compiled to polars expressions."""

"""The Book that is a file: reads a workbook part by part, and rewrites only the parts that change."""

"""The world outside the workbook: web, databases, mail, code, secrets, and approval for all of them."""

"""Mail: building a message, sending or drafting it, and the record of what has gone."""

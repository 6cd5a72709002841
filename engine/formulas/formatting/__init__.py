"""Values as text: plainly, and by Excel's format codes."""

"""Tasks whose physics is a few lines of arithmetic."""

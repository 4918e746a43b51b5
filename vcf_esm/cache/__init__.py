"""The score store and what moves scores into it."""

"""The `breakeven-bench` program."""

"""The program that `./dev demo` runs."""

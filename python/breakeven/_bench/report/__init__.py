"""The sections of the report. Each shares out the time that its `Plan` gives it."""

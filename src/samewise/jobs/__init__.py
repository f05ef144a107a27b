"""The jobs that users ask for: short recipes over the stages."""

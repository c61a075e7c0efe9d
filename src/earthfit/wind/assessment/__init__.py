"""The `resource` job: today's wind and power."""

"""The `project` and `pool` jobs: each member's present value and change."""

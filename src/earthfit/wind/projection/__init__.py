"""What `project` and `pool` make of an ensemble: the result, its check and its report."""

"""HTTP: one small module a protocol. Errors become statuses in `errors`, and nowhere else."""

"""A setup asked of a sheet gives a run. A run and its labels give a score, and two runs give a diff."""

"""What `diagnose --job` learns about one Slurm job: its record, its output, and its nodes' logs. Nothing is written."""

"""What running a study takes: checks, dependencies, logs, and handing results on."""

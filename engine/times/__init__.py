"""Instants, zones and periods: the arithmetic under everything else."""

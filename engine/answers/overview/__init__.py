"""A whole project at a glance: each schedule's next run and findings, when runs pile up, and who waits for whom."""

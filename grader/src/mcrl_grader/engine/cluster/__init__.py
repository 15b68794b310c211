"""Grading on a dask.distributed cluster: `client` runs beside `grade`, `worker` on each machine."""

"""When an Airflow schedule runs, what each run is called and which data it reads.

Only the names in `__all__`, and `dagwhen.engine.plugin`, are public.
"""

from dagwhen.engine.api import Finding, Run, Schedule, load
from dagwhen.engine.errors import InputError

__all__ = ["Finding", "InputError", "Run", "Schedule", "load"]

"""`check` on whole repositories, against merely parsing them."""

import subprocess
import sys
import time
from functools import partial

from tests.benchmark.processes import DAGWHEN
from tests.benchmark.results import Result, alternately

PARSE_AND_WALK = """
import ast, pathlib, sys
for file in pathlib.Path(sys.argv[1]).rglob("*.py"):
    try:
        for node in ast.walk(ast.parse(file.read_bytes())):
            pass
    except (SyntaxError, ValueError):
        pass
"""


def _milliseconds(command, folders):
    began = time.perf_counter()
    for folder in folders:
        done = subprocess.run([*command, folder], capture_output=True, text=True, check=False)
        assert done.returncode in (0, 1), done.stderr
        assert "Traceback" not in done.stderr, done.stderr
    return 1000 * (time.perf_counter() - began)


def repositories(folders):
    commands = [DAGWHEN, "check"], [sys.executable, "-W", "ignore", "-c", PARSE_AND_WALK]
    times = alternately(*(partial(_milliseconds, command, folders) for command in commands), rounds=5)
    yield Result(f"`check` {len(folders)} repositories, against parsing them", *times, "ms", 4)

"""Each DAG that a random program really makes is read right, or is listed as unresolved."""

from pathlib import Path

import pytest

from dagwhen.engine.readers.dags import DagReader
from dagwhen.engine.readers.dags.deployment import Deployment
from dagwhen.engine.readers.dags.python import limits
from tests.engine.readers.dags.programs import HELPER, Writer, really_made
from tests.support import ROUNDS

WORLDS = 8


def faults(sources, program, seed, is_closed):
    read = {source.name: source for source in sources}
    is_loud = any(source.problems and not source.name.startswith(("dag_", "last_")) for source in sources)
    resolved = {name: source for name, source in read.items() if not source.problems}
    for world in range(1 if is_closed else WORLDS):
        if (made := really_made(program, seed * WORLDS + world, raises=world % 2)) is None:
            if is_closed and any(not source.assumptions for source in resolved.values()):
                yield "it raises, and is shown as sound"
            continue
        yield from (f"{name} vanished" for name in made.keys() - read.keys() if not is_loud)
        yield from (
            f"{each.name}: {each.problem}" for each in sources if "cannot import" in each.problem and each.name in made
        )
        for name, source in resolved.items():
            excused = not is_closed and any("raise nothing" in each.text for each in source.assumptions)
            if made and name not in made and not source.assumptions:
                yield f"{name} is never made"
            elif made.get(name, {source.stated["cron"]}) != {source.stated["cron"]} and not excused:
                yield f"{name} is {made[name]} in world {world}, not {source.stated['cron']}"


@pytest.mark.parametrize("block", range(2 * ROUNDS))
def test_random_programs_are_read_right_or_unresolved(block, folder, monkeypatch):
    monkeypatch.setattr(limits, "STEPS_A_FILE", 30_000)
    folder({"dags/helper.py": HELPER})
    # One reader for all, so that what one program does to the helper would show in the next.
    reader, deployment, sound, resolved = DagReader(Path("dags")), Deployment(), 0, 0
    for seed in range(block * 100, (block + 1) * 100):
        writer = Writer(seed)
        program = writer.program()
        folder({f"dags/p{seed}.py": program})
        sources = reader.read(Path(f"dags/p{seed}.py"), deployment)
        assert not list(faults(sources, program, seed, writer.is_closed)), program
        if writer.is_closed and (made := really_made(program, seed)):
            sound += len(made)
            resolved += sum(not source.problems for source in sources if source.name in made)
    assert sound > 200
    assert resolved > 0.9 * sound

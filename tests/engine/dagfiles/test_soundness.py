"""Each DAG that a random program really makes is read right, or is listed as unresolved."""

from pathlib import Path

import pytest

from dagwhen.engine import limits
from dagwhen.engine.dagfiles.deployment import Deployment
from dagwhen.engine.dagfiles.reader import DagReader
from tests.engine.dagfiles.programs import HELPER, Writer, really_made
from tests.support import ROUNDS

WORLDS = 8


def faults(specs, program, seed, is_closed):
    read = {spec.name: spec for spec in specs}
    is_loud = any(spec.problems and not spec.name.startswith(("dag_", "last_")) for spec in specs)
    resolved = {name: spec for name, spec in read.items() if not spec.problems}
    for world in range(1 if is_closed else WORLDS):
        if (made := really_made(program, seed * WORLDS + world, raises=world % 2)) is None:
            if is_closed and any(not spec.assumptions for spec in resolved.values()):
                yield "it raises, and is shown as sound"
            continue
        yield from (f"{name} vanished" for name in made.keys() - read.keys() if not is_loud)
        yield from (
            f"{each.name}: {each.problem}" for each in specs if "cannot import" in each.problem and each.name in made
        )
        for name, spec in resolved.items():
            excused = not is_closed and any("raise nothing" in each.text for each in spec.assumptions)
            if made and name not in made and not spec.assumptions:
                yield f"{name} is never made"
            elif made.get(name, {spec.stated["cron"]}) != {spec.stated["cron"]} and not excused:
                yield f"{name} is {made[name]} in world {world}, not {spec.stated['cron']}"


@pytest.mark.slow
@pytest.mark.parametrize("block", range(2 * ROUNDS))
def test_random_programs_are_read_right_or_unresolved(block, folder, monkeypatch):
    monkeypatch.setattr(limits, "MAX_STEPS_PER_FILE", 30_000)
    folder({"dags/helper.py": HELPER})
    # One reader for all, so that what one program does to the helper would show in the next.
    reader, deployment, sound, resolved = DagReader(Path("dags")), Deployment(), 0, 0
    for seed in range(block * 100, (block + 1) * 100):
        writer = Writer(seed)
        program = writer.program()
        folder({f"dags/p{seed}.py": program})
        specs = reader.read(Path(f"dags/p{seed}.py"), deployment)
        assert not list(faults(specs, program, seed, writer.is_closed)), program
        if writer.is_closed and (made := really_made(program, seed)):
            sound += len(made)
            resolved += sum(not spec.problems for spec in specs if spec.name in made)
    assert sound > 200
    assert resolved > 0.9 * sound

"""The release as build, CI and infrastructure files name it, for a project with no pin in the usual places."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from dagwhen.engine.lazy import lazy_pattern
from dagwhen.engine.project.containers import is_compose, is_dockerfile
from dagwhen.engine.project.pins.images import in_image
from dagwhen.engine.project.pins.pin import Pin, constrained_in, specifiers_in, without_comments
from dagwhen.engine.project.surroundings import files_at, text_of

_FILE = lazy_pattern(
    r"(?i)setup\.cfg|tox\.ini|makefile|justfile|\.env(\..+)?|.+\.tf|requirements.*\.txt"
    r"|(environment|.*values.*|\.gitlab-ci|cloudbuild.*)\.ya?ml"
)
_FOLDERS = (".devcontainer", "airflow", "build", "composer", "deploy", "helm", "infra", "terraform", "tests")
_SETTING = lazy_pattern(
    r"""(?im)(?:(?<![\w.-])(?:airflow_?version|defaultAirflowTag)["']? {0,9}(?:[?:]?=|:| ) {0,9}["']?"""
    r"|^ {0,9}- airflow==?)(\d\.\d+(?:\.\d+)?)"
)
_LONGEST_LINE = 500


def mentioned(folders: Sequence[Path]) -> Iterator[Pin]:
    for folder in folders:
        near = [file for each in (folder, *(folder / name for name in _FOLDERS)) for file in files_at(each)]
        files = [file for file in near if _FILE.fullmatch(file.name) or is_dockerfile(file) or is_compose(file)]
        for file in (folder / "setup.py", *files, *files_at(folder / ".github" / "workflows")):
            yield from (Pin(file, allowed) for allowed in _in_text(without_comments(text_of(file))))


def _in_text(text: str) -> Iterator[str]:
    yield from specifiers_in(text)
    yield from (f"=={version}" for version in _SETTING.findall(text))
    for line in text.splitlines():
        yield from in_image(line[:_LONGEST_LINE])
    yield from constrained_in(text)

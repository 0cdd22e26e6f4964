"""A project as it was at a git commit, read from a copy in a temporary folder."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from dagwhen.engine.errors import InputError
from dagwhen.engine.limits import BYTES_A_FILE
from dagwhen.engine.project.git import Entry, GitFailed, Repository
from dagwhen.engine.project.locate import Place
from dagwhen.engine.project.opening import read_project
from dagwhen.engine.project.project import Project

_NEVER_READ = (".png", ".jpg", ".jpeg", ".gif", ".svg", ".pdf", ".parquet", ".avro", ".gz", ".jar", ".whl", ".ipynb")


@contextmanager
def as_it_was(project: Project, ref: str) -> Iterator[Project]:
    """The files of the project that it yields last until the block ends."""
    if not project.request.places:
        raise InputError("It compares files with a git commit, so give a file or a folder.", "base")
    repository = Repository.holding(project.request.places[0].path)
    commit = repository.commit(ref)
    with TemporaryDirectory(prefix="dagwhen-") as scratch:
        copy = _Copy(repository, Path(scratch, repository.root.name or "root"))
        copy.write(repository, commit, copy.root)
        copy.add_what_git_does_not_keep(project)
        places = tuple(filter(None, (copy.place_of(place, commit) for place in project.request.places)))
        request = replace(project.request, places=places, may_select_none=True)
        try:
            base = read_project(request) if places else Project(request, (), ())
        except InputError:
            # A change that mends a file's faults or the configuration must be able to pass.
            copy.keep(project.config.file)
            try:
                base = read_project(request)
            except InputError:
                base = Project(request, (), ())
        try:
            yield base
        finally:
            base.close()


class _Copy:
    def __init__(self, repository: Repository, root: Path) -> None:
        self._repository = repository
        self.root = root
        (root / ".git").mkdir(parents=True)  # The search for pins stops here, as it does in the work tree.

    def write(self, repository: Repository, commit: str, root: Path) -> None:
        entries = [entry for entry in repository.entries(commit) if _is_wanted(entry)]
        links = []
        for entry, content in repository.contents([entry for entry in entries if not entry.is_submodule]):
            (root / entry.path).parent.mkdir(parents=True, exist_ok=True)
            if entry.is_link:
                links.append((entry.path, os.fsdecode(content)))
            else:
                (root / entry.path).write_bytes(content)
        for entry in entries:
            if entry.is_submodule and os.path.exists(repository.root / entry.path / ".git"):
                submodule = Repository(repository.root / entry.path)
                try:
                    self.write(submodule, entry.id, root / entry.path)
                except GitFailed:  # A shallow one has only its present commit.
                    self.write(submodule, "HEAD", root / entry.path)
        # Last, so that nothing is written through one.
        for path, target in links:
            inside = Path(os.path.normpath((root / path).parent / target)).is_relative_to(self.root)
            if self._is_inside(root / path):
                with suppress(OSError):
                    (root / path).symlink_to(target if inside else (repository.root / path).parent / target)

    def add_what_git_does_not_keep(self, project: Project) -> None:
        """Ignored files, and an airflow.cfg above the repository, are no part of any change."""
        root, ignored = self._repository.root, self._repository.ignored()
        folders = [root / each for each in ignored if each.endswith("/")]
        read = [Path(os.path.realpath(file)) for file in project.files]
        for file in (
            *(root / each for each in ignored),
            *(each for each in read if any(map(each.is_relative_to, folders))),
        ):
            self.keep(file)
        if above := next(filter(os.path.isfile, (each / "airflow.cfg" for each in root.parents)), None):
            shutil.copyfile(above, self.root.parent / above.name)

    def keep(self, file: Path | None) -> None:
        """Takes this file as it is in the work tree."""
        with suppress(OSError, ValueError):
            if file and file.is_file() and file.stat().st_size <= BYTES_A_FILE:
                target = self.root / Path(os.path.realpath(file)).relative_to(self._repository.root)
                if self._is_inside(target):
                    target.parent.mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(file, target)

    def _is_inside(self, path: Path) -> bool:
        return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(self.root))

    def place_of(self, place: Place, commit: str) -> Place | None:
        """None where the commit has nothing there, under that name or an earlier one."""
        real = Path(os.path.realpath(place.path))
        if not real.is_relative_to(self._repository.root):
            raise InputError(f"{place.path} is outside the git repository {self._repository.root}.", "base")
        relative = real.relative_to(self._repository.root)
        if not (self.root / relative).exists():
            renames = self._repository.renames(commit)
            if not (earlier := [old for new, old in renames.items() if Path(new).is_relative_to(relative)]):
                return None
            relative = Path(os.path.commonpath([os.path.dirname(old) if real.is_dir() else old for old in earlier]))
        return Place(self.root / relative, place.name)


def _is_wanted(entry: Entry) -> bool:
    strays = {"..", ".git"} & set(PurePosixPath(entry.path).parts) or entry.path.startswith("/")
    return not strays and entry.size <= BYTES_A_FILE and not entry.path.lower().endswith(_NEVER_READ)

"""A project as it was at a git commit, copied to a temporary folder. No hook or filter is run, and git is only read."""

import os
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import NamedTuple, Self

from dagwhen.engine.errors import InputError
from dagwhen.engine.limits import MAX_FILE_BYTES
from dagwhen.engine.project.project import LoadedProject, SourcePath
from dagwhen.engine.project.source_argument import read_project
from dagwhen.engine.text import did_you_mean, printable, quoted

_KEY = "base"
BLOBS_PER_CALL = 2000
# A hook's caller sets these for its own repository, which need not be the one that holds the DAGs.
_LOCATING = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX")


class TreeEntry(NamedTuple):
    path: str
    mode: str
    id: str
    size: int

    @property
    def is_link(self) -> bool:
        return self.mode == "120000"

    @property
    def is_submodule(self) -> bool:
        return self.mode == "160000"


class GitFailed(InputError):
    """A git command failed. The message includes git's own."""


@dataclass(frozen=True)
class GitRepository:
    root: Path

    @classmethod
    def containing(cls, path: Path) -> Self:
        folder = Path(os.path.realpath(path if path.is_dir() else path.parent))
        if not any(os.path.exists(each / ".git") for each in (folder, *folder.parents)):
            raise InputError(f"{path} is not in a git repository. For two folders, use `dagwhen compare`.", _KEY)
        return cls(Path(cls(folder)._text("rev-parse", "--show-toplevel")))

    def commit(self, ref: str) -> str:
        """`main...` is the commit at which this branch left main."""
        name = ref.removesuffix("...")
        try:
            commit = self._text("rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}")
        except GitFailed:
            raise InputError(f"{quoted(name)} is not a commit of this repository.{self._advice(name)}", _KEY) from None
        try:
            return commit if name == ref else self._text("merge-base", commit, "HEAD")
        except GitFailed:
            raise InputError(f"{quoted(name)} shares no commit with HEAD.{self._shallow_advice()}", _KEY) from None

    def _advice(self, name: str) -> str:
        refs = self._text("for-each-ref", "--format=%(refname:short)").splitlines()
        if remote := next((ref for ref in refs if ref.partition("/")[2] == name), None):
            return f" Did you mean {remote}?"
        return self._shallow_advice() or did_you_mean(name, refs)

    def _shallow_advice(self) -> str:
        if self._text("rev-parse", "--is-shallow-repository") != "true":
            return ""
        return " The clone is shallow: fetch that commit first, or set fetch-depth: 0 in actions/checkout."

    def entries(self, commit: str) -> Iterator[TreeEntry]:
        for line in self._fields("ls-tree", "-r", "-l", "-z", "--full-tree", commit):
            facts, _, path = line.partition("\t")
            mode, _, name, size = facts.split()
            yield TreeEntry(path, mode, name, int(size) if size.isdigit() else 0)

    def contents(self, entries: Sequence[TreeEntry]) -> Iterator[tuple[TreeEntry, bytes]]:
        for first in range(0, len(entries), BLOBS_PER_CALL):
            some = entries[first : first + BLOBS_PER_CALL]
            stream, at = self._run("cat-file", "--batch", given="".join(f"{each.id}\n" for each in some).encode()), 0
            for entry in some:
                start = stream.index(b"\n", at) + 1
                if not (size := stream[at:start].split()[-1]).isdigit():
                    raise InputError(f"This clone lacks the base's {quoted(entry.path)}. Fetch it first.", _KEY)
                at = start + int(size) + 1
                yield entry, stream[start : at - 1]

    def renames(self, commit: str) -> dict[str, str]:
        """What each renamed file of the index was called in the commit."""
        fields = self._fields("diff-index", "--cached", "-M", "--diff-filter=R", "--name-status", "-z", commit)
        return dict(zip(fields[2::3], fields[1::3], strict=True))

    def ignored(self) -> list[str]:
        """The paths that git ignores. A folder that is ignored entirely ends in a slash."""
        return self._fields("ls-files", "--others", "--ignored", "--exclude-standard", "--directory", "-z")

    def _fields(self, *arguments: str) -> list[str]:
        return os.fsdecode(self._run(*arguments)).split("\0")[:-1]

    def _text(self, *arguments: str) -> str:
        return os.fsdecode(self._run(*arguments)).rstrip("\n")

    def _run(self, *arguments: str, given: bytes = b"") -> bytes:
        command = ["git", "--no-optional-locks", "-c", "core.fsmonitor=false", "-C", str(self.root), *arguments]
        environment = {name: text for name, text in os.environ.items() if name not in _LOCATING}
        try:
            done = subprocess.run(command, input=given, capture_output=True, env=environment, check=False)
        except FileNotFoundError:
            raise InputError("It needs git, which is not installed.", _KEY) from None
        if done.returncode:
            raise GitFailed(f"git says: {printable(done.stderr.decode(errors='replace')).strip()}", _KEY)
        return done.stdout


_NEVER_READ = (".png", ".jpg", ".jpeg", ".gif", ".svg", ".pdf", ".parquet", ".avro", ".gz", ".jar", ".whl", ".ipynb")


@contextmanager
def project_at_commit(project: LoadedProject, ref: str) -> Iterator[LoadedProject]:
    """The project as it was at a commit. Its files are deleted when the block ends."""
    if not project.request.paths:
        raise InputError("It compares files with a git commit, so give a file or a folder.", "base")
    repository = GitRepository.containing(project.request.paths[0].path)
    commit = repository.commit(ref)
    with TemporaryDirectory(prefix="dagwhen-") as scratch:
        copy = _CommitCopy(repository, Path(scratch, repository.root.name or "root"))
        copy.write(repository, commit, copy.root)
        copy.add_untracked_files(project)
        paths = tuple(filter(None, (copy.path_of(source_path, commit) for source_path in project.request.paths)))
        request = replace(project.request, paths=paths, context=project.context, may_select_none=True)
        try:
            base = read_project(request) if paths else LoadedProject(request, (), ())
        except InputError:
            # A change that fixes a broken file or the configuration must be able to pass.
            copy.keep(project.config.file)
            try:
                base = read_project(request)
            except InputError:
                base = LoadedProject(request, (), ())
        try:
            yield base
        finally:
            base.close()


class _CommitCopy:
    def __init__(self, repository: GitRepository, root: Path) -> None:
        self._repository = repository
        self.root = root
        (root / ".git").mkdir(parents=True)  # The search for pins stops here, as it does in the work tree.

    def write(self, repository: GitRepository, commit: str, root: Path) -> None:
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
                submodule = GitRepository(repository.root / entry.path)
                try:
                    self.write(submodule, entry.id, root / entry.path)
                except GitFailed:  # A shallow submodule has only its current commit.
                    self.write(submodule, "HEAD", root / entry.path)
        # Create symbolic links last, so that no file is written through one.
        for path, target in links:
            inside = Path(os.path.normpath((root / path).parent / target)).is_relative_to(self.root)
            if self._is_inside(root / path):
                with suppress(OSError):
                    (root / path).symlink_to(target if inside else (repository.root / path).parent / target)

    def add_untracked_files(self, project: LoadedProject) -> None:
        """Copy the ignored files, and any airflow.cfg above the repository, since a commit cannot change them."""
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
        """Copy this file from the work tree."""
        with suppress(OSError, ValueError):
            if file and file.is_file() and file.stat().st_size <= MAX_FILE_BYTES:
                target = self.root / Path(os.path.realpath(file)).relative_to(self._repository.root)
                if self._is_inside(target):
                    target.parent.mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(file, target)

    def _is_inside(self, path: Path) -> bool:
        return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(self.root))

    def path_of(self, source_path: SourcePath, commit: str) -> SourcePath | None:
        """The same path in the copy, following renames. None if the commit does not have it."""
        real = Path(os.path.realpath(source_path.path))
        if not real.is_relative_to(self._repository.root):
            raise InputError(f"{source_path.path} is outside the git repository {self._repository.root}.", "base")
        relative = real.relative_to(self._repository.root)
        if not (self.root / relative).exists():
            renames = self._repository.renames(commit)
            if not (earlier := [old for new, old in renames.items() if Path(new).is_relative_to(relative)]):
                return None
            relative = Path(os.path.commonpath([os.path.dirname(old) if real.is_dir() else old for old in earlier]))
        return replace(source_path, path=self.root / relative)


def _is_wanted(entry: TreeEntry) -> bool:
    off_schedule_runs = {"..", ".git"} & set(PurePosixPath(entry.path).parts) or entry.path.startswith("/")
    return not off_schedule_runs and entry.size <= MAX_FILE_BYTES and not entry.path.lower().endswith(_NEVER_READ)

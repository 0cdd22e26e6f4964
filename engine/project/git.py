"""Reading a git repository. Nothing here writes to it, or runs its hooks or filters."""

import os
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, Self

from dagwhen.engine.errors import InputError
from dagwhen.engine.frozen import frozen
from dagwhen.engine.text import did_you_mean, printable, quoted

_KEY = "base"
_BLOBS_A_CALL = 2000
# A hook's caller sets these for its own repository, which need not be the one that holds the DAGs.
_LOCATING = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX")


class Entry(NamedTuple):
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
    """With git's own words."""


@frozen
class Repository:
    root: Path

    @classmethod
    def holding(cls, path: Path) -> Self:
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

    def entries(self, commit: str) -> Iterator[Entry]:
        for line in self._fields("ls-tree", "-r", "-l", "-z", "--full-tree", commit):
            facts, _, path = line.partition("\t")
            mode, _, name, size = facts.split()
            yield Entry(path, mode, name, int(size) if size.isdigit() else 0)

    def contents(self, entries: Sequence[Entry]) -> Iterator[tuple[Entry, bytes]]:
        for first in range(0, len(entries), _BLOBS_A_CALL):
            some = entries[first : first + _BLOBS_A_CALL]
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
        """A folder that is ignored whole ends in a slash."""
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

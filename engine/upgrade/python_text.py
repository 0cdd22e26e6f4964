"""A Python file's text, edited in place and written back in its own encoding and line endings."""

import ast
import difflib
import io
import os
import re
import symtable
import tokenize
import warnings
from collections.abc import Iterable, Iterator
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from dagwhen.engine.errors import InputError
from dagwhen.engine.files import read_bytes

Node = ast.expr | ast.stmt | ast.keyword


class Unpatchable(Exception):
    """A DAG cannot be patched. The message is a clause that says why."""


class TextEdit(NamedTuple):
    start: int
    end: int
    text: str

    @classmethod
    def insert(cls, at: int, text: str) -> "TextEdit":
        return cls(at, at, text)


class PythonText:
    def __init__(self, file: Path) -> None:
        if file.suffix != ".py" or not os.path.isfile(file):
            raise Unpatchable("it is not made in a plain Python file")
        try:
            self.content = read_bytes(file)
            self._encoding, _ = tokenize.detect_encoding(io.BytesIO(self.content).readline)
            self.text = self.content.decode(self._encoding)
            with warnings.catch_warnings(action="ignore"):
                self.tree = ast.parse(self.text)
        except (InputError, SyntaxError, ValueError):
            raise Unpatchable("its file cannot be read as text") from None
        if self.text.encode(self._encoding) != self.content:
            raise Unpatchable("its file's encoding does not survive being rewritten")
        self._lines = io.StringIO(self.text, newline="").readlines()
        self._starts = [0, *accumulate(map(len, self._lines))]

    def start(self, node: Node) -> int:
        return self._offset(node.lineno, node.col_offset)

    def end(self, node: Node) -> int:
        return self._offset(node.end_lineno or node.lineno, node.end_col_offset or 0)

    def _offset(self, line: int, column: int) -> int:
        """The parser counts columns in bytes of UTF-8."""
        return self._starts[line - 1] + len(self._lines[line - 1].encode()[:column].decode())

    def of(self, node: Node) -> str:
        return self.text[self.start(node) : self.end(node)]

    def line_start(self, line: int) -> int:
        return self._starts[line - 1]

    def before(self, node: Node) -> str:
        """The text before the node on its first line."""
        return self.text[self.line_start(node.lineno) : self.start(node)]

    def newline(self, line: int) -> str:
        found = re.search(r"\r\n|\r|\n", self._lines[line - 1])
        return found[0] if found else "\n"

    def edited(self, edits: Iterable[TextEdit]) -> bytes:
        """The file's content with the edits applied. Edits at the same position keep their order."""
        pieces, at = [], 0
        for edit in sorted(edits, key=lambda edit: edit.start):
            pieces += [self.text[at : edit.start], edit.text]
            at = edit.end
        content = "".join([*pieces, self.text[at:]]).encode(self._encoding)
        try:
            with warnings.catch_warnings(action="ignore"):
                symtable.symtable(content.decode(self._encoding), "patched", "exec")
        except SyntaxError:
            raise Unpatchable("its call is laid out in a way that the edit would break") from None
        return content


def diff(name: str, old: bytes, new: bytes) -> Iterator[bytes]:
    """The lines of a patch for one file, as git writes them."""
    a, b = (_quoted(os.fsencode(f"{side}/{name}")) for side in "ab")
    yield b"diff --git %b %b\n" % (a, b)
    ending = b"\t" if b" " in a else b""
    olds, news = (io.BytesIO(content).readlines() for content in (old, new))
    for line in difflib.diff_bytes(difflib.unified_diff, olds, news, a + ending, b + ending):
        yield line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"


def _quoted(name: bytes) -> bytes:
    escaped = re.sub(rb'[^ -~]|["\\]', lambda found: b"\\%03o" % found[0][0], name)
    return name if escaped == name else b'"%b"' % escaped

"""What stands in for packaging's Version."""

import re
from dataclasses import dataclass
from functools import total_ordering
from typing import Self


@total_ordering
@dataclass(frozen=True)
class Version:
    major: int
    minor: int = 0
    micro: int = 0

    @classmethod
    def parse(cls, text: str) -> Self:
        if not re.fullmatch(r"\d{1,4}(\.\d{1,4}){0,2}", text):
            raise ValueError(text)
        return cls(*map(int, text.split(".")))

    @property
    def base_version(self) -> str:
        return f"{self.major}.{self.minor}.{self.micro}"

    def __lt__(self, other: object) -> bool:
        if not isinstance(other, Version):
            return NotImplemented
        return (self.major, self.minor, self.micro) < (other.major, other.minor, other.micro)

    def __str__(self) -> str:
        return self.base_version

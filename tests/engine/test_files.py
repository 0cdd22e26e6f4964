"""Text is read in the encodings that editors and spreadsheets save."""

import pytest

from dagwhen.engine.files import decode

SAMPLES = [
    ("", "utf-8"),
    ("2026-12-22 – 2026-12-24\u00a0\u200b", "utf-8"),
    ("# coding: latin-1\né", "utf-8-sig"),
    ("2026-12-25,Noël\n", "utf-16"),
    ("2026-12-25,Noël\n", "utf-16-le"),
    ("2026-12-25,Noël\n", "utf-32"),
    ("2026-12-25,Noël\n", "cp1252"),
    ("15 août 2026 Assomption\n", "cp1252"),
    ("2026-12-22 – 2026-12-24 Stock take\n", "cp1252"),
    ("2026-12-25,Día de Navidad, año\n", "cp1252"),
    ("Datum;Name\n3. März 2026;Tag der Büros\n", "cp1252"),
    ("2026-11-04,День народного единства\n", "cp1251"),
    ("2026-11-23,勤労感謝の日\n", "cp932"),
]


@pytest.mark.parametrize(("text", "encoding"), SAMPLES)
def test_text_survives_its_encoding(text, encoding):
    assert decode(text.encode(encoding)) == text

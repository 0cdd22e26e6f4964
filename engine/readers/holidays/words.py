"""What the words of a list say about a day, in the languages that lists are usually kept in."""

import re
from enum import Enum
from functools import lru_cache
from unicodedata import normalize


class Meaning(Enum):
    """The value says what a skipped row was taken for."""

    LISTED = "a day of the list"  # Nothing says more.
    CLOSED = "a closure"
    WORKED = "a make-up working day"
    OPEN = "an open day"
    ORDINARY = "no holiday"
    SHORT = "a short day, not a closure"
    OBSERVANCE = "an observance, not a closure"
    MEETING = "a meeting, not a closure"
    CANCELLED = "a cancelled entry"
    STAMP = "the date of the list itself"

    @property
    def closes(self) -> bool:
        return self in (Meaning.LISTED, Meaning.CLOSED)


@lru_cache(maxsize=4096)
def plain(text: str) -> str:
    """Lower-case words, from a title such as `isHoliday?` or `Early_Closes`."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", normalize("NFKC", text[:300])).lower()))


_CLOSED = (
    r"clos(ed|ures?)|shut( ?down)?|holidays?|days? off|off ?days?|non ?(work|trad|business)\w*( days?)?|no trading"
    r"|not (open|trading|a (work|trad|business)\w*( day)?)|geschlossen|\w*feiertage?|(arbeits)?frei|betriebs\w+"
    r"|ferm(ée?|eture)|férié|cerrado|cierre|festivo|feriados?|chius\w+|gesloten|feestdag|fechado|stängt|lukket|stengt"
    r"|выходной|закрыто|праздник|休|休[市场場業日み息]日?|放假|[节節]?假日|祝日|휴[장일무]|공휴일"
)
_SHORT = (
    r"early ?clos\w+|clos\w+ early|half ?(trading )?days?|half|1 2 day|short(ened)?( trading)? (day|session|hours)s?"
    r"|shortened|late open\w*|(partial|reduced)( trading)?( day| hours)?|clos(es|ing|e) at|halbe?r? ?tag\w*|verkürzt\w*"
    r"|demi journée|(fermeture|clôture) anticipée|medio día|media jornada|cierre anticipado|mezza giornata"
    r"|chiusura anticipata|halve dag|meio (dia|período)|сокращ[её]нный( день)?|半日市?|半天"
)
_WORKED = (
    r"((make ?up|adjusted|extra|special|compensatory|additional|alternate|transfer(red)?|swapped|weekend) )*"
    r"work(ing)? ?days?|working (saturday|sunday|weekend)|(ersatz)?arbeitstag|jour (ouvré|travaillé)|día laborable"
    r"|giorno lavorativo|werkdag|dia útil|рабоч(ий день|ая суббота)|(áthelyezett )?munkanap|班|工作日|出勤日"
)
_OPEN = (
    r"open(ed)?|trading( day)?|business day"
    r"|(normal|regular) (day|hours|trading|session)|working|not closed|geöffnet|offen|handelstag|ouverte?"
    r"|abierto|aperto|aberto|geopend|öppet|открыто|рабочий|[开開]市|交易日|営業日?|개장"
)
_OBSERVANCE = (
    r"((local|common|national|religious|un|worldwide) )*observances?|season|clock change.*|not a public holiday"
    r"|gedenktag|célébration|fête non fériée|celebración|ricorrenza|data comemorativa|comemoração|gedenkdag|viering"
    r"|памятная дата|[纪紀]念日|行事|기념일"
)
_DECOR = r"(?:\d+ ?(?:[ap] ?m|h|uhr)?|at|a|is|for|as usual|only|day|all day|full day|hours|markets?|office|et|noon)"
_PHRASES = {
    Meaning.SHORT: _SHORT,
    Meaning.WORKED: _WORKED,
    Meaning.OBSERVANCE: _OBSERVANCE,
    Meaning.CLOSED: rf"((public|bank|national|federal|market|company|legal|fully|gesetzlicher|jour) )*({_CLOSED})",
    Meaning.OPEN: _OPEN,
    Meaning.ORDINARY: r"(no|not|not a|non|kein) ?(holiday|feiertag)|weekend|weekday",
    Meaning.MEETING: r"meetings?|appointments?|birthdays?|besprechung|réunion|reunión",
    Meaning.CANCELLED: r"cancell?ed|withdrawn|abgesagt|annulée?|cancelado",
}
_WHOLE = {m: re.compile(rf"(?:{_DECOR} ){{0,4}}(?:{p})(?: {_DECOR}){{0,6}}") for m, p in _PHRASES.items()}
_SAYS_CLOSED = re.compile(rf"\b(?!holiday \w)({_CLOSED})\b|休[市场場業]|放假")
_SAYS_SHUT = re.compile(r"\b(closed|closure|shut|non|no|not|geschlossen|fermée?|cerrado|chiuso|gesloten)\b")
_SAYS_SHORT = re.compile(r"\b(early clos\w+|clos(e|es|ed|ing) early|half day|late open\w*)\b")
_ENDS_SHORT = re.compile(rf"{_SAYS_SHORT.pattern}( {_DECOR}){{0,6}}$")
_SAYS_WORKED = re.compile(
    r"\b班\b|[补補]班|(?<!不)上班|[补補]行"
    r"|\b(make ?up|adjusted|compensatory) work(ing)? ?day|^work(ing)? ?day (for|in lieu)"
)
_STAMP = re.compile(
    r"((this|list|file|last|date|data|calendar|report|was|zuletzt) )*"
    r"(updated?|generated|exported|printed|created|modified|revised|published|issued|version|stand|aktualisiert"
    r"|mise? à jour|actualizado)( (on|at|am|le|el|of|date|\d+|by .*))*|.*\b(as (of|at)|version of|last updated)"
)
_NAMES = ("open day", "weekend")  # Lists name closures so.
_YES = re.compile(r"y|yes|true|t|1|1 0|x|ja|j|wahr|oui|vrai|s[ií]|sim|verdadero|vero|waar|да|是|예")
_NO = re.compile(r"n|no|false|f|0|0 0|nein|falsch|non|faux|não|falso|nee|onwaar|нет|否|아니오")


@lru_cache(maxsize=4096)
def meaning_of(text: str) -> Meaning | None:
    """Where the whole text is a status, such as `Closed` or `Early close 13:00`."""
    words = plain(text)
    return next((meaning for meaning, pattern in _WHOLE.items() if pattern.fullmatch(words)), None)


def meaning_of_status(text: str) -> Meaning | None:
    """A status may go on to explain itself, as `Open (no settlement)` does."""
    return meaning_of(text) or meaning_of(_clauses(text)[0]) or (Meaning.SHORT if hints_short(text) else None)


@lru_cache(maxsize=4096)
def meaning_of_name(name: str) -> Meaning:
    """A name speaks only through a clause of its own: one word in it says nothing."""
    words = plain(name)
    if _STAMP.fullmatch(words):
        return Meaning.STAMP
    clauses = {meaning_of(clause) for clause in _clauses(name)}
    shut = _SAYS_SHUT.search(words.replace("closed early", ""))
    if not shut and (Meaning.WORKED in clauses or _SAYS_WORKED.search(words)):
        return Meaning.WORKED
    if not shut and _ENDS_SHORT.search(words):
        return Meaning.SHORT
    said = (Meaning.SHORT, Meaning.OPEN, Meaning.OBSERVANCE, Meaning.ORDINARY)
    if shut and Meaning.CLOSED in clauses:
        return Meaning.CLOSED
    return next((meaning for meaning in said if meaning in clauses and words not in _NAMES), Meaning.LISTED)


def _clauses(text: str) -> list[str]:
    parts = re.split(r"[,;|()\[\]（）【】「」：]|:(?!\d)| [-–—/] ", text[:300])
    return [part for part in parts if part.strip()] or [""]


def says_closed(text: str) -> bool:
    return bool(_SAYS_CLOSED.search(plain(text)))


def hints_short(text: str) -> bool:
    return bool(_SAYS_SHORT.search(plain(text)))


def truth(cell: str) -> bool | None:
    if cell in ("✓", "✔", "✅", "●", "•") or _YES.fullmatch(plain(cell)):
        return True
    return False if cell in ("", "-", "–", "—") or _NO.fullmatch(plain(cell)) else None

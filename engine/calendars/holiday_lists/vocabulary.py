"""What the words in a holiday list mean, in many languages: the status of a day, and the role of a column."""

import re
from enum import Enum, auto
from functools import lru_cache
from unicodedata import normalize


class DayStatus(Enum):
    """What a list says about a day. The value is used in the message about a skipped row."""

    LISTED = "a day of the list"  # The day is in the list, with no further status.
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
        return self in (DayStatus.LISTED, DayStatus.CLOSED)


@lru_cache(maxsize=4096)
def normalised_words(text: str) -> str:
    """Normalise a title such as `isHoliday?` or `Early_Closes` to lower-case words."""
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
_FILLER_WORDS = (
    r"(?:\d+ ?(?:[ap] ?m|h|uhr)?|at|a|is|for|as usual|only|day|all day|full day|hours|markets?|office|et|noon)"
)
_PHRASES = {
    DayStatus.SHORT: _SHORT,
    DayStatus.WORKED: _WORKED,
    DayStatus.OBSERVANCE: _OBSERVANCE,
    DayStatus.CLOSED: rf"((public|bank|national|federal|market|company|legal|fully|gesetzlicher|jour) )*({_CLOSED})",
    DayStatus.OPEN: _OPEN,
    DayStatus.ORDINARY: r"(no|not|not a|non|kein) ?(holiday|feiertag)|weekend|weekday",
    DayStatus.MEETING: r"meetings?|appointments?|birthdays?|besprechung|réunion|reunión",
    DayStatus.CANCELLED: r"cancell?ed|withdrawn|abgesagt|annulée?|cancelado",
}
_WHOLE = {m: re.compile(rf"(?:{_FILLER_WORDS} ){{0,4}}(?:{p})(?: {_FILLER_WORDS}){{0,6}}") for m, p in _PHRASES.items()}
_SAYS_CLOSED = re.compile(rf"\b(?!holiday \w)({_CLOSED})\b|休[市场場業]|放假")
_SAYS_SHUT = re.compile(r"\b(closed|closure|shut|non|no|not|geschlossen|fermée?|cerrado|chiuso|gesloten)\b")
_SAYS_SHORT = re.compile(r"\b(early clos\w+|clos(e|es|ed|ing) early|half day|late open\w*)\b")
_ENDS_SHORT = re.compile(rf"{_SAYS_SHORT.pattern}( {_FILLER_WORDS}){{0,6}}$")
_SAYS_WORKED = re.compile(
    r"\b班\b|[补補]班|(?<!不)上班|[补補]行"
    r"|\b(make ?up|adjusted|compensatory) work(ing)? ?day|^work(ing)? ?day (for|in lieu)"
)
_STAMP = re.compile(
    r"((this|list|file|last|date|data|calendar|report|was|zuletzt) )*"
    r"(updated?|generated|exported|printed|created|modified|revised|published|issued|version|stand|aktualisiert"
    r"|mise? à jour|actualizado)( (on|at|am|le|el|of|date|\d+|by .*))*|.*\b(as (of|at)|version of|last updated)"
)
_CLOSURE_NAMES = ("open day", "weekend")  # These sound like statuses, but lists use them as names of closures.
_YES = re.compile(r"y|yes|true|t|1|1 0|x|ja|j|wahr|oui|vrai|s[ií]|sim|verdadero|vero|waar|да|是|예")
_NO = re.compile(r"n|no|false|f|0|0 0|nein|falsch|non|faux|não|falso|nee|onwaar|нет|否|아니오")


@lru_cache(maxsize=4096)
def status_of(text: str) -> DayStatus | None:
    """The status, if the whole text is one, such as `Closed` or `Early close 13:00`."""
    words = normalised_words(text)
    return next((status for status, pattern in _WHOLE.items() if pattern.fullmatch(words)), None)


def status_of_cell(text: str) -> DayStatus | None:
    """The status in a status column, which may be followed by an explanation: `Open (no settlement)`."""
    return status_of(text) or status_of(_clauses(text)[0]) or (DayStatus.SHORT if mentions_short_day(text) else None)


@lru_cache(maxsize=4096)
def status_of_name(name: str) -> DayStatus:
    """The status that a holiday's name states. It must be a whole clause; a single word inside one does not count."""
    words = normalised_words(name)
    if _STAMP.fullmatch(words):
        return DayStatus.STAMP
    clauses = {status_of(clause) for clause in _clauses(name)}
    shut = _SAYS_SHUT.search(words.replace("closed early", ""))
    if not shut and (DayStatus.WORKED in clauses or _SAYS_WORKED.search(words)):
        return DayStatus.WORKED
    if not shut and _ENDS_SHORT.search(words):
        return DayStatus.SHORT
    said = (DayStatus.SHORT, DayStatus.OPEN, DayStatus.OBSERVANCE, DayStatus.ORDINARY)
    if shut and DayStatus.CLOSED in clauses:
        return DayStatus.CLOSED
    return next((status for status in said if status in clauses and words not in _CLOSURE_NAMES), DayStatus.LISTED)


def _clauses(text: str) -> list[str]:
    parts = re.split(r"[,;|()\[\]（）【】「」：]|:(?!\d)| [-–—/] ", text[:300])
    return [part for part in parts if part.strip()] or [""]


def says_closed(text: str) -> bool:
    return bool(_SAYS_CLOSED.search(normalised_words(text)))


def mentions_short_day(text: str) -> bool:
    return bool(_SAYS_SHORT.search(normalised_words(text)))


def yes_or_no(cell: str) -> bool | None:
    """Parse a yes-or-no cell. None if it is neither."""
    if cell in ("✓", "✔", "✅", "●", "•") or _YES.fullmatch(normalised_words(cell)):
        return True
    return False if cell in ("", "-", "–", "—") or _NO.fullmatch(normalised_words(cell)) else None


class ColumnRole(Enum):
    START_TIME = auto()
    END_TIME = auto()
    ALL_DAY = auto()
    REOPENS = auto()
    START = auto()
    END = auto()
    LENGTH = auto()
    OBSERVED = auto()
    DATE = auto()
    HOURS = auto()
    YEAR = auto()
    MONTH = auto()
    STAMP = auto()
    REGION = auto()
    PLACE = auto()  # Counts as REGION if it has several values.
    STATUS = auto()
    KIND = auto()
    NAME = auto()
    NOTE = auto()
    OTHER = auto()


_DATE = r"dates?|days?|dt|datum|tag|jour|fecha|d[ií]a|data|giorno|dato|дата|日期|日付|年月日|날짜"
_OF = rf"(?:(?:{_DATE}|holiday|closure|closed|closing|market|valid|de|di|of|du|on|am|inclusive|incl|iso|time) ?)*"
_START = (
    r"starts?|starting|from|first|begins?|beginn?t?|anfang|von|ab|erster|début|debut|du|desde|inicio|início|inizio|dal"
    r"|van|från|fra|od|с|начал[оа]|[开開]始日?期?|起始日期|시작일?|dtstart"
)
_END = (
    r"ends?|ending|to|last|until|till|thru|through|finish|bis|ende|endet|letzter|fin|au|hasta|fim|até|término|fine|al"
    r"|tot( en met)?|t m|eind|einde|slut|til|do|по|конец|окончани[ея]|[结結]束日?期?|終了日?|截止日期|종료일?|dtend"
)
_TITLES = {
    ColumnRole.START_TIME: (
        r"(start|begin) ?time|beginnt um|heure de début|hora de (inicio|comienzo)|ora inizio|begintijd"
    ),
    ColumnRole.END_TIME: r"end ?time|endet um|heure de fin|hora de (fin|finalización)|ora fine|eindtijd",
    ColumnRole.ALL_DAY: r"(is )?(all|whole) ?day( event)?|ganztägig.*|(toute la )?journée( entière)?|todo el día",
    ColumnRole.REOPENS: rf"{_OF}(re ?open\w*|resum\w+|back|return\w*|({_END}) {_OF}excl\w*) ?{_OF}",
    ColumnRole.START: rf"{_OF}({_START}) ?{_OF}",
    ColumnRole.END: rf"{_OF}({_END}) ?{_OF}",
    ColumnRole.LENGTH: r"((number|no|num) (of )?)?days( closed| off)?|(duration|length)( in)?( days)?|dauer|tage|天数",
    ColumnRole.OBSERVED: r".*\bobserved\b.*",
    ColumnRole.DATE: (
        rf"((holiday|closure|closed|closing|market|calendar|cal|trade|event) ?)?({_DATE})( (iso|[dmy ]+))?"
    ),
    ColumnRole.HOURS: r"(\w+ )?(hours|open|opens|close|closes)|(open|clos)(e|ing)? ?(time|at)",
    ColumnRole.YEAR: r"year|yyyy|jahr|année|año|anno|ano|jaar|год|年",
    ColumnRole.MONTH: r"month|mm|monat|mois|mes|mese|mês|maand|месяц|月",
    ColumnRole.STAMP: (
        r".*\b(updated?|created|modified|added|announced|published|approved|reminder|erinnerung|as of)\b.*"
    ),
    ColumnRole.REGION: (
        r"((iso|sub) ?)?(regions?|countr(y|ies)|count(y|ies)|states?|provinces?|cantons?|kantone?|(sub)?divisions?"
        r"|markets?|exchanges?|mic|venue|calendar|offices?|sites?|branch|city|territory|jurisdiction|nation|entity|desk"
        r"|currency|ccy|cent(er|re)|area|zone|(bundes)?land|(bundes)?länder|standort|région|pays|región|país|comunidad"
        r"|regione|paese|regio|estado|регион|страна|地区|地區|国家|地域|市场|applies to)s?( (code|name|id)s?)?"
    ),
    ColumnRole.PLACE: r"locations?|ort|lieu|emplacement|ubicación|luogo|locatie",
    ColumnRole.STATUS: r"(\w+ )?(status|statut|stato)|open (or )?closed|closed (or )?open|[状狀][态態]|статус",
    ColumnRole.KIND: r"(\w+ )?(types?|kind|categor(y|ies)|typ|art|tipo)|[类類]型|тип",
    ColumnRole.NAME: (
        r".*(name|holiday|summary|subject|title|reason|event|occasion|feiertag|betreff|bezeichnung|anlass|objet|asunto"
        r"|名称|名稱|название).*|(nom|nombre|nome|naam)\b.*"
    ),
    ColumnRole.NOTE: r"description|notes?|comments?|remarks?|details?|beschreibung|bemerkung|备注",
}
_PATTERNS = {role: re.compile(pattern) for role, pattern in _TITLES.items()}


@lru_cache(maxsize=1024)
def role_of(title: str) -> ColumnRole:
    whole, bare = normalised_words(title[:60]), normalised_words(re.sub(r"\(.*", "", title[:60]))
    roles = (role for role, pattern in _PATTERNS.items() if pattern.fullmatch(whole) or pattern.fullmatch(bare))
    return next(roles, ColumnRole.OTHER)


@lru_cache(maxsize=1024)
def status_of_title(title: str) -> DayStatus | None:
    """The status that a date or a yes in the column with this title stands for."""
    words = re.sub(
        r"^(is|ist|es|est) ?(?=\w{3})|^是否| (flag|ind|indicator|dates?|y n|yes no|time)$", "", normalised_words(title)
    )
    return status_of(words) or status_of(words.removesuffix("s"))

"""What each column of a table is for, from its title and from what it holds."""

import re
from enum import Enum, auto
from functools import lru_cache

from dagwhen.engine.readers.holidays.words import Meaning, meaning_of, plain


class Role(Enum):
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
    PLACE = auto()  # Regions, if it has several.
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
    Role.START_TIME: r"(start|begin) ?time|beginnt um|heure de début|hora de (inicio|comienzo)|ora inizio|begintijd",
    Role.END_TIME: r"end ?time|endet um|heure de fin|hora de (fin|finalización)|ora fine|eindtijd",
    Role.ALL_DAY: r"(is )?(all|whole) ?day( event)?|ganztägig.*|(toute la )?journée( entière)?|todo el día",
    Role.REOPENS: rf"{_OF}(re ?open\w*|resum\w+|back|return\w*|({_END}) {_OF}excl\w*) ?{_OF}",
    Role.START: rf"{_OF}({_START}) ?{_OF}",
    Role.END: rf"{_OF}({_END}) ?{_OF}",
    Role.LENGTH: r"((number|no|num) (of )?)?days( closed| off)?|(duration|length)( in)?( days)?|dauer|tage|天数",
    Role.OBSERVED: r".*\bobserved\b.*",
    Role.DATE: rf"((holiday|closure|closed|closing|market|calendar|cal|trade|event) ?)?({_DATE})( (iso|[dmy ]+))?",
    Role.HOURS: r"(\w+ )?(hours|open|opens|close|closes)|(open|clos)(e|ing)? ?(time|at)",
    Role.YEAR: r"year|yyyy|jahr|année|año|anno|ano|jaar|год|年",
    Role.MONTH: r"month|mm|monat|mois|mes|mese|mês|maand|месяц|月",
    Role.STAMP: r".*\b(updated?|created|modified|added|announced|published|approved|reminder|erinnerung|as of)\b.*",
    Role.REGION: (
        r"((iso|sub) ?)?(regions?|countr(y|ies)|count(y|ies)|states?|provinces?|cantons?|kantone?|(sub)?divisions?"
        r"|markets?|exchanges?|mic|venue|calendar|offices?|sites?|branch|city|territory|jurisdiction|nation|entity|desk"
        r"|currency|ccy|cent(er|re)|area|zone|(bundes)?land|(bundes)?länder|standort|région|pays|región|país|comunidad"
        r"|regione|paese|regio|estado|регион|страна|地区|地區|国家|地域|市场|applies to)( (code|name|id))?"
    ),
    Role.PLACE: r"locations?|ort|lieu|emplacement|ubicación|luogo|locatie",
    Role.STATUS: r"(\w+ )?(status|statut|stato)|open (or )?closed|closed (or )?open|[状狀][态態]|статус",
    Role.KIND: r"(\w+ )?(types?|kind|categor(y|ies)|typ|art|tipo)|[类類]型|тип",
    Role.NAME: (
        r".*(name|holiday|summary|subject|title|reason|event|occasion|feiertag|betreff|bezeichnung|anlass|objet|asunto"
        r"|名称|名稱|название).*|(nom|nombre|nome|naam)\b.*"
    ),
    Role.NOTE: r"description|notes?|comments?|remarks?|details?|beschreibung|bemerkung|备注",
}
_PATTERNS = {role: re.compile(pattern) for role, pattern in _TITLES.items()}


@lru_cache(maxsize=1024)
def role_of(title: str) -> Role:
    whole, bare = plain(title[:60]), plain(re.sub(r"\(.*", "", title[:60]))
    roles = (role for role, pattern in _PATTERNS.items() if pattern.fullmatch(whole) or pattern.fullmatch(bare))
    return next(roles, Role.OTHER)


@lru_cache(maxsize=1024)
def meaning_of_title(title: str) -> Meaning | None:
    """What a date, or a yes, in that column says."""
    words = re.sub(r"^(is|ist|es|est) ?(?=\w{3})|^是否| (flag|ind|indicator|dates?|y n|yes no|time)$", "", plain(title))
    return meaning_of(words) or meaning_of(words.removesuffix("s"))

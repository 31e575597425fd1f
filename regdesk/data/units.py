"""The unit at the end of a heading, as in “Dose (mg)” or “Mass [kg]”."""

import re

_SYMBOLS = "m|g|s|[lL]|mol|M|N|J|W|V|A|Hz|Pa|Ω|K|T|F|C|S|Gy|Sv|Bq|eV|Da|cal|bar|Wh|U|IU|Eq|B|rad"
_WORDS = (
    r"(?:year|month|week|day|hour|minute|second|yr|wk|hr|min|sec|lb|point|degree|dollar|euro|mile|cell"
    r"|beat|(?:kilo|centi|milli)?(?:gram|metre|meter|litre|liter))s?|h|d|ft|in|oz|ha|t|cc|mph|mpg|hp|psi|atm"
    r"|rpm|bpm|ppm|ppb|dB|mmHg|CFU|AU|a\.u\.|USD|EUR|GBP|[%‰$€£¥]|° ?[CF]?"
)
_FACTOR = rf"(?:[pnuµμmcdhkMG]?(?:{_SYMBOLS})|{_WORDS})(?:\^?[-−]?[1-3]|⁻?[¹²³])?"
_UNIT = rf"(?:1/)?{_FACTOR}(?:(?: ?/ ?| per |[ ·.*]){_FACTOR})*"
_HEADING = re.compile(rf"(.*[^\s_])[ _]?(?:\(({_UNIT})\)|\[({_UNIT})\])")


def split_unit(heading: str) -> tuple[str, str]:
    """The heading without its unit, and the unit. Other brackets stay, as in “Score (pre)”."""
    found = _HEADING.fullmatch(heading) if heading.endswith((")", "]")) else None
    return (found[1], found[2] or found[3]) if found else (heading, "")

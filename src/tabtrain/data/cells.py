"""What the text of one cell means. Plain Python, so that one prediction loads no table library."""

import datetime
import functools
import math
import re
import unicodedata

# Marks that are missing in any column, and those that are missing only among numbers or dates.
MISSING = (
    *("?", "NA", "na", "N/A", "n/a", "N/a", "N.A.", "n.a.", "NaN", "nan", "NaT", "NULL", "null"),
    *("<NA>", "\\N", "#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"),
)
NO_VALUE = {mark.casefold() for mark in MISSING} | {"", ".", "-", "--", "–", "—", "none", "missing"}

# A spreadsheet runs such a cell, unless an apostrophe stands before it.
FORMULA = r"['\s]*[=+\-@]"
# 1,234 and 1.234: a decimal or a thousand, depending on who wrote it.
AMBIGUOUS = r"[1-9]\d{0,2}[.,]\d{3}"
# Dates that look like numbers: a spreadsheet's count of days, and 20240131.
SERIAL_DATE = r"[1-5]\d{4}([.,]\d+)?"
COMPACT_DATE = r"(19|20)\d\d[01]\d[0-3]\d"

_ESCAPED = re.compile(f"^'(?={FORMULA})")
_INVISIBLE = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f-\x9f\u200b\u200e\u200f\ufeff]")
_CURRENCY = r"(?:(?:US|[RACS])?[$€£¥₹₩₽₺₪฿₫₱¢]|USD|EUR|GBP|CHF|JPY|CNY|INR|Rs\.?|kr\.?|zł|元|円|원)"
_NUMBER = re.compile(
    rf"(?P<sign>[-+]?) ?(?:{_CURRENCY} ?)?(?P<inner>[-(]?)"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]{0,400}\d)?\.?)(?P<exponent>[eE][-+]?\d+)?"
    rf"(?P<after>[-)]?) ?(?:%|{_CURRENCY}|(?P<unit>(?:[^\W\d]|°)[\w/°^.]{{0,11}}))?",
)
_DIGITS = {
    decimal: re.compile(
        rf"(\d*|[1-9]\d{{0,2}}(?:[{group}' ]\d{{2,3}})*[{group}' ]\d{{3}})(?:[{decimal}](\d*))?"
    )
    for decimal, group in (".,", ",.")
}
_CLOCK = re.compile(r"(\d{1,3})(?::(\d\d)|[:.](\d\d)[:.](\d\d(?:\.\d+)?)) ?([ap]m)?", re.I)
_DATE = re.compile(
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    r"(\d{1,4}|[a-zäé]{3,9})(?:st|nd|rd|th)?([-/.年년 ]) ?(\d{1,4}|[a-zäéû]{3,9})(?:st|nd|rd|th)?"
    r"(?:[-/.,月월 ] ?(\d{1,4})[日일.]?)?"
    r"(?:(?:t|,? )(\d{1,2}:[\d:.]+(?: ?[ap]m)?) ?(?:z|utc|gmt)?(?:([-+])(\d\d):?(\d\d)?)?)?"
)
_MONTH_NAMES = (
    "january januar janvier enero|february februar février febrero|march märz mars marzo|"
    "april avril abril|may mai mayo|june juni juin junio|july juli juillet julio|"
    "august août agosto|september septembre septiembre|october oktober octobre octubre|"
    "november novembre noviembre|december dezember décembre diciembre"
)
_MONTHS = {
    name[:length]: str(number)
    for number, names in enumerate(_MONTH_NAMES.split("|"), 1)
    for name in names.split()
    for length in (3, 4, None)
    if name[:length] != "jui"
}
_PLAIN_PUNCTUATION = str.maketrans("−–’", "--'")
_EPOCH = datetime.date(1970, 1, 1).toordinal()
_SPREADSHEET_EPOCH = 25_569  # 1 January 1970, as a spreadsheet numbers it
DAY = 86_400
DATE_ORDERS = ("dmy", "mdy", "ymd")


def clean(text: str) -> str:
    """A cell as it is shown: no padding, control characters or formula escape."""
    if text.isascii() and text.isprintable() and " " not in text and text[:1] != "'":
        return text
    text = _ESCAPED.sub("", _INVISIBLE.sub("", text).strip())
    return " ".join(unicodedata.normalize("NFC", text).split())


def _plain(text: str) -> str:
    """A cell with full-width and typographic characters replaced by the ordinary ones."""
    text = clean(text)
    return (
        text
        if text.isascii()
        else unicodedata.normalize("NFKC", text).translate(_PLAIN_PUNCTUATION)
    )


def category_key(text: str, match_case: bool = False) -> str:
    """What the spellings of one category share: 'Yes', ' yes' and 'yes.'; '1' and '1.0'."""
    key = _plain(text).replace(" ", "")
    if number := re.fullmatch(r"(-?\d+)[.,](\d+)", key):
        return f"{number[1]}.{number[2]}" if number[2].strip("0") else number[1]
    key = key.removesuffix(".") or key
    return key if match_case else key.casefold()


def name_key(name: str) -> str:
    """What the spellings of one column name share: 'max_rate', 'Max Rate', 'maxRate'."""
    return re.sub(r"[\s_-]", "", _plain(name)).casefold()


def name_words(name: str) -> str:
    """'patientID' and 'Patient_id' as 'patient id'."""
    return " ".join(re.findall(r"[^\W_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).lower()


def is_blank(text: str) -> bool:
    """Whether a cell among numbers or dates says that there is no value."""
    return clean(text).casefold() in NO_VALUE


def as_text(value: object) -> str:
    """A spreadsheet's or a caller's value as the text that means the same."""
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, float):
        text = repr(float(value)).removesuffix(".0")
        # A fourth decimal keeps 1.234 from ever being taken for a thousand.
        return text + "0" if re.fullmatch(f"-?{AMBIGUOUS}", text) else text
    if isinstance(value, datetime.timedelta):
        return as_text(value.total_seconds())
    return str(value)


def split_number(text: str) -> tuple[str, str, str, str] | None:
    """Sign, digits, exponent and unit of '-$1,234.5', '(12)', '7 %' or '70 kg'."""
    text = _plain(text)
    bracketed = text.startswith("(") and text.endswith(")")
    match = _NUMBER.fullmatch(text[1:-1] if bracketed else text)
    if not match or (match["inner"] == "(") != (match["after"] == ")"):
        return None
    negative = bracketed or match["sign"] == "-" or match["inner"] or match["after"]
    return "-" * bool(negative), match["digits"], match["exponent"] or "", match["unit"] or ""


def decimal_marks(digits: str) -> str:
    """The decimal marks under which these digits make sense: '', '.', ',' or both."""
    return "".join(mark for mark, pattern in _DIGITS.items() if pattern.fullmatch(digits))


def parse_number(text: str, decimal: str = ".", unit: str | None = None) -> float | None:
    """None if it is no number. `decimal` decides only where the cell itself does not."""
    if re.fullmatch(r"[-+]?(inf|infinity|∞)", text.strip(), re.I):
        return math.inf
    if not (parts := split_number(text)):
        return None
    sign, digits, exponent, suffix = parts
    if suffix and name_key(suffix) != name_key(unit or ""):
        return None
    for mark in ".," if exponent else (decimal, *".,"):
        if match := _DIGITS[mark].fullmatch(digits):
            whole = re.sub(r"\D", "", match[1])
            return float(f"{sign}{whole}.{match[2] or 0}{exponent}")
    return None


@functools.lru_cache(maxsize=1 << 17)
def parse_clock(text: str) -> float | None:
    """A time of day or a duration, in seconds."""
    if not (match := _CLOCK.fullmatch(_plain(text))):
        return None
    hours, minutes, seconds = int(match[1]), int(match[2] or match[3]), float(match[4] or 0)
    if match[5]:
        hours = hours % 12 + 12 * (match[5].lower() == "pm")
    return hours * 3600 + minutes * 60 + seconds if minutes < 60 and seconds < 61 else None


def is_date(text: str) -> bool:
    return any(parse_date(text, order) is not None for order in DATE_ORDERS)


@functools.lru_cache(maxsize=1 << 16)  # every chunk of a long file holds the same dates
def parse_date(text: str, order: str | None) -> float | None:
    """Seconds since 1970, in UTC. `order` decides 01/02/03; without it such a date is None."""
    text = _plain(text).lower()
    if re.fullmatch(SERIAL_DATE, text):
        return round((float(text.replace(",", ".")) - _SPREADSHEET_EPOCH) * DAY)
    if re.fullmatch(COMPACT_DATE, text):
        text = f"{text[:4]}-{text[4:6]}-{text[6:]}"
    if not (match := _DATE.fullmatch(text)):
        return None
    first, mark, second, third, clock, sign, hours, minutes = match.groups()
    if third is None:  # a month alone: 2024-01, 01/2024, Jan 2024
        year, month = (first, second) if first.isdigit() and len(first) == 4 else (second, first)
        if len(year) != 4 or (month.isdigit() and (mark in ". " or len(month) != 2)):
            return None
        fields, order = (year, month, "1"), "ymd"
    else:
        fields = (first, second, third)
        if first.isalpha():
            order = "mdy"
        elif len(first) == 4:
            order = "ymd"
        elif second.isalpha() or (mark == "." and order is None):
            order = "dmy"
    if order is None:
        return None
    year, month, day = (fields[order.index(letter)] for letter in "ymd")
    time = parse_clock(clock) if clock else 0.0
    if time is None or len(year) not in (2, 4):
        return None
    try:
        century = 0 if len(year) == 4 else 2000 if int(year) < 40 else 1900
        date = datetime.date(century + int(year), int(_MONTHS.get(month, month)), int(day))
    except ValueError:
        return None
    offset = int(f"{sign}1") * (int(hours) * 3600 + int(minutes or 0) * 60) if sign else 0
    return (date.toordinal() - _EPOCH) * DAY + time - offset if date.year > 1500 else None

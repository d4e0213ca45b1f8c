"""Years that are not Gregorian. Those that only count from another start are converted, the rest refused."""

import re
from functools import cache

from collector.extract.errors import ConversionError
from collector.extract.values.locales import MONTHS, language_of

BUDDHIST_OFFSET = 543
THAI = re.compile(r"[ก-໿]|\bB\.?E\b")  # and Lao
ERA_MARK = re.compile(r"[พค]\.?\s?ศ\.?\s?|\s?\bB\.?E\b\.?")
BUDDHIST_YEAR = re.compile(
    r"(?<![\d:+.])(?<!:\d\d-)(?<! -)(\d{4})(?![\d:])|(?<=\d\.)(\d{4})$|^(\d{4})(?=\d{4}$)"
)
# The year before each era's first.
ERAS = {"令和": 2018, "平成": 1988, "昭和": 1925, "大正": 1911, "明治": 1867, "民國": 1911, "民国": 1911}
ERA_LETTERS = {"R": 2018, "H": 1988, "S": 1925}
ERA_YEAR = re.compile(rf"({'|'.join(ERAS)})\s?(\d{{1,3}}|元)(?!\d)|^([RHS])(\d\d?)(?=[./]\d\d?[./]\d)")
MINGUO_YEAR = re.compile(r"^1\d\d(?=\s?[-/.年]\s?\d\d?\s?[-/.月])")
# The years that other calendars have reached, by the languages and the scripts that are used with them.
OTHER_CALENDARS = (
    (("fa", "ar", "ps", "ur", "ckb"), re.compile(r"[؀-ۿ]|\bA\.?H\b|^1[34]\d\d/"), range(1200, 1600)),
    (("ne",), re.compile(r"[ऀ-ॿ]|\bB\.?S\b"), range(2050, 2200)),
    ((), re.compile(r"ዓ[./]?ም|\bE\.C\b"), range(1800, 2200)),
    ((), re.compile(""), range(2480, 2600)),  # Buddhist, with nothing to say so
    ((), re.compile(""), range(5600, 5900)),  # Hebrew
)


def with_gregorian_year(text: str, locale: str | None) -> str:
    if _is_thai(text, locale):
        for name, english in _thai_months():
            text = text.replace(name, f" {english} ")
        text = " ".join(text.split())
        return BUDDHIST_YEAR.sub(_from_buddhist, ERA_MARK.sub("", text))
    if locale and locale.upper().endswith("TW"):
        text = MINGUO_YEAR.sub(lambda year: str(int(year[0]) + ERAS["民國"]), text)
    return ERA_YEAR.sub(_from_era, text)


def check_calendar(year: int, text: str, locale: str | None) -> None:
    """Raises ConversionError if the year that was read from the text may not be Gregorian."""
    if _is_thai(text, locale) and not re.search(r"\d{4}", text):
        raise ConversionError("its year of two digits could be Buddhist or Gregorian")
    for languages, signs, years in OTHER_CALENDARS:
        if year in years and (signs.search(text) or (locale and language_of(locale) in languages)):
            raise ConversionError("its year is of another calendar (a Thai one needs `locale: th`)")


def _is_thai(text: str, locale: str | None) -> bool:
    return bool(THAI.search(text)) or (locale is not None and language_of(locale) in ("th", "lo"))


@cache
def _thai_months() -> list[tuple[str, str]]:
    """Their dots and vowel marks keep them from being seen as words."""
    from babel.dates import get_month_names

    forms = (get_month_names("wide", locale="th"), get_month_names("abbreviated", locale="th"))
    return [(names[number], english) for names in forms for number, english in enumerate(MONTHS, 1)]


def _from_buddhist(year: re.Match[str]) -> str:
    return str(int(year[0]) - BUDDHIST_OFFSET) if 2300 <= int(year[0]) < 2700 else year[0]


def _from_era(found: re.Match[str]) -> str:
    start = ERAS[found[1]] if found[1] else ERA_LETTERS[found[3]]
    return str(start + int((found[2] or found[4]).replace("元", "1")))

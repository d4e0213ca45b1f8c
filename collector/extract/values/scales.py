"""The words and letters that multiply a number, told from the units that look like them."""

import re

from collector.extract.errors import ConversionError

CODES = (
    "USD|EUR|GBP|CHF|JPY|CNY|CAD|AUD|NZD|INR|SEK|NOK|DKK|PLN|CZK|HUF|BRL|MXN|ZAR|SGD|HKD|IDR|VND|KRW|CLP"
    "|kr|zł|Kč|Fr|Rs|Rp"
)
CURRENCY = rf"(?:[A-Z]{{0,3}}[$¢-¥֏฿₠-⃀]|(?<![^\W\d])(?:{CODES})(?![^\W\d])\.?)"
CURRENCY_BEFORE = re.compile(rf"{CURRENCY}\s?[-−(]?$")
CURRENCY_AFTER = re.compile(rf"\s?(?:{CURRENCY}|(?:{CODES})\b|(?i:dollars?|euros?)\b)")

# By their power of ten. A billion is 10**12 in most languages but English, so only its spellings are here.
SCALE_WORDS = {
    3: r"thousands?|tausend|tsd|tys|tis(?=\.)|tusen|duizend|mila"
    r"|ribu|(?-i:rb|RB)|nghìn|ngàn|тыс(?:яч\w*)?|тис|千|천",
    4: "万|萬|만",
    5: "lakhs?|lacs?",
    6: r"mill?(?:i?[oó]n|jo+[enr]|h[ãõ]|yon)\w{0,3}|mio|mln|milj(?=\.)"
    r"|juta|jt|triệu|млн|миллион\w*|百[万萬]|백만",
    7: "crores?|千[万萬]|천만",
    8: "億|亿|억",
    9: r"billions?|bn|bln|mill?(?:iard|jard|yar|iar)\w*|bilh(?:ão|ões)|mrd|mld|mdr"
    r"|(?-i:Mds?)|tỷ|млрд|миллиард\w*",
    12: "trillions?|trn|трлн|万亿",
}
CJK = "千万萬億亿兆百천만억백조"
WORD = re.compile(
    r"[\s-]?(?:" + "|".join(f"(?P<e{power}>{words})" for power, words in reversed(SCALE_WORDS.items())) + ")"
    rf"(?:(?<=[{CJK}])|\b\.?)",
    re.IGNORECASE,
)
UNSURE_WORD = re.compile(
    rf"\s?(?:[{CJK}](?<![백百])|(?:mill?|hundred|dozen|(?:b|tr)ill?(?:i?[oó]n|iard|j[oa][enr]|h[ãõ]|yon)\w*)\b)",
    re.IGNORECASE,
)
# Words that are a scale in one language, and a unit or another scale elsewhere.
LOCAL_WORDS = {
    "es": {"mil": 3},
    "fr": {"mille": 3},
    "pt": {"mil": 3, "mi": 6, "bi": 9, "tri": 12},
    "tr": {"B": 3, "bin": 3, "Mn": 6, "Mr": 9},
}
FIRST_WORD = re.compile(r"\s?([^\W\d_]+)\b")
METRIC_UNIT = re.compile(r"\s?千[克米瓦卡焦帕赫]")  # here 千 is the kilo of kilogram
LETTER = re.compile(rf"(\s?)((?i:mm|mn|tn|cr|[kmbtl]))(?:\b|(?={CODES}))(?![²³]|-\w|/[sh]\b)")
LETTERS = {"k": 3, "m": 6, "mm": 6, "mn": 6, "b": 9, "t": 12, "tn": 12}
RUPEE_LETTERS = {"cr": 7, "l": 5}
COUNTED = re.compile(
    r"""\+?\s(?:(?:de|di|of)\s|d['’])?(?:(?:monthly|daily|active|total|new|unique)\s)*(?:
        (?:view|follower|subscriber|sub|like|share|comment|review|rating|vote|upvote|download|install|play
        |stream|listener|user|member|fan|visit|visitor|viewer|reader|read|post|tweet|retweet|repost|star|fork
        |reaction|impression|click|customer|order|sale|unit|item|result|record|job|employee|resident|student
        |inhabitant|passenger|tourist|household|player|point|video|photo|word|answer|question|vue|abonné
        |home|death|case|voter|worker|patient|refugee|migrant|account|barrel|tonne|ton
        |habitant|vista|seguidore|suscriptore|inscrito|abonnee|weergave|volger)s
        |people|follower|children|besucher|nutzer|sold|following|watching|copies|replies|aufrufe|abonnenten|einwohner|bewertungen
        |visualizaciones|visualizações|visualizzazioni|iscritti
    )\b""",
    re.VERBOSE | re.IGNORECASE,
)
PLURAL = re.compile(r"\+?\s(?!plus\b|across\b)[^\W\d_]{2,}[^\Wsui]s\b")
MEASURED = re.compile(
    r"""\s(?:length|cable|cord|lead|wire|rope|hose|pipe|tube|roll|reel|strip|pole|plank|board|beam|panel
    |section|piece|ladder|ceiling|wall|wave|swell|interval|lane|lap|pool|sprint|hurdle|relay|race|heat|final
    )s\b""",
    re.VERBOSE | re.IGNORECASE,
)
SHOP_CENTS = re.compile(r"[.,](?:\d9|95|00)$")
NEXT_WORD = re.compile(r"\s(?!(?:a|an|per|in|to|of|for|and|or|on|from)\b)[^\W\d_]")
UNSURE = "the word or letter after it may stand for thousands or millions (`replace` can spell it out)"


def read_scale(before: str, number: str, after: str, language: str) -> tuple[int, str]:
    """The power of ten that follows a number, and the text after that."""
    if METRIC_UNIT.match(after):
        return 0, after
    if word := WORD.match(after):
        power, rest = int(str(word.lastgroup)[1:]), after[word.end() :]
        if language != "en" and re.search("(?i)illion", word[0]) and power > 6 and "ard" not in word[0]:
            raise ConversionError(UNSURE)
    elif language in LOCAL_WORDS and (word := FIRST_WORD.match(after)) and word[1] in LOCAL_WORDS[language]:
        power, rest = LOCAL_WORDS[language][word[1]], after[word.end() :]
    elif letter := LETTER.match(after):
        power = _letter_power(before, number, letter)
        rest = after[letter.end() :] if power else after
    else:
        power, rest = 0, after
    if UNSURE_WORD.match(rest) or (power and WORD.match(rest)):
        raise ConversionError(UNSURE)
    return power, rest


def _letter_power(before: str, number: str, letter: re.Match[str]) -> int:
    is_spaced, name, rest = bool(letter[1]), letter[2], letter.string[letter.end() :]
    currency = CURRENCY_BEFORE.search(before[-8:]) or CURRENCY_AFTER.match(rest)
    if currency:
        if is_spaced and name == "M" and not rest and SHOP_CENTS.search(number):
            raise ConversionError(UNSURE)  # a price and a size
        return _money_power(currency[0], name.lower(), is_spaced, rest)
    if name.lower() == "mn" and (COUNTED.match(rest) or PLURAL.match(rest)):
        return LETTERS["mn"]
    if name not in ("k", "K", "m", "M", "b", "B"):
        return 0
    power = LETTERS[name.lower()]
    if COUNTED.match(rest):
        return power
    is_kelvin = name == "K" and number.isdecimal() and len(number) > 3
    if name in "mb" or (is_spaced and name != "k"):
        # Metres are written with a space or without, millions hardly ever with one.
        is_metres = name == "m" and (is_spaced or MEASURED.match(rest))
        if PLURAL.match(rest) and not is_kelvin and not is_metres:
            raise ConversionError(UNSURE)  # 2.5m kayaks, or 2.5m pilgrims
        return 0
    if is_kelvin:
        return 0
    is_thousands = name in "kK" and not number.isdecimal()
    is_name = name == "B" and number.isdecimal()  # of a seat or a flat
    if not is_thousands and not PLURAL.match(rest) and (is_name or NEXT_WORD.match(rest)):
        raise ConversionError(UNSURE)  # 18k gold, 4K screen
    return power


def _money_power(currency: str, name: str, is_spaced: bool, rest: str) -> int:
    if name in RUPEE_LETTERS and re.search("₹|Rs|INR", currency):
        return RUPEE_LETTERS[name]
    if name == "l" or (is_spaced and rest.startswith("/") and name != "k"):
        return 0
    # T is also the German for thousand, and in Indonesia M stands for a thousand million.
    is_unsure = name == "cr" or (name == "t" and (is_spaced or "$" not in currency))
    is_unsure = is_unsure or (name == "m" and bool(re.search("Rp|IDR", currency)))
    if is_unsure or (is_spaced and NEXT_WORD.match(rest) and not CURRENCY_AFTER.match(rest)):
        raise ConversionError(UNSURE)
    return LETTERS[name]

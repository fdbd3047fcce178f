"""Noticing a number in a translation that its source doesn't have, or an amount that has lost its currency."""

import unicodedata

import regex

_NUMBER = regex.compile(r"\d++(?:[.,:h]\d++|[ \u00a0\u202f]\d{3}(?!\d))*+")
_DIGIT_GROUP = regex.compile(r"\d++")
_ENUMERATOR = regex.compile(r"\W*+\d{1,2}(?:\.\d{1,2})*+[.)]\s")  # models learnt these from numbered paragraphs
# Chinese, Japanese and Korean count with digits where others have an article or a name: 1年, 3月.
_COUNTER = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]")
_ROMAN = r"\b[IVXLC]{2,}\b"

# Words that a translator may write in digits.
_NUMBER_WORDS = {
    "en": r"\b(?:zero|nil|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|twelf|thir|for|fif|twen|nin"
    r"|hundred|thousand|[a-z]+illion|first|second|third|dozen|half|quarter|decade|century|centuries|fortnight|noon"
    r"|midnight|double|twice|single|triple|pair|couple)(?:teen|ty|y|een|tie)?(?:th|h|fold)?s?\b(?<!\bfor|thirs)",
    "de": r"null|eins\b|zwei|drei|vier|fünf|sech|sieb|(?<![a-zäöü])acht(?!ung|e[nt]\b)|neun|zehn|\belf|zwölf"
    r"|zwanzig|hundert|tausend|illi(?:on|ard)"
    r"|\berst|dritt|dutzend|\bhalb|einhalb|hälfte|mitternacht|mittag|doppel",
    "fr": r"\b(?:zéro|deux|trois|quatr|cinq|six|sept(?!emb)|huit|neu[fv]|di[xz]|onz|douz|treiz|quatorz|quinz|seiz|vingt"
    r"|trent|quarant|soixant|cent(?!r)|mill|premi|second|demi|moitié|quart(?!ier)|tiers|midi|minuit|décenn|siècle)",
    "es": r"\b(?:cero|uno|dos|tres|cuatro|cinc|seis|siete|ocho|nueve|die[zc]|once|doce|trec|catorce|quin|veint|treint"
    r"|cuar|sesent|setent|ochent|noven|cien|mil|primer|segund|terc|sext|sépt|octav|décim|medi[oa]|mitad|década|siglo)",
}
_SPELLS_A_NUMBER = {language: regex.compile(f"{_ROMAN}|(?i:{words})") for language, words in _NUMBER_WORDS.items()}

# A translator may spell a sign out.
CURRENCY_NAMES = {
    "$": regex.compile(
        r"(?i)[$＄]|USD|d[oóô]l|đô|\bpeso|дол|δολ|دولار|دلار|ڈالر|דולר|डॉलर|डालर|ডলার|டால|ดอลลาร์|달러|ドル|元"
    ),
    "€": regex.compile(
        r"(?i)€|(?<!\p{L})(?:e[iuv]r|avro)|ơ-rô|[еє][ву]р|ευρ|[یي]ورو|ירו|יורו|यूरो|ইউরো|யூரோ|ยูโร|유로|ユーロ|[欧歐]"
    ),
    "£": regex.compile(
        r"(?i)[£￡]|GBP|\b(?:p[fo]?un[dtn]|pon[dt]|f[ou]nt|li[bvr]|lliur|liier|nael|svar|mārci|sterl|bảng|pauni?)"
        r"|фунт|лир|λ[ίι]ρ|جنيه|پوند|پاؤنڈ|פאונד|ליש|לירות|पाउंड|पाउण्ड|पौंड|পাউন্ড|பவுண்ட|ปอนด์|파운드|ポンド|[镑鎊]"
    ),
}
_SIGN_OF_AMOUNT = regex.compile(r"[$€£](?= ?\d)|(?<=\d ?)[$€£](?![A-Za-z({])")


def loses_currency(source: str, translation: str) -> bool:
    return any(not CURRENCY_NAMES[sign].search(translation) for sign in _SIGN_OF_AMOUNT.findall(source))


def invents_number(source: str, translation: str, language: str) -> bool:
    """Say whether a translation has a new number.

    If the source's number words are unknown, that takes a leading `4.`, or the loss of one of the source's numbers.
    """
    if not _DIGIT_GROUP.search(translation):
        return False
    known = [_digits(number) for number in _NUMBER.findall(source)]
    groups_known = {_digits(group).strip("0") for group in _DIGIT_GROUP.findall(source)} | {
        number.strip("0") for number in known
    }
    groups_known |= {year[2] for year in known if len(year) == 4 and year[3] == "0"}  # the 1980s, les années 80
    hours = {
        str((int(group) + 12) % 24).strip("0") for group in _DIGIT_GROUP.findall(source) if len(group) < 3
    }  # 5 pm, 17 Uhr

    def is_new(number: regex.Match[str]) -> bool:
        # Zeros come and go with units and separators: 1.5 million, 1 500 000.
        groups = [_digits(group).strip("0") for group in _DIGIT_GROUP.findall(number[0])]
        is_known = _digits(number[0]).strip("0") in groups_known or all(
            not group
            or group in hours
            or group in groups_known
            or (len(group) > 1 and any(group in digits for digits in known))
            for group in groups
        )
        return not is_known and not _COUNTER.match(translation, number.end())

    new = [number for number in _NUMBER.finditer(translation) if is_new(number)]
    if not new:
        return False
    if spells := _SPELLS_A_NUMBER.get(language.partition("-")[0]):
        return not spells.search(source)
    enumerator = _ENUMERATOR.match(translation)
    kept = {_digits(number).strip("0") for number in _NUMBER.findall(translation) + _DIGIT_GROUP.findall(translation)}
    is_replaced = any(number.strip("0") not in kept for number in known)
    return is_replaced or bool(enumerator and new[0].start() < enumerator.end())


def _digits(number: str) -> str:
    """Return a number's digits in ASCII, whatever their script."""
    return "".join(str(unicodedata.decimal(character)) for character in number if character.isdecimal())

"""The English and German words for change, addition and the like, and the values that a statement names."""

import re


def _any_of(alternatives: str) -> re.Pattern[str]:
    """The alternatives stand between white space. An underscore in one is a space, and a star any letters."""
    patterns = [word.replace("_", " ").replace("*", r"\w*") for word in alternatives.split()]
    return re.compile(rf"\b(?:{'|'.join(patterns)})\b", re.IGNORECASE)


# The statement holds from some time on.
FROM_NOW = _any_of(
    """
    now nowadays these_days lately since henceforth going_forward from_(?:now|here|today|next|this) as_of starting
    effective currently recently meanwhile finally new again from_then after_all for_good
    jetzt nun inzwischen mittlerweile neuerdings künftig zukünftig fortan seit seitdem ab_(?:sofort|heute|jetzt|dem)
    ab_(?:morgen|nächste*|januar|februar|märz|april|mai|juni|juli|august|september|oktober|november|dezember)
    aktuell derzeit endlich neu neue* wieder doch nur_noch erst
    """
)
# Something takes the place of something else.
REPLACED = _any_of(
    """
    switch* mov(?:ed|es|ing) migrat(?:ed|ing) replac* swap* chang(?:ed|ing) instead t(?:ook|aken|akes)_over renamed
    upgraded downgraded updated cut_over ported rewritten rewrote converted handed transferred relocated shifted
    in_favou?r_of supersed* succe(?:eds|ssor) postponed rescheduled slipped pushed brought_forward became becomes
    correction actually scratch_that turns_out
    umgestellt umgezogen umgestiegen gewechselt wechsel* ersetz* abgelöst ablösung löst statt anstatt anstelle
    stattdessen übernommen übernimmt übergeben übertragen umbenannt geändert verschoben verlegt vorgezogen
    migriert getauscht ausgetauscht portiert gewandert nachfolge* korrektur
    """
)
# An amount has gone up or down.
ADJUSTED = _any_of(
    """
    raised lowered increased decreased reduced bumped doubled halved tripled cut trimmed extended shortened grown
    grew risen rose fell shrunk tightened relaxed (?:up|down)_(?:to|from) (?:went|gone)_(?:up|down)
    erhöht gesenkt reduziert verlängert verkürzt gekürzt verdoppelt halbiert angehoben aufgestockt gestiegen gesunken
    gewachsen herabgesetzt hochgesetzt runter rauf verschärft gelockert
    """
)
# Something is over.
ENDED = _any_of(
    """
    no_longer any_?more no_more used_to dropped ditched removed retired deprecated stopped quit gave_up given_up
    cancell?ed called_off abandoned discontinued scrapped sunset* shut_down turned_off lifted ended gone left sold
    fixed resolved solved reverted reversed dead history obsolete formerly previously old is_out decommissioned
    (?:nicht|nichts|nie|niemand|kein*)(?:_\\S+){0,5}_mehr früher bisher* vorher abgeschafft abgeschaltet eingestellt
    entfernt gestrichen entfällt entfallen gekündigt abgesagt aufgegeben aufgehört aufgehoben beendet vorbei schluss
    raus weg behoben gelöst verkauft stillgelegt ausgemustert geschichte alte*
    """
)
ADDED = _any_of(
    """
    also too as_well additional* in_addition besides another second extra plus added alongside on_top likewise
    auch außerdem zusätzlich* zudem ebenfalls ebenso daneben dazu obendrein weitere* zweite* hinzu* neben ergänz*
    """
)
EXCLUSIVE = _any_of("only sole* exclusively all every nothing_else nur ausschließlich einzige* alle* sämtliche* jede*")

_NUMBER_WORDS = (
    "zero null|one eins once einmal|two zwei twice zweimal|three drei dreimal|four vier viermal|five fünf|six sechs|"
    "seven sieben|eight acht|nine neun|ten zehn|eleven elf|twelve zwölf|thirteen dreizehn|fourteen vierzehn|"
    "fifteen fünfzehn"
)
_TENS = {
    "20": "twenty zwanzig",
    "30": "thirty dreißig",
    "40": "forty vierzig",
    "50": "fifty fünfzig",
    "60": "sixty sechzig",
    "90": "ninety neunzig",
    "100": "hundred hundert",
    "1000": "thousand tausend",
}
_TIMES = (
    "monday* montag*|tuesday* dienstag*|wednesday* mittwoch*|thursday* donnerstag*|friday* freitag*|"
    "saturday* samstag*|sunday* sonntag*|januar*|februar*|march märz|april|mai|june juni|july juli|august|september|"
    "october oktober|november|december dezember|hourly stündlich*|daily täglich*|weekly wöchentlich*|"
    "monthly monatlich*|quarterly quartalsweise|yearly annual* jährlich*"
)
_TIME_PATTERNS = [_any_of(names) for names in _TIMES.split("|")]
_NUMBER = re.compile(r"\d+(?:[.,:]\d+)*")
_SEPARATOR = re.compile(r"[.,:]")
_WORD = re.compile(r"\w+")


def _numbers_by_word() -> dict[str, str]:
    words_by_number = {str(number): words for number, words in enumerate(_NUMBER_WORDS.split("|"))} | _TENS
    by_word: dict[str, str] = {}
    for number, words in words_by_number.items():
        by_word |= dict.fromkeys(words.split(), number)
    return by_word


_NUMBERS_BY_WORD = _numbers_by_word()


def numbers(text: str) -> set[str]:
    """The numbers in a text, in digits or in words. Separators are dropped, as each language has its own."""
    in_digits = {_SEPARATOR.sub("", number) for number in _NUMBER.findall(text)}
    in_words = {_NUMBERS_BY_WORD[word] for word in _WORD.findall(text.lower()) if word in _NUMBERS_BY_WORD}
    return in_digits | in_words


def times(text: str) -> set[str]:
    """The weekdays, months and intervals that a text names. Each has one name for both languages."""
    return {pattern.pattern for pattern in _TIME_PATTERNS if pattern.search(text)}


def tells_of_change(text: str) -> bool:
    return any(cue.search(text) for cue in (REPLACED, ADJUSTED, ENDED))


def have_other_values(first: str, second: str) -> bool:
    """Whether each of two texts names a number, or a time, that the other does not."""
    for values_in in (numbers, times):
        first_values = values_in(first)
        second_values = values_in(second)
        if first_values - second_values and second_values - first_values:
            return True
    return False

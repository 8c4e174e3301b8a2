"""The key under which a name is compared, and the keys of the shorter forms by which it may go.

A key is a name's words in one piece, as `annaberger`. That of a surname after "Frau" or "Mr" has the gender too, as
`berger/woman`, since Herr and Frau Berger are two.
"""

from cm_core.text.names import words
from cm_core.text.names.name import MAN, ORGANISATION, PERSON, SYSTEM, WOMAN, Name

_GENDER_OF_TITLE = dict.fromkeys(("frau", "ms", "mrs"), WOMAN) | dict.fromkeys(("herr", "herrn", "mr"), MAN)
SHORT_TITLES = frozenset(("dr", "prof", "mr", "mrs", "ms"))
TITLES = SHORT_TITLES.union(_GENDER_OF_TITLE)
POSSESSIVES = frozenset(("meine", "meiner", "deine", "deiner", "seine", "seiner", "ihre", "ihrer"))

_LEGAL_FORM_WORDS = "gmbh mbh ag kg ug se ohg gbr eg co inc ltd llc llp plc corp limited"
_LEGAL_FORMS = frozenset(_LEGAL_FORM_WORDS.split())
_KIND_WORDS = """
academy agency association bank board center centre church city clinic club college commission committee company council
court department foundation government group hospital hotel institute labs ministry museum office parliament partners
party school services society software solutions studio systems team trust union university
agentur amt firma gemeinde gruppe hochschule institut kanzlei kirche klinik krankenkasse ministerium parlament praxis
regierung schule stadt stiftung uni universitaet verband verein verlag versicherung
"""
# They say what kind of thing something is. Alone, none of them is a name.
KINDS = _LEGAL_FORMS.union(_KIND_WORDS.split())
_VENDORS = ("apache", "microsoft", "google", "amazon", "aws", "adobe", "atlassian", "hashicorp", "mozilla")
# "PostgreSQL", "MongoDB", "Vue.js" and "Golang" also go without these.
_SYSTEM_ENDINGS = ("ql", "db", "js", "lang")
_FEWEST_INITIALS = 3
# From this length, a word may be shortened as "Kubernetes" is to "k8s".
_SHORTEST_COUNTED_WORD = 8
_PLACES = """
munich:muenchen cologne:koeln nuremberg:nuernberg hanover:hannover vienna:wien zurich:zuerich geneva:genf prague:prag
warsaw:warschau rome:rom milan:mailand venice:venedig florence:florenz naples:neapel lisbon:lissabon athens:athen
brussels:bruessel copenhagen:kopenhagen moscow:moskau beijing:peking tokyo:tokio singapore:singapur bavaria:bayern
germany:deutschland austria:oesterreich switzerland:schweiz france:frankreich italy:italien spain:spanien poland:polen
sweden:schweden norway:norwegen denmark:daenemark netherlands:niederlande greece:griechenland europe:europa
"""
_GERMAN_OF_PLACE = dict(pair.split(":") for pair in _PLACES.split())


def gender_of_title(title: str) -> str:
    return next((_GENDER_OF_TITLE[word] for word in words.keys(title) if word in _GENDER_OF_TITLE), "")


def parse(text: str, label: str) -> Name:
    """The name that someone has given to an entity, with its title set apart."""
    parts = text.split()
    count = 0
    while label == PERSON and count < len(parts) - 1 and words.key(parts[count]) in TITLES:
        count += 1
    title = " ".join(parts[:count])
    return Name(" ".join(parts[count:]), label, title=title, gender=gender_of_title(title))


def core(text: str) -> list[str]:
    """The keys of a name's words, without a legal form such as GmbH. A hyphen makes one word of two."""
    parts = list(filter(None, ("".join(words.keys(part)) for part in text.split())))
    while len(parts) > 1 and parts[-1] in _LEGAL_FORMS:
        parts.pop()
    return parts


def key(name: Name) -> str:
    parts = core(name.text)
    joined = "".join(parts)
    if len(parts) == 1 and name.gender:
        return f"{joined}/{name.gender}"
    return _GERMAN_OF_PLACE.get(joined, joined)


def shorter_keys(name: Name) -> set[str]:
    parts = core(name.text)
    if not parts:
        return set()
    shorter = set()
    if name.label == PERSON:
        shorter = _of_person(parts, name.gender)
    elif name.label == ORGANISATION:
        shorter = _of_organisation(parts)
    elif name.label == SYSTEM:
        shorter = _of_system(parts)
    return shorter - {key(name), ""}


def _of_person(parts: list[str], gender: str) -> set[str]:
    first = parts[0]
    last = parts[-1]
    if len(parts) == 1:
        return {last}
    with_title = {f"{last}/{possible}" for possible in ([gender] if gender else [WOMAN, MAN])}
    return {first, last, "".join(parts[1:]), first + last, first[0] + last, *with_title}


def _of_organisation(parts: list[str]) -> set[str]:
    beginnings = {"".join(parts[:count]) for count in range(1, len(parts))}
    # As in "Kanzlei Obermaier".
    after_trade = parts[-1] if len(parts) == 2 else ""
    return {*beginnings, after_trade, _initials(parts)}


def _of_system(parts: list[str]) -> set[str]:
    joined = "".join(parts)
    shorter = {joined.removesuffix(ending) for ending in _SYSTEM_ENDINGS}
    if parts[0] in _VENDORS:
        shorter.add("".join(parts[1:]))
    if len(parts) == 1 and len(joined) >= _SHORTEST_COUNTED_WORD:
        shorter.add(f"{joined[0]}{len(joined) - 2}{joined[-1]}")
    return {*shorter, _initials(parts)}


def _initials(parts: list[str]) -> str:
    initials = "".join(part[0] for part in parts if part not in ("of", "and", "the", "fuer", "und", "der"))
    return initials if len(initials) >= _FEWEST_INITIALS else ""

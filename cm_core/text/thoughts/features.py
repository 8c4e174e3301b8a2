"""What the wording of a thought shows, beside its meaning: its first and last words, its verbs, its numbers.

An embedder says what a text is about, and "Buy milk" is about the same as "Milk is dear". These tell the two apart.
"""

import re
from datetime import datetime

from cm_core.text.thoughts import days, wording

# How much of a thought's start decides its type.
_CHARACTERS_READ = 600
# Any moment will do, since it only matters whether a day is named.
_SOME_TIME = datetime(2026, 1, 1)
_WORD = re.compile(r"[^\W_]+(?:'\w+)?|[:?!,=/-]")
_LONG = 16
_SHORT = 4
_ENGLISH_ORDERS = (
    "add|answer|apply|arrange|ask|back|book|bring|buy|call|cancel|change|charge|chase|check|clean|clear|collect|confirm"
    "|contact|cut|delete|deploy|do|download|draft|drop|email|empty|feed|file|fill|find|finish|fix|follow|get"
    "|give|go|grab"
    "|hand|hang|install|invite|look|mail|mend|merge|message|move|order|organi[sz]e|pack|pay|phone|pick|ping|plan|post"
    "|prep|prepare|print|put|read|register|remind|remove|renew|repair|replace|reply|reserve|return|review|ring|run"
    "|schedule|sell|send|set|ship|sign|sort|submit|take|talk|tell|test|text|thank|tidy|transfer|update|upgrade|upload"
    "|wash|water|write"
)
_CUES = {
    name: re.compile(pattern)
    for name, pattern in {
        "order": rf"(?:^|[:,-] )(?:please |re-?)?(?:{_ENGLISH_ORDERS})\b",
        "object-second": r"^(?!(?:i|it|is|was|in|on|at|of|for|all|what|how|why|if)\b)[a-z]+ (?:the|a|an|my|our"
        r"|up|out|off|some)\b",
        "german-order": r"^(?:bitte )?(?:bring|denk|frag|hol|kauf|mach|ruf|sag|schick|schreib|prüf|check|erinner)e?\b",
        "duty": r"\b(?:needs?|must|mustn't|have to|has to|got to|gotta|forget|remember|remind|owe|promised|muss|müssen"
        r"|sollte|unbedingt|dringend|vergessen|denken|erinnere?|noch|todo|asap)\b",
        "deadline": r"\b(?:by|before|bis|spätestens)\b",
        "possibility": r"\b(?:could|might|would|wouldn't|maybe|perhaps|imagine|what if|what about|how about|why not"
        r"|why don't|könnten?|wäre?n?|wärs|würden?|ließen?|vielleicht|eventuell|evtl|warum nicht|und wenn|was wenn)\b",
        "idea": r"idea\b|idee\b|\b(?:concept|konzept|einfall|vorschlag|brainstorm|feature|startup)\b",
        "instead": r"\b(?:instead|rather than|statt|anstatt)\b",
        "thing-that": r"^(?:an?|eine?) [^,.]{2,40}(?: (?:that|which|where|for|to|with|für|mit)|, (?:d\w\w"
        r"|in de\w|wo))\b"
        r"|^\S+(?: \S+)?(?: (?:that|where)|, (?:der|die|das|in de\w|bei de\w))\b",
        "self": r"\b(?:i|i'm|i've|me|myself|ich|mir|mich)\b",
        "feeling": r"\b(?:feels?|feeling|felt|think|wonder|miss|reali[sz]ed?|noticed?|strange|funny|odd|honestly|seems?"
        r"|tired|happy|sad|glad|always|never|fühl\w+|glaube|merke|gemerkt|komisch|seltsam|irgendwie|eigentlich|müde"
        r"|froh|schön|ehrlich|immer|nie|leider|wohl|so|too|zu)\b",
        "everyone": r"\b(?:nobody|everybody|everyone|everything|nothing|people|most|niemand|keiner|alles?"
        r"|nichts|man)\b",
        "comparison": r"\b(?:than|more|less|better|worse|mehr|weniger|besser|schlimmer|\w+er als)\b",
        "past": r"\b(?:was|were|had|went|used to|war|waren|hatte|früher|yesterday|gestern)\b",
        "source": r"\b(?:book|article|paper|video|docs?|documentary|talk|guide|tutorial|manual|chapter|ch|page"
        r"|recipe|link"
        r"|channel|recommended|buch\w*|artikel|doku|anleitung|kapitel|kap|seite|rezept|quelle|siehe|\w*tipp"
        r"|\w*empfehlung)\b",
        "code": r"\b(?:code|pin|password|passwort|number|\w*nummer|nr|iban|id|login|hotline|address|adresse)\b",
        "place": r"\b(?:is|are|lives?|liegt|liegen|steht|stehen|ist|sind|gibt es) (?:in|on|at|under|behind|im"
        r"|unter|hinter|auf)\b",
        "measure": r"\d ?(?:[mk]?g|ml|l|[ckm]?m|bar|°|gb|%|lit\w+|grad|degrees|x)\b",
        "long-number": r"\d{3}",
        "address": r"https?://|www\.|\w\.(?:com|org|de|io|net)\b",
        "relative": r"\b(?:wife|husband|son|daughter|kids|twins|sister|brother|mum|mom|dad|mother|father|cousin"
        r"|uncle|aunt"
        r"|friend|colleague|neighbou?r|boss|manager|frau|mann|sohn|tochter|kinder|schwester|bruder|mutter|vater|onkel"
        r"|tante|freund\w*|kolleg\w+|nachbar\w*|chef\w*|mrs?|ms|dr|herr|he|she|his|her|er|sein\w*|ihr\w*)\b",
        "trait": r"\b(?:likes|loves|hates|prefers|knows|speaks|works|lives|leads|runs|plays|studies|teaches"
        r"|allergic|called"
        r"|name|met|grew up|mag|liebt|hasst|kennt|spricht|arbeitet|wohnt|leitet|spielt|studiert|allergisch|heißt"
        r"|kennengelernt|zuständig|ansprechpartner\w*)\b",
        "event": r"\b(?:meeting|appointment|appt|birthday|deadline|conference|party|flight|exam|interview"
        r"|holiday|wedding"
        r"|starts?|ends?|arrives?|comes?|coming|expires?|\w*(?:termin|feier|fest|frist|probe|prüfung|treffen"
        r"|urlaub|ferien)"
        r"|geburtstag|beginnt|endet|kommt|kommen|findet)\b",
    }.items()
}
_CUES_OF_ACTION = ("order", "german-order", "infinitive-last", "duty", "object-second")
# German notes end with the verb, which unlike a noun is in lower case.
_INFINITIVE_LAST = re.compile(r"\b(?!\w*ge\w+en\b)[a-zäöü]\w+(?:en|ern|eln)(?:\W*$|, (?:ob|w\w+)\b| und )")
_NAME_FIRST = re.compile(
    r"^(?:[A-ZÄÖÜ][\w.]+ ){0,2}[A-ZÄÖÜ]\w+(?:'s |,| -| (?:is|has|ist|hat|from|aus|vom|von|[a-zäöü]+[st])\b)"
)


def opening(text: str) -> str:
    """The part of a thought that decides its type, on one line."""
    return " ".join(text[:_CHARACTERS_READ].replace("’", "'").split())


def of(text: str) -> set[str]:
    """The names of the features that a text has."""
    text = opening(text)
    lowered = text.lower()
    words = [re.sub(r"\d+", "0", word) for word in _WORD.findall(lowered)] or [""]
    cues = {name for name, pattern in _CUES.items() if pattern.search(lowered)}
    cues.add(f"guess-{wording.classify(text)}")
    if when := days.find(text, _SOME_TIME, is_task=False):
        cues.add("day-ahead" if when.day > _SOME_TIME.date() else "day-past-or-today")
        if when.clock:
            cues.add("time")
    if _INFINITIVE_LAST.search(text):
        cues.add("infinitive-last")
    if _NAME_FIRST.search(text):
        cues.add("name-first")
    if not _SHORT < len(words) < _LONG:
        cues.add("short" if len(words) <= _SHORT else "long")
    if when:
        cues.add("day-without-action" if cues.isdisjoint(_CUES_OF_ACTION) else "day-with-action")
    features = {f"cue:{cue}" for cue in cues} | {f"word:{word}" for word in words}
    return features | {f"first:{words[0]}", f"last:{words[-1]}", f"ending:{words[-1][-2:]}"}

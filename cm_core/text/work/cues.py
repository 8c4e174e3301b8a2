"""The turns of phrase, in English and German, that show how the messages of a coding conversation hang together."""

import re

# In a prompt: the last answer was wrong, or has not helped.
COMPLAINT = re.compile(
    r"(?i)^\W*(?:no|nope|nah|hm+|but|same|nein|nee|nö|aber)\b"
    r"|\b(?:still|same (?:error|problem|thing|result|failure)|no (?:change|luck|difference)|not (?:it|the cause|right)"
    r"|(?:did|does|do|has)(?: not|n['’]?t) (?:help|work|fix|change|explain)|can['’]?t be|are you sure|again"
    r"|immer noch|noch immer|schon wieder|weiterhin|leider|nicht geholfen|stimmt nicht|kann nicht sein"
    r"|(?:gleiche|selbe)[rn]? fehler)\b"
)
# In a prompt: it goes on with what came before.
GOING_ON = re.compile(
    r"(?i)^\W*(?:yes|yeah|yep|go ahead|do (?:it|that)|continue|it|it['’]?s|that|that['’]?s|they|those|ja|mach|weiter)\b"
    r"|\b(?:too|as well|instead|stattdessen|dafür|dazu)\W*$"
)
# In a prompt: it tells what the user has tried or found out.
EVIDENCE = re.compile(
    r"(?i)\b(?:checked|confirmed|verified|tried|deployed|restarted|re-?ran|already|profiler|according to"
    r"|(?:logs?|output|explain|trace|ops|admin|dashboard|metrics) (?:now )?(?:says?|shows?)|only (?:happens|occurs)"
    r"|made (?:no|zero) difference|geprüft|probiert|bestätigt|neu gestartet|bereits|laut"
    r"|(?:log|admin|ausgabe) (?:sagt|zeigt))\b"
)
# In a prompt: it asks for something to be made.
REQUEST = re.compile(
    r"(?i)\b(?:please|can you|could you|we need|i need|i want|let['’]?s|bitte|kannst du|wir brauchen)\b"
    r"|^\W*(?:(?:ok|okay|good|great|thanks|now|next|also|and|then|jetzt|dann|und)\W+)*"
    r"(?:add|implement|create|build|write|make|rename|remove|delete|update|upgrade|bump|refactor|move|fix|need|set up"
    r"|bau|schreib|erstell|mach|füg|benenn|entfern|aktualisier)e?\b"
)
# In a prompt: it turns to something else.
NEW_SUBJECT = re.compile(
    r"(?i)\b(?:unrelated|separately|(?:different|another|other|next|separate) (?:thing|topic|task|issue|question)"
    r"|something else|anderes thema|was anderes|andere (?:sache|frage))\b"
)
# In a short prompt: it asks for what follows any task. The answer says that this is done, and explains nothing.
CHORE = re.compile(
    r"(?i)\b(?:commit\w*|push\w*|pr|pull request|rebase|lint\w*|ruff|eslint|clippy|mypy|formatter|fmt|changelog"
    r"|(?:add|write|run|rerun|schreib\w*)(?: \w+){0,3} (?:tests?|suite)|tests? (?:dazu|dafür|laufen|bitte)"
    r"|thanks?|thx|danke\w*)\b"
)

# In a query: it asks for a value, a name, a place or a time, and not for what a conclusion tells.
ASKING_FOR_FACT = re.compile(
    r"(?i)^(?!.*\b(?:why|caus\w+|fix\w*|wrong|warum|wieso|weshalb|ursache)\b).*"
    r"\b(?:whats?|which|where|when|who|how (?:many|much|long|often|big)"
    r"|was|welche\w?|wo|wann|wer|wie (?:viel|lang|oft)\w*)\b"
)

# In an answer: the agent is not sure.
HEDGE = re.compile(
    r"(?i)\b(?:probably|likely|suspect\w*|guess|hypothesis|theory|perhaps|maybe|possibly|presumably|i think|i believe"
    r"|(?:might|may|could|must) (?:be|have)|(?:seems|appears) (?:to|like|that)|looks like|smells like|points to"
    r"|vermut\w+|wahrscheinlich|vielleicht|möglicherweise|verdacht|könnte|dürfte|scheint|ich (?:denke|glaube|tippe))\b"
)
# In an answer: it says why something happens.
CAUSE = re.compile(
    r"(?i)\b(?:cause[ds]?|culprit|because|due to|comes from|(?:issue|problem|bug|reason) (?:is|was)|(?:issue|problem):"
    r"|ursache|(?:liegt|lag) (?:es )?(?:an|am|daran)|weil|schuld|der grund|(?:problem|fehler) (?:ist|war))(?!\w)"
)
# In an answer: something has been changed.
DONE = re.compile(
    r"(?i)\b(?:now|fixed|added|changed|updated|removed|replaced|renamed|moved|switched|implemented|created|done"
    r"|jetzt|nun|behoben|geändert|ergänzt|entfernt|hinzugefügt|erledigt)\b"
)
# In an answer: it takes back what the agent has said before.
RETRACTION = re.compile(
    r"(?i)\b(?:i was wrong|my mistake|misdiagnosed|red herring|turns? out|turned out|ruled? out|after all|correction"
    r"|my (?:earlier|first|previous|initial)|(?:real|actual|true) (?:root )?(?:cause|problem|issue|reason|culprit|bug)"
    r"|(?:guess|theory|diagnosis|hypothesis) was|(?:not|n['’]t) the (?:cause|problem|issue|culprit)"
    r"|lag (?:ich )?(?:falsch|daneben)|geirrt|irrtum|doch nicht|korrektur|vermutung war"
    r"|(?:eigentliche|echte|wahre|tatsächliche) (?:ursache|grund|problem|fehler))\b"
)

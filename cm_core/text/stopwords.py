"""Words that say nothing in a query. They stay in the index, where an identifier or a title may need them."""

_ENGLISH = """
a about after again all also am an and any are as at be because been before being both but by can could did do does
doing don't during each for from had has have having he her here hers him his how i i'm if in into is it its just me
more most my no nor not of on once only or other our ours out over own same she should so some such than that the
their theirs them then there these they this those through to too under until up us very was we were what when where
which while who whom whose why will with would you your yours
"""
_GERMAN = """
aber alle als also am an auch auf aus bei beim bin bis bist da damit dann das dass dem den denn der des dich die dies
diese diesem diesen dieser dieses dir doch dort du durch ein eine einem einen einer eines er es euch für gab gibt hab
habe haben hat hatte hatten hier ich ihm ihn ihnen ihr ihre ihrem ihren ihrer im in ins ist kann können man mein meine
mich mir mit muss nach nicht noch nur ob oder ohne sein seine seinem seinen seiner sich sie sind so soll sollte um und
uns unser unsere unserem unseren unserer unter vom von vor wann war waren warum was weil welche welchem welchen welcher
welches wem wen wenn wer werden weshalb wessen wie wieso wir wird wo wodurch wofür woher wohin womit worauf worden
wurde wurden zu zum zur über
"""
GERMAN_STOP_WORDS = frozenset(_GERMAN.split()) - frozenset(_ENGLISH.split())
STOP_WORDS = frozenset((_ENGLISH + _GERMAN).split())

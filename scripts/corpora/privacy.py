"""Rejects chat messages that could name a person, locate one or tell something private."""

import re

from corpora.classroom import any_of
from corpora.text import words

_CONTACT = re.compile(r"@|https?:|www\.|\w\.(?:com|org|edu|net)\b|\d{3}|\d\W+\d+\W+\d", re.I)
_IDENTIFYING = any_of(r"""
    names? named nickname\w* call_me i_go_by address\w* e-?mail\w* (?:phone|my|your|ur)_number
    facebook fb instagram insta snapchat twitter venmo username password apartments? apt wards?
    streets? dorms? (?:professor|prof|dr|mr|mrs)\._\w+
""")
_PRIVATE = any_of(r"""
    depress\w* anxiety therap\w* cancer diagnos\w* disorder\w* divorc\w* gay lesbian mental\w*
    passed_away mormons? lds church\w* missions? missionar\w* temples? bishop\w* religio\w* god
    jesus christ trump serve served gospel seminary stake heavenly catfish\w* surgery
    asians? (?:you|i'?m|am|still|being|only)_single
""")
# People, nicknames and local places that are frequent enough to survive the cut to common words.
_NAMES = any_of(r"""
    adam ben elon fil george jaezo mark musk natalie otter shaw ted wood
    byu halls helaman heritage liberty provo
""")
# Capitalised words that name no person.
_PROPER = any_of(r"""
    i i'm i'll i've i'd im ok tv english spanish french german chinese japanese italian mexican
    american america europe christmas halloween thanksgiving netflix disney youtube google
    (?:mon|tues|wednes|thurs|fri|satur|sun)days?
""")


def anonymous(text: str) -> bool:
    """Judges a message as typed: a capital inside a sentence is taken to begin a name.

    Any other name is caught by the list if it is frequent, and by the cut to common words if not.
    """
    if any(rule.search(text) for rule in (_CONTACT, _IDENTIFYING, _NAMES, _PRIVATE)):
        return False
    inner = (word for sentence in re.split(r"[.!?]", text) for word in words(sentence)[1:])
    return all(not word[0].isupper() or _PROPER.fullmatch(word) for word in inner)

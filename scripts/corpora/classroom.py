"""Rejects English and Spanish text that is unfit to show to a class.

The lists err towards dropping a harmless sentence. They judge words, not meaning.
"""

import re


def any_of(patterns: str) -> re.Pattern[str]:
    """Matches any of the space-separated patterns as a whole word; `_` stands for a space."""
    return re.compile(rf"\b(?:{'|'.join(patterns.split()).replace('_', ' ')})\b", re.IGNORECASE)


_CRUDE = r"""
    \w*fuck\w* \w*shit\w* bitch\w* bastards? \w*damn\w* darn dang hell heck crap\w* piss\w* ass
    asses asshole\w* badass butts? dicks? cocks? suck\w* screw\w* freak\w* frick\w* wtf lmf?ao af
    omg poop\w* pee\w? fart\w* balls nuts shut_up
"""
_SEXUAL = r"""
    sex\w* porn\w* naked nude\w* horny rap(?:e|ed|es|ist) virgin\w* breasts? boobs? condoms? whores?
    sluts? prostitut\w* pregnan\w* kiss\w* lovers? affairs? tinder ncmo underwear undress\w*
    (?:make|makes|making|made)_(?:love|out) (?:sleep|sleeps|sleeping|slept)_(?:with|together)
    bed_with hook\w*_up turns?_(?:me|you)_on (?:you|s?he|that)(?:'re|'?s|_are|_is|_was)_(?:so_)?hot
    touch\w*_(?:me|you|him|her|myself|yourself) clothes_off off_(?:your|his|her|my)_clothes
"""
_VIOLENT = r"""
    kill\w* murder\w* suicid\w* die dies died dying dead deaths? shoot\w* shot guns? rifles?
    pistols? stab(?:s|bed)? bomb\w* terroris\w* tortur\w* abus\w* corpses? poison\w* hanged
    strangl\w* nazis? hitler slaves? drown\w* (?:hit|hits|beat|hurt|cut)_(?:her|him|me|you|myself)
"""
_INSULTING = r"""
    stupid\w* idiot\w* dumb\w* morons? retard\w* jerks? losers? fools? ugly fat fatter racis\w*
    nigg\w* fag\w* hates?_(?:you|him|her|me|myself|women|men|people|my_life)
"""
_DRUGS = r"""
    drunk\w* beers? wines? vodka whiske?y alcohol\w* drugs? weed marijuana cocaine heroin stoned
    smok\w* cigar\w* (?:were|was|get|got|getting)_high(?!_school)
"""
_SPANISH = r"""
    mierdas? put[ao]s? jod\w+ coño carajo cabr[oó]n\w* pendej\w+ gilipollas culos? cojones pollas?
    tetas? foll\w+ cag[aoóu]\w* ching\w+ bolud\w+ pelotud\w+ maldit\w+ diablos? demonios? hostias?
    infierno zorras? perras? maric[oó]n\w* idiotas? imb[eé]cil\w* est[uú]pid\w+ tont[ao]s?
    desnud\w+ borrach\w+ mat(?:ar\w*|ó|é|o|a|an|aste|ado) asesin\w+ muert[aeo]s? morir\w* murió
    gord[ao]s?
    cog(?:er|í|ió|e|ido) (?:hacer|hago|hace|hicimos|hagamos)_el_amor (?:estoy|estás)_caliente
"""
_ENGLISH_LIST = any_of(_CRUDE + _SEXUAL + _VIOLENT + _INSULTING + _DRUGS)
_SPANISH_LIST = any_of(_SPANISH)


def fit_english(text: str) -> bool:
    return not _ENGLISH_LIST.search(text)


def fit_spanish(text: str) -> bool:
    return not _SPANISH_LIST.search(text)

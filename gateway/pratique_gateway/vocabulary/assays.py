"""What the name of a test says that it is for, and how it is done."""

import re
from typing import NamedTuple

from pratique_gateway.vocabulary.laboratory_words import cut
from pratique_gateway.vocabulary.phrases import Phrase, shape
from pratique_gateway.words import folded

# A heading may say how its cells are filled in.
_KEY = re.compile(
    r"\((?:[^()]*=[^()]*|y(?:es)? ?/ ?no?|pos\w* ?/ ?neg\w*|\+ ?/ ?-)\)", re.IGNORECASE
)
# Where each is sampled. A nasal swab is no test for norovirus, whatever the ship watches.
_SITES = {"norovirus": "gut", "covid19": "airway", "influenza": "airway"}
_ENVIRONMENT = re.compile(
    r"\b(?:environ\w+|surfaces?|(?:waste|sea|grey|black)?water|sewage|food(?! ?handler)|ice|air"
    r"|oysters?|handrail|handle|worktop|eau|aliments?|agua|alimentos?|superficies?|ambiental"
    r"|\w*wasser|lebensmittel\w*|umwelt\w*|umgebung\w*|oberflache\w*)\b"
)
_OF_THE_BODY = re.compile(r"stool|fa?ec|vomit|gargle|nasal|throat|selles|heces|stuhl|rachen")


class Assay(NamedTuple):
    #: The pathogens that it names.
    targets: frozenset[str] = frozenset()
    #: `pcr`, `antigen` or `antibody`.
    kind: str | None = None
    #: False if it has a word that is not known, or is a make or a panel and names no pathogen.
    is_known: bool = True
    site: str | None = None

    def suits(self, disease: str) -> bool:
        return self.site is None or _SITES.get(disease, self.site) == self.site


def meanings(phrases: list[Phrase], role: str) -> set[str]:
    return {phrase.meaning for phrase in phrases if phrase.role == role and phrase.meaning}


def kind_of(phrases: list[Phrase]) -> str | None:
    for role in "MBm":
        kinds = meanings(phrases, role) - {"culture"}
        if "immunoassay" in kinds:  # it finds antigen in stool, but mostly antibody to COVID-19
            return "antibody" if "covid19" in meanings(phrases, "P") else "antigen"
        if kinds:
            return "pcr" if "pcr" in kinds else max(kinds)
    return None


def is_culture(phrases: list[Phrase]) -> bool:
    return any(phrase.meaning == "culture" for phrase in phrases)


def is_environmental(specimen: str) -> bool:
    text = folded(specimen)
    return bool(_ENVIRONMENT.search(text)) and not _OF_THE_BODY.search(text)


def read_assay(name: str, own: tuple[str, ...] = ()) -> Assay:
    """`own` are the names of the ship's profiles."""
    phrases = cut(_KEY.sub("", name), own)
    roles, targets = set(shape(phrases)), meanings(phrases, "P")
    if "G" in roles:
        targets.add("norovirus")
    site = max(meanings(phrases, "S"), default=None)
    if not targets and is_culture(phrases):
        return Assay(frozenset(["bacteria"] * (site == "gut")), is_known=False)
    allowed = "MmS&/;+-D" + "PGTBA" * bool(targets)
    is_known = roles <= set(allowed) and (len(meanings(phrases, "M")) < 2 or not targets & {*own})
    return Assay(frozenset(targets), kind_of(phrases), is_known, site)

"""The phrases of results and of tests' names, by the role that each plays."""

import re
from functools import cache

from pratique_gateway.vocabulary import pathogens
from pratique_gateway.vocabulary.phrases import Phrase, Phrasebook


def _genogroup(roman: str, digit: int) -> str:
    names = [f"{g} {n}" for g in ("g", "gg", "genogroup", "genogrupo") for n in (roman, digit)]
    names += [f"{g} {roman}" for g in ("genogroupe", "genogruppe")]
    return "|".join([*names, *(f"g{roman}.{p}{n}" for n in range(1, 28) for p in ("", "p"))])


_VERDICTS = {
    # The long numbers are SNOMED CT's.
    "V positive": "positive|pos|posi|+ve|pos+|positif|positifs|positives|positivo|positiva"
    "|positivos|positiv|positief|pozytywny|dodatni|положительный|阳性|陽性|10828004|260373001"
    "|1+|2+|3+|4+|++|+++|++++",
    "V negative": "negative|neg|-ve|negatif|negatifs|negatives|negativo|negativa|negativos|negativ"
    "|negatief|negatywny|ujemny|отрицательный|阴性|陰性|260385009|260415000|undetected|undetectable"
    "|unreactive|absent|absente|absence|ausente|ausencia|assente|indetectable|not det"
    "|ndet|notdetected|nondetected|nonreactive"
    "|below detection limit|below limit of detection|below the limit of detection"
    "|below the detection limit|unter der nachweisgrenze",
    "V inconclusive": "inconclusive|inconcl|indeterminate|indet|equivocal|equiv|borderline|invalid"
    "|void|voided|error|failed|fail|failure|unclear|unreadable|uninterpretable|unresolved"
    "|inhibited|inhibitory|inhibition|insufficient|inadequate|unsatisfactory|unsuitable|rejected"
    "|qns|quantity not sufficient|contaminated|leaked|leaking|damaged|not valid|not conclusive"
    "|not interpretable|could not be read|unable to determine|419984006|82334004|42425007"
    "|455371000124106|125154007|indetermine|douteux|invalide|ininterpretable|non interpretable"
    "|non concluant|non conclusif|equivoque|insuffisant|insuffisante|indeterminado|indeterminada"
    "|no concluyente|inconcluso|inconclusivo|invalido|invalida|no valido|no valida|dudoso|equivoco"
    "|insuficiente|no valorable|ungultig|ungueltig|grenzwertig|fraglich|unklar|unbestimmt"
    "|nicht auswertbar|nicht ausreichend|non conforme|inadecuado|non valido|non adeguato"
    "|inkonklusiv|no control line"
    "|nicht eindeutig|nicht beurteilbar|nicht verwertbar|indeterminato|dubbio",
    "V pending": "pending|awaited|awaiting|await|in progress|in process|processing|to follow|tba"
    "|tbc|tbd|outstanding|sent|sent to lab|ordered|requested|not yet|not yet available"
    "|not yet reported|not available|not reported|not done|not tested|not taken|not performed"
    "|not run|not processed|not collected|not received|not requested|not applicable|untested|tnp"
    "|no result|no result yet|no sample|no specimen|no sample received|no specimen received"
    "|cancelled|canceled|refused|declined|en attente|en cours|non realise|non fait|non effectue"
    "|non teste|annule|pendiente|en proceso|en curso|no realizado|no realizada|sin resultado"
    "|ausstehend|steht aus|folgt|in bearbeitung|in arbeit|nicht durchgefuhrt|nicht getestet"
    "|nicht durchgefuehrt|storniert|pendente|in corso|in attesa|non termine|no hecho|aguardando",
    "V valid": "valid|ok|pass|passed|valide|valido|gultig",
    # A denial can turn these about, as it cannot `positive`.
    "D": "detected|detectable|detect|det|found|seen|present|identified|reactive|amplified"
    "|amplification|presence|detecte|detectee|detectes|decele|presente|reactif"
    "|detectado|detectada|detectados|detecta|detectan|detecto|detectaron|presencia|reactivo"
    "|nachgewiesen|nachweisbar|reaktiv|rilevato|rilevata|rilevabile|detetado|reagente"
    "|pavist|påvisad|virus isolated|detectavel|aangetoond|gedetecteerd|wykryto|обнаружено",
    "N": "no|not|non|none|nil|nothing|neither|without|pas|aucun|aucune|sin|ningun|ninguno|nicht"
    "|kein|keine|nichts|nao|ikke|ej|niet|geen|nie|не",
    "N whole": "kein nachweis|pas de detection|aucune detection|no detection|ohne nachweis",
    # What to do about a run that gave no answer.
    "R": "repeat|please repeat|repeat required|repeat requested|repeat advised|retest|please retest"
    "|retest required|recollect|please recollect|resubmit|please resubmit|to be repeated"
    "|a refaire|a controler|repetir|wiederholen|bitte wiederholen",
    "+": "+",
    "-": "-",
}
_SUBJECTS = {
    "G I": _genogroup("i", 1),
    "G II": _genogroup("ii", 2) + "|gii.4 sydney|gii.4 sydney 2012",
    "G IV": _genogroup("iv", 4),
    "G both": "gi+gii|g1+g2|gi/ii|g1/2|"
    + "|".join(f"genogroup{s} i{j}ii" for s in ("", "s") for j in ("+", "/", " and ", " & ")),
    # These mean something only after a pathogen's name.
    "T A": "a|ah1|ah3|h1n1pdm|2009 h1|h1|h3|h1n1|h3n2|h1n1pdm09|h1pdm09|pdm09|h1-2009|h1n1 2009"
    "|2009 h1n1|h5|h5n1",
    "T B": "b|victoria|yamagata",
    "T both": "a+b",
    "M pcr": "pcr|rt-pcr|qpcr|rt-qpcr|qrt-pcr|rrt-pcr|rtpcr|naat|naa|nat|molecular|moleculaire"
    "|nucleic acid amplification|polymerase chain reaction|lamp|rt-lamp|tma|taan|pcr-test|pcr-tests"
    "|naa+probe|isothermal amplification|transcription-mediated amplification",
    "M antigen": "antigen|antigens|ag|antigene|antigenes|antigenique|antigeno|antigenos|antigenico"
    "|antigentest|antigennachweis|antigenschnelltest|lateral flow|lft|lfd|lfa|rat|art|rdt|radt"
    "|tdr|trod|immunochromatography|immunochromatographic|ict",
    "M antibody": "antibody|antibodies|ab|serology|serological|igg|igm|iga|anticorps|serologie"
    "|anticuerpos|serologia|antikorper|antikoerper|antikorpertest|antikorpernachweis|anticorpo"
    "|anticorpi|anticorpos",
    # These tell the kind of test only if nothing else does.
    "m pcr": "rna|arn|rns|dna|adn|nucleic acid|ribonucleic acid|n gene|e gene|orf1|orf1ab|rdrp"
    "|rdrp gene",
    "m antigen": "rapid|rapide|rapido|rapida|schnelltest|self-test|autotest|selbsttest",
    "m immunoassay": "eia|elisa|immunoassay|enzyme immunoassay|ia|clia|fia"
    "|enzyme-linked immunosorbent assay",
    "m": "virus culture|viral culture",
    "m culture": "culture|cultures|coproculture|cultivo|coprocultivo|kultur|stuhlkultur|microscopy"
    "|mc&s|c&s|toxin|toxins",
    "D culture": "growth|grown|isolated|isole|aislado|wachstum",
    # Makers and their kits, each of which has tests for many things.
    "B pcr": "xpert|genexpert|xpress|cepheid|biofire|filmarray|id now|cobas|liat|taqpath|aptima"
    "|panther|allplex|ridagene|bd max|qiastat|qiastat-dx|simplexa|alinity|realstar|xtag|verigene",
    "B antigen": "binax|binaxnow|panbio|sofia|sofia 2|quickvue|veritor|flowflex|ihealth|innova"
    "|ridaquick|ridascreen|immunocard|ideia|standard q|clinitest|carestart|quicknavi|lumiradx"
    "|inteliswab|indicaid",
    "B": "abbott|roche|bd|quidel|hologic|seegene|r-biopharm|siemens|certest|sd biosensor|plus|card"
    "|kit|home|serum|plasma|ser|plas|urinary|system|device|cassette|duo|at-home|otc|ellume|lucira"
    "|cue|sendout|send-out|mdx",
    "S gut": "stool|stools|faeces|feces|faecal|fecal|stl|rectal|vomit|vomitus|selles|heces|stuhl"
    "|stuhlprobe|feci|fezes",
    "S airway": "nasal|nose|nasopharyngeal|nasopharynx|nph|np|oropharyngeal|throat|saliva|sputum"
    "|respiratory|resp|upper respiratory|lower respiratory|anterior nares|nasopharynge"
    "|nasofaringeo|rachenabstrich|nasenabstrich",
    # Any of several things, without saying which.
    "A": "pathogen|pathogens|organism|organisms|enteric|gastrointestinal|gastroenteritis|panel"
    "|pnl|multiplex|combo|pathogene|pathogenes|germe|germes|patogeno|patogenos|erreger",
    # A sound run finds the one, and does not find the other.
    "C positive": "control|controls|internal control|positive control|pos control|pos ctrl|ic"
    "|rnase p|control line|process control|extraction control|spc|qc|controle|controle interne"
    "|controle positif|temoin positif|control interno|control positivo|kontrolle"
    "|interne kontrolle|positivkontrolle",
    "C negative": "negative control|neg control|neg ctrl|ntc|no template control|controle negatif"
    "|temoin negatif|control negativo|negativkontrolle",
    "K": "ct|cq|cp|ct value|ct-wert|cycle threshold|valeur ct|valor ct",
    "U": "undetermined|undet|n/a",
}
_JOINERS = {
    "&": ",|and|&|et|y|und|also|as well as",
    "/": "/|or|nor|ou|ni|o|oder|and/or",
    ";": ";|.|\n|but|however|mais|pero|aber|(|)|[|]",
    "<": "<|<=|≤",
    ">": ">|>=|≥",
    "_": ':|=|!|*|"|result|results|test|tests|tested|testing|assay|sample|specimen|swab|screen'
    "|evidence|virus|viruses|viral|human|spp|sp|species|type|subtype|genotype|target|targets|gene"
    "|nucleocapsid|genome|lab|laboratory|final|interpretation"
    "|run|for|by|on|in|of|with|the|is|was|were|are|to|due to|via|both|only|real-time|rt|probe"
    "|probe detection|non-probe detection|detection|qualitative|ql|qual|[presence]|spec|poc"
    "|point of care|quantity|volume|weak|weakly|low|strong|strongly|faint|low level|confirmed by"
    "|resultat|recherche|prelevement|echantillon|pour|par|de|d|du|des|dans|les|le|la|l|sur|faible"
    "|faiblement|resultado|prueba|muestra|para|por|en|el|se|ha|debil|deteccion|ergebnis|befund"
    "|testergebnis|nachweis|viren|abstrich|fur|auf|im|von|schwach|stark|material|per|di|teste"
    "|qualifier value|^|sct|abnormal|high|presumptive|presumptively|this|lineage|strain|seasonal"
    "|protein|level|measurement|nachweistest|for evaluation|see report|genotyping pending|pdm"
    "|typing pending|subtyping not performed|reference lab|ref lab|from|~",
    # Each of these could be read in two ways.
    "?": "a+b-|+/-",
}


@cache
def _book(own: tuple[str, ...]) -> Phrasebook:
    return Phrasebook(pathogens.spellings(own), _SUBJECTS, _VERDICTS, _JOINERS)


def cut(text: str, own: tuple[str, ...]) -> list[Phrase]:
    """The phrases that say something. `own` are the names of the ship's profiles."""
    text = re.sub(r"(?i)\b(flu|influenza)([ab])\b", r"\1 \2", text.strip())
    text = re.sub(r"(?i)\bridt\b", "rapid influenza", text)
    text = re.sub(r"\(([+-])\)", r" \1 ", text)
    phrases = [phrase for phrase in _book(own).cut(text) if phrase.role != "_"]
    roles = [phrase.role for phrase in phrases]
    is_alone = roles.count("G") == 1 and "norovirus" not in [p.meaning for p in phrases]
    if is_alone and phrases[at := roles.index("G")].text == "g i" and {*"MmAPS"} & {*roles}:
        phrases[at] = Phrase("A")  # as in `GI panel`, where it is short for gastrointestinal
    return phrases

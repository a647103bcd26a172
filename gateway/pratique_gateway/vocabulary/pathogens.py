"""What a test can be for, and the diseases that a diagnosis can name."""

from functools import cache

from pratique_gateway.vocabulary.phrases import NUMBER, UNKNOWN, Phrasebook, shape

#: Whoever has one of these has gastroenteritis, which the profile `norovirus` counts.
GUT_PATHOGENS = {
    "rotavirus": "rota|rotaviren|rotaviruses",
    "sapovirus": "sapo",
    "astrovirus": "astro",
    "salmonella": "salmonelle|salmonelles|salmonellen|salmonellosis|salmonella enterica"
    "|salmonella enteritidis|salmonella typhimurium|salmonella typhi|typhoid",
    "shigella": "shigellen|shigellosis|shigella sonnei|shigella flexneri",
    "campylobacter": "campy|campylobacter jejuni|c jejuni|campylobacter coli|campylobacteriosis",
    "E. coli": "escherichia coli|e coli o157|e coli o157:h7|o157|stec|vtec|ehec|etec|epec|eaec"
    "|eiec|shiga toxin|shiga-like toxin",
    "C. difficile": "c diff|c. diff|cdi|clostridium difficile|clostridioides difficile",
    "C. perfringens": "clostridium perfringens",
    "B. cereus": "bacillus cereus",
    "vibrio": "vibrio cholerae|cholera|vibrio parahaemolyticus",
    "yersinia": "yersinia enterocolitica",
    "listeria": "listeria monocytogenes",
    "plesiomonas": "plesiomonas shigelloides",
    "giardia": "giardia lamblia|giardia intestinalis|giardia duodenalis|giardiasis",
    "cryptosporidium": "crypto|cryptosporidium parvum",
    "cyclospora": "cyclospora cayetanensis",
    "entamoeba": "entamoeba histolytica|e histolytica",
}
#: The first three are named as their profiles are.
PATHOGENS = {
    "norovirus": "noro|noroviruses|noroviren|norwalk|norwalk-like virus|nlv",
    "covid19": "covid|sars-cov-2|sars-cov2|cov-2|sars-2|sars coronavirus 2|coronavirus"
    "|sars-related coronavirus 2|2019-ncov|ncov|novel coronavirus|2019 novel coronavirus"
    "|coronavirus disease 2019|severe acute respiratory syndrome coronavirus 2|corona|sras-cov-2",
    "influenza": "flu|grippe|gripe|influenzavirus|influenzaviren",
    **GUT_PATHOGENS,
    "adenovirus": "adeno|adenoviren|adenovirus 40/41|adenovirus f 40/41|adenovirus 40+41",
    "RSV": "respiratory syncytial virus|vrs|vsr|virus respiratoire syncytial|rs-virus",
    "rhinovirus": "rhino",
    "enterovirus": "entero",
    "metapneumovirus": "hmpv",
    "parainfluenza": "para-influenza|para-flu|piv|"
    + "|".join(
        f"para{s}influenza{v} {n}" for s in ("", "-") for v in ("", " virus") for n in "1234"
    ),
    "another coronavirus": "mers|mers-cov|middle east respiratory syndrome coronavirus|"
    "sars-cov-1|seasonal coronavirus|"
    + "|".join(f"{c} {s}" for c in ("", "coronavirus") for s in ("229e", "oc43", "nl63", "hku1")),
    "haemophilus": "haemophilus influenzae|haemophilus influenza|h influenzae|h. influenzae|h flu"
    "|h. flu",
    "streptococcus": "strep|group a strep|group a streptococcus|streptococcus pyogenes"
    "|streptococcus pneumoniae|streptocoque|pneumococcus|pneumococcal|strep throat",
    "staphylococcus": "staph|staph aureus|staphylococcus aureus|s aureus|mrsa",
    "legionella": "legionella pneumophila|legionellen|legionelle",
    "mycoplasma": "mycoplasma pneumoniae",
    "chlamydia": "chlamydia pneumoniae|chlamydia trachomatis",
    "pertussis": "bordetella|bordetella pertussis|bordetella parapertussis|whooping cough",
    "tuberculosis": "tb|mtb|mycobacterium tuberculosis",
    "H. pylori": "helicobacter|helicobacter pylori",
    "hepatitis": "hep|hepatitis e|hepatitis c|hav|hbv|hcv|hev|hbsag",
    "malaria": "plasmodium|plasmodium falciparum|paludisme",
    "HIV": "vih|hiv-1|hiv 1/2",
    "varicella": "vzv|chickenpox|varicella zoster",
    "mononucleosis": "mono|monospot|ebv",
    "dengue": "dengue ns1",
    **dict.fromkeys(["measles", "mumps", "rubella", "mpox", "zika", "chikungunya"], ""),
    **dict.fromkeys(["syphilis", "gonorrhoea", "ebola"], ""),
}
#: Things that are tested for, and are no disease that a ship could watch by that name.
NO_PATHOGENS = {
    "pregnancy": "hcg|beta-hcg|b-hcg|urine hcg|grossesse|embarazo|schwangerschaft"
    "|schwangerschaftstest",
    "urine": "urine dipstick|dipstick|urine dip|urinalysis|bandelette urinaire|urine culture",
    "blood": "occult blood|fob|fobt|troponin|d-dimer|crp|glucose|blood group|calprotectin"
    "|lactoferrin|blood culture",
    "drugs": "drug|drug screen|alcohol|breath alcohol|thc|cocaine",
    "bacteria": "bacterium|bacterial|bacterial pathogens|bacterial pathogen|bacteries|bacterias"
    "|bakterien",
    "parasites": "parasite|ova|cysts|o&p|ocp|parasiten|parasitos",
    "other pathogens": "other pathogen|others|other targets|all other targets|other viruses"
    "|all others|other organisms",
}

_DIAGNOSES = {
    "Y norovirus": "gastroenteritis|age|gi|ge|gastro|gastrointestinal|gastro-enterite|enteritis"
    "|gastroenterite|gea|gastroenterocolitis|stomach bug|stomach flu|gastric flu|food poisoning"
    "|tummy bug|tummy upset|upset tummy|stomach upset|upset stomach"
    "|winter vomiting|magen-darm-infekt|a08.1|a08.11|a08.4|a09",
    "Y covid19": "u07.1",
    "Y influenza": "ili|influenza-like illness|flu-like illness|j10|j11",
    "N": "no|not|non|negative|neg|ruled out|excluded|pas de|kein|keine|descartado",
    "_": "acute|viral|virus|infectious|infection|illness|disease|suspected|suspect|probable"
    "|possible|likely|presumed|confirmed|mild|moderate|severe|case|due to|type|a|b|gii|aigue"
    "|virale|aguda|akute|.|,|-|(|)|:|/",
}


def spellings(own: tuple[str, ...]) -> dict[str, str]:
    """For a phrasebook, under the role P. `own` are the names of the ship's profiles."""
    named = dict.fromkeys(own, "") | PATHOGENS | NO_PATHOGENS
    return {f"P {name}": f"{name}|{others}" for name, others in named.items()}


@cache
def _diagnoses(own: tuple[str, ...]) -> Phrasebook:
    return Phrasebook(_DIAGNOSES, spellings(own))


def diagnosed(text: str, own: tuple[str, ...]) -> set[str] | None:
    """The diseases that a diagnosis names, if any. None if it is unclear about a watched one."""
    phrases = _diagnoses(own).cut(text)
    named, roles = {phrase.meaning for phrase in phrases if phrase.role in "PY"}, shape(phrases)
    is_whole = UNKNOWN not in roles and NUMBER not in roles
    is_mixed = "N" in roles and roles.count("P") + roles.count("Y") > 1
    if named & {*own} and (is_mixed or not is_whole):
        return None
    # `Salmonella gastroenteritis` names its cause, and the rest is only the kind of illness.
    causes = {phrase.meaning for phrase in phrases if phrase.role == "P"}
    return set() if "N" in roles else causes or named

"""Symptoms and temperatures as a sick bay writes them, such as `D&V x3, no fever`."""

import re
from typing import NamedTuple

from pratique_gateway.vocabulary.phrases import UNKNOWN, Phrase, Phrasebook, shape

_STOOLS_FOR_DIARRHOEA = 3
#: Those whose episodes are counted.
COUNTABLE = {"diarrhoea", "loose_stool", "vomiting"}

_SYMPTOMS = {
    "unwell": "malaise|ill|sick|poorly|malestar|malestar general|unwohlsein",
    "fever": "feverish|feverishness|fevers|febrile|pyrexia|pyrexial|high temperature|high temp"
    "|raised temperature|fievre|fiebre|fieber|febre|febbre|koorts",
    "cough": "coughing|coughs|toux|tos|husten|tosse",
    "sore_throat": "pharyngitis|throat|throat pain|mal de gorge|maux de gorge|dolor de garganta"
    "|odinofagia|halsschmerzen",
    "runny_nose": "rhinorrhoea|rhinorrhea|coryza|coryzal|rhinitis|rhinorrhee|nez qui coule"
    "|rinorrea|schnupfen",
    "blocked_nose": "congestion|congested|nasal congestion|stuffy nose|nez bouche|congestion nasal",
    "breathlessness": "shortness of breath|short of breath|breathless|dyspnoea|dyspnea|sob"
    "|difficulty breathing|dyspnee|essoufflement|disnea|atemnot",
    "lost_taste_or_smell": "anosmia|ageusia|loss of smell|loss of taste|loss of taste or smell"
    "|loss of smell or taste|loss of taste and smell|loss of smell and taste|loss of taste/smell"
    "|no taste|no smell|anosmie|agueusie|geruchsverlust|geschmacksverlust",
    "headache": "headaches|h/a|cephalee|cephalees|mal de tete|maux de tete|cefalea"
    "|dolor de cabeza|kopfschmerzen|kopfweh",
    "muscle_ache": "myalgia|myalgias|aches|aching|muscle aches|muscle pain|muscle pains|body aches"
    "|body ache|aches and pains|myalgie|myalgies|courbatures|mialgia|mialgias|dolor muscular"
    "|muskelschmerzen|gliederschmerzen",
    "fatigue": "tiredness|tired|lethargy|lethargic|exhaustion|asthenie|cansancio|fatiga|mudigkeit",
    "nausea": "nauseous|nauseated|nausee|nausees|nauseas|ubelkeit|uebelkeit",
    "vomiting": "vomit|vomits|vomited|vomitting|vom|emesis|throwing up|threw up|vomissement"
    "|vomissements|vomito|vomitos|erbrechen|braken",
    "diarrhoea": "diarrhea|diarhea|diarrohea|diarhoea|diarrhoeal|diarrheal|the runs|diarrhee"
    "|diarrhees|diarrea|diarreia|durchfall|diarrhoe|diarree",
    "abdominal_pain": "abdo|abdo pain|abd pain|abdominal pains|cramp|cramps|cramping|abdo cramps"
    "|abd cramps|abdominal cramp|abdominal cramps|abdominal cramping|stomach ache|stomach cramps"
    "|stomach pain|stomach pains|tummy ache|tummy pain|belly pain|douleur abdominale|crampes"
    "|douleurs abdominales|crampes abdominales|mal au ventre|maux de ventre|dolor abdominal"
    "|colicos|calambres|bauchschmerzen|bauchkrampfe",
    "loose_stool": "loose stools|loose motion|loose motions|loose bowels|loose bowel movements"
    "|lbm|watery stool|watery stools|watery motions|liquid stool|liquid stools|selles liquides"
    "|selles molles|heces liquidas|deposiciones liquidas",
    "bloody_stool": "bloody|bloody stools|blood in stool|blood in stools|sang dans les selles"
    "|sangre en heces|blut im stuhl",
    "chills": "chill|rigors|shivering|shivers|frissons|escalofrios|schuttelfrost",
    "rash": "skin rash|eruption|erupcion|exantema|ausschlag|hautausschlag",
    "joint_pain": "arthralgia|joint pains|arthralgie|artralgia|gelenkschmerzen",
    "chest_pain": "douleur thoracique|dolor toracico|brustschmerzen",
}
_BY_INITIAL = {"n": "nausea", "v": "vomiting", "d": "diarrhoea"}
_INITIALS = re.compile(r"\b[nvd](?: ?(?:[&/+]|and) ?[nvd])+\b|\b[vd](?= ?x ?\d)", re.IGNORECASE)
_NAMES = {f"S {name}": f"{name}|{others}" for name, others in _SYMPTOMS.items()}
_COUNTS = Phrasebook(
    _NAMES,
    {
        "S loose_stool": "stools|motions|bowel movements|selles|deposiciones",
        "X": "episodes|episode|count|number|num|no of|no. of|n|nr|#|x|times|frequency|freq|bouts"
        "|per day|/day|nombre|numero|episodios|anzahl|episoden",
        "_": "of|de|d|in|the|last|past|max|maximum|total|per|24|24 h|24 hr|24 hrs|24 hours|/|(|)|."
        "|:|-",
    },
)
_BOOK = Phrasebook(
    _NAMES,
    {
        "S bloody_stool diarrhoea": "bloody diarrhoea|bloody diarrhea",
        "S diarrhoea vomiting": "brechdurchfall",
        # Complaints that have no name of their own on record.
        "O unwell": "dizzy|dizziness|vertigo|faint|lightheaded|weak|weakness|dehydrated|dehydration"
        "|sweats|sweating|pale|loss of appetite|no appetite|poor appetite|anorexia|bloating"
        "|sneezing|wheeze|wheezing|hoarse|cold|earache|ear pain|toothache|back pain|backache"
        "|conjunctivitis|constipation|seasick|seasickness|motion sickness|heartburn|indigestion"
        "|insomnia|confusion|sprain|sprained ankle|injury|burn|cut|sunburn|upset stomach|retching"
        "|other|vertiges|mareo|schwindel",
        "W": "asymptomatic|symptomless|no symptoms|no symptom|no complaints|symptom-free|well"
        "|without symptoms|asymptomatique|aucun symptome|asintomatico|asintomatica|sin sintomas"
        "|asymptomatisch|symptomfrei|symptomlos|keine symptome",
        "A": "afebrile|apyrexial|apyretique|afebril|fieberfrei",
        "N": "no|not|nil|none|non|pas|aucun|aucune|kein|keine|nein|ninguno",
        "N list": "denies|denied|without|negative for|neither|sans|sin|niega|ohne",
        "Z": "absent",
        "T": "temp|temperature|t|tmax|temperatura|temperatur",
        "U": "°|°c|°f|ºc|ºf|c|f|deg|degrees|celsius|fahrenheit",
        "X": "x|\xd7|times|episode|episodes|fois|veces|mal",
        "9 1": "once|one",
        "9 2": "twice|two",
        "9 3": "three|thrice",
        "9 4": "four",
        "9 5": "five",
        "L": "day|days|d|h|hr|hrs|hour|hours|week|weeks|/7|/24|/52|jour|jours|dia|dias|tage|tagen",
        "&": "and|&|+|/|et|y|und",
        "/": "or|nor|ou|ni|o|oder|noch",
        ",": ",",
        ";": ";|.|\n|but|with|then|plus|mais|avec|pero|con|aber|mit",
        "_": "mild|moderate|severe|slight|bad|some|dry|productive|watery|profuse|projectile"
        "|persistent|acute|high|low-grade|feels|feeling|has|had|reports|c/o|complains of|of|for"
        "|since|in|a|also|only|today|yesterday|overnight|last night|this morning|per day|a day|/day"
        "|daily|present|yes|de|depuis|desde|seit|leger|legere|leve|leichte|starke|:|=|(|)",
    },
)
_TEMPERATURES = (30, 45), (86, 113)  # in °C and °F


class Complaints(NamedTuple):
    #: Those that are present.
    names: frozenset[str] = frozenset()
    #: In °C or °F.
    temperature: float | None = None
    #: True if it says in so many words that there are none.
    is_well: bool = False


def _cut(text: str) -> list[Phrase]:
    def spelt(initials: re.Match[str]) -> str:
        letters = re.findall("[nvd]", initials[0].lower().replace("and", ""))
        return " & ".join(_BY_INITIAL[letter] for letter in letters) + " "

    phrases = _BOOK.cut(_INITIALS.sub(spelt, text.strip()).replace("|", ";"))
    return [phrase for phrase in phrases if phrase.role != "_"]


def symptom_named(text: str) -> str | None:
    """For a text, such as a heading, that is the name of one symptom and no more."""
    phrases = _BOOK.cut(text.rstrip("?:. "))
    return phrases[0].meaning.split()[0] if shape(phrases) == "S" else None


def symptom_counted(heading: str) -> str | None:
    """For a heading such as `Number of loose stools in 24 h`, the symptom that it counts."""
    phrases = [phrase for phrase in _COUNTS.cut(heading) if phrase.role != "_"]
    names = {phrase.meaning for phrase in phrases if phrase.role == "S"}
    is_count = set(shape(phrases)) == {"S", "X"} and len(names) == 1
    return names.pop() if is_count and names <= COUNTABLE else None


def symptoms_mentioned(text: str) -> set[str]:
    """Whatever the rest of the text says of them."""
    return {name for phrase in _cut(text) if phrase.role == "S" for name in phrase.meaning.split()}


def unknown_words(text: str) -> list[str]:
    return [phrase.text for phrase in _cut(text) if phrase.role == UNKNOWN]


def by_count(name: str, times: float) -> str | None:
    """What so many episodes in a day amount to."""
    if times and name in ("diarrhoea", "loose_stool"):
        return "diarrhoea" if times >= _STOOLS_FOR_DIARRHOEA else "loose_stool"
    return name if times else None


# Over the roles of the phrases. The first that fits is taken.
_PARTS = re.compile(
    r"""(?P<filler>[,;&A]|X?9L|NT(?!9))
      | (?P<well>W|^N$)
      | (?P<denied>N[SO](?:(?:[&,][SO])*,?/[SO]|&[SO])*|[SO][NZ](?![SOT]))
      | (?P<counted>(?:9X|X9|9(?=S))[SO]|[SO](?:X9|9X|9(?![U]))(?!L))
      | (?P<present>[SO])
      | (?P<temperature>T?9U*)""",
    re.VERBOSE,
)


def read_symptoms(text: str) -> Complaints | None:
    """None unless every word is understood."""
    phrases = _cut(text)
    roles, place = shape(phrases), 0
    names: set[str] = set()
    temperatures, is_well = [], False
    while place < len(roles):
        if not (found := _PARTS.match(roles, place)):
            return None
        part, place = phrases[found.start() : found.end()], found.end()
        said = [name for p in part if p.role in "SO" for name in p.meaning.split()]
        number = next((float(p.meaning.replace(",", ".")) for p in part if p.role == "9"), 0.0)
        is_temperature = any(low <= number <= high for low, high in _TEMPERATURES)
        match found.lastgroup:
            case "well":
                is_well = True
            case "denied" if part[0].meaning == "list" and re.match(",?S", roles[place:]):
                return None  # `denies fever, cough` may deny one or both
            case "counted" | "temperature" if is_temperature and "X" not in found[0]:
                names.update(said)
                temperatures.append(number)
            case "counted" if number.is_integer() and ("X" in found[0] or COUNTABLE & {*said}):
                names.update(filter(None, (by_count(name, number) for name in said)))
            case "present":
                names.update(said)
            case "counted" | "temperature":
                return None
    if not re.search("[SOWANT9]", roles) or (is_well and names) or len(set(temperatures)) > 1:
        return None
    if re.fullmatch("[,;&]*X?9L[,;&]*", roles):
        return None
    return Complaints(frozenset(names), max(temperatures, default=None), is_well)

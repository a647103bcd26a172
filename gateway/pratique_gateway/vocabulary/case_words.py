"""The words in which a line list says who is a case, and what became of them."""

from pratique_gateway.vocabulary.phrases import Choices

# Go.Data exports its own keys unless it is told to translate them.
_GO_DATA = "lng reference data category"

#: From the weakest. `unstated` says nothing either way.
classification = Choices(
    {
        "unstated": "not classified|unclassified|not yet classified|unknown|pending|undetermined"
        "|non classe|sin clasificar|no clasificado|nicht klassifiziert|noch nicht klassifiziert",
        "none": "not a case|non-case|no case|not case|discarded|ruled out|excluded|negative|well"
        "|control|contact|not reportable|non-reportable|does not meet case definition|not ill"
        "|non-cas|pas un cas|exclu|ecarte|infirme|descartado|no caso|no es caso|kein fall"
        "|ausgeschlossen",
        "suspected": "suspect|possible|s|pui|under investigation|person under investigation"
        "|suspecte|sospechoso|sospecha|posible|suspeito|verdacht|verdachtsfall|moglicher",
        "probable": "likely|clinical|clinically confirmed|clinically diagnosed|epi-linked|epi-link"
        "|epidemiologically linked|presumptive|p|provavel|wahrscheinlich|wahrscheinlicher",
        "confirmed": "lab-confirmed|laboratory-confirmed|pcr-confirmed|positive|c|conf|confirme"
        "|confirmado|confirmada|confermato|bestatigt|bestatigter|bestaetigt|laborbestatigt"
        "|confirmed unknown symptoms|confirmed case with unknown symptoms|confirmed symptomatic",
        "confirmed, with no symptoms": "confirmed no symptoms|confirmed case without symptoms"
        "|confirmed asymptomatic|asymptomatic confirmed|confirmed (asymptomatic)",
    },
    padding=f"case|cas|caso|fall|{_GO_DATA} case classification",
)
illness = Choices(
    {
        "ill": "sick|case|unwell|symptomatic|reportable|malade|cas|enfermo|enferma|caso|krank"
        "|erkrankt|fall",
        "well": "not ill|not sick|healthy|control|non-case|not a case|asymptomatic|not reportable"
        "|non-reportable|non malade|sain|temoin|sano|sana|gesund|nicht erkrankt",
    }
)
record_type = Choices(
    {
        "case": "cases|patient|index case|primary case|secondary case|index|cas|caso|fall",
        "contact": "contacts|close contact|contact of contact|cabin mate|cas contact|contacto"
        "|kontakt|kontaktperson",
        "visit": "non-case|not a case|consultation",
        "place": "setting|event|place|location|venue|exposure|event participant",
    },
    padding=f"{_GO_DATA} person type",
)
origin = Choices({"imported": "import|ashore|travel", "local": "aboard|on board"})
outcome = Choices(
    {
        "recovered": "recover|recovery|resolved|well|cured|discharged|released|fit|fit for duty"
        "|returned to duty|returned to work|cleared|gueri|guerie|guerison|retabli|recuperado"
        "|recuperada|curado|alta|genesen",
        "hospitalised": "hospitalized|hospital|admitted|in hospital|admitted to hospital|icu"
        "|hospitalisation|hospitalization|inpatient|hospitalise|hospitalisee|hospitalizado"
        "|hospitalizada|ingresado|hospitalisiert|stationar|to hospital|sent to hospital",
        "evacuated": "medevac|medevaced|evacuation|medical evacuation|disembarked|landed"
        "|medically disembarked|transferred|evacue|evacuee|evacuado|evacuada|evakuiert",
        "died": "death|dead|deceased|fatal|expired|passed away|decede|decedee|deces|mort|fallecido"
        "|fallecida|defuncion|muerto|obito|verstorben|gestorben|tot|rip",
        "ill": "alive|survived|sick|still ill|ongoing|active|recovering|improving|stable|isolated"
        "|in isolation|isolation|pending|open|none|symptomatic|under treatment|not recovered"
        "|no outcome|no outcome yet|lost to follow-up|siq|sick in quarters|light duty"
        "|light duties|off duty|confined to cabin|returned to cabin|cabin isolation"
        "|unknown|vivant|malade|vivo|enfermo|lebt|erkrankt",
    },
    padding=f"{_GO_DATA} outcome",
)
degree = Choices({"present": "mild|moderate|severe|slight", "absent": ""})
symptoms = Choices(
    {
        "some": "symptomatic|symptomatique|sintomatico|sintomatica|symptomatisch",
        "none": "asymptomatic|symptomless|no symptoms|asymptomatique|asintomatico|asintomatica"
        "|asymptomatisch",
    }
)
#: Under a heading that names an event, such as `Admitted`.
happening = Choices({"yes": "done", "no": "not yet|pending|not applicable"})

"""Words that are part of some names, and more often mean something else."""

#: Titles and particles, which alone tell nothing of whose name it is.
PARTICLES = frozenset(
    """mr mrs ms miss mx dr prof sir capt captain jr sr ii iii al an and bin binti da das de del
    della den der di do dos du el he ibn la las le los no of on san so st ten ter the to van
    von""".split()  # noqa: SIM905
)

#: Without a capital, these are taken in their everyday sense.
EVERYDAY = frozenset(
    """april august baker ball banks bar barber bath bay beach bell berry best bill bird black
    block blood bridge brown burns bush butcher butler can case chance chief child church close
    cook cross dawn day dean early english fair field fish fisher french friend frost garden german
    glass gold good grace grant gray green grey guest hall ham hand hardy head hill home hope house
    hunt ill july june key king lake lamb lane large law lee little lock long love low major man
    march mark marsh master mate may min moon more new noon north nurse page pain park patient pool
    port porter post power price rash read real rice rich ring rose salmon sun sharp ship shore
    short small snow south spring steward still stone strong summer swift test unknown wall ward
    waters watch way weeks well wells west white will winter wood young""".split()  # noqa: SIM905
)

"""The words on a `model` command line, as networks and evidence."""

from collections.abc import Iterable
from pathlib import Path
from typing import TypeVar

from pratique_gateway.bayes.network import Network, Variable, suggest
from pratique_gateway.bayes.readers import PARSERS, is_network_file, read_network
from pratique_gateway.disease.profile import Profile, built_in_names, load_profile
from pratique_gateway.errors import InputError
from pratique_tools.roosevelt import model as roosevelt

STUDY = "roosevelt"
Value = TypeVar("Value")


def load_model(model: str) -> Network | Profile:
    if model == STUDY:
        return roosevelt.build_network()
    if model in built_in_names() or model.lower().endswith(".toml"):
        return load_profile(model)
    if is_network_file(Path(model)):
        return read_network(model)
    raise InputError(
        f"{model!r} is not a model; {suggest(model, [STUDY, *built_in_names()])}, "
        f"or a file that ends in one of .toml, {', '.join(PARSERS)}"
    )


def as_network(model: Network | Profile) -> Network:
    if isinstance(model, Network):
        return model
    # Imported late: it brings scipy, which takes longer than most queries.
    from pratique_gateway.disease.badge_network import build_network

    return build_network(model)


def read_nodes(network: Network, words: Iterable[str] | None) -> list[str]:
    return list(dict.fromkeys(network.variable(word.strip()).name for word in words or ()))


def read_states(network: Network, option: str, words: Iterable[str] | None) -> dict[str, str]:
    states: dict[str, str] = {}
    for word in words or ():
        variable, state = _split(network, word, f"{option} takes NODE=STATE")
        variable.index(state)
        _set_once(states, variable.name, state, option)
    return states


def read_likelihoods(network: Network, words: Iterable[str] | None) -> dict[str, list[float]]:
    likelihoods: dict[str, list[float]] = {}
    usage = "--likelihood takes NODE=WEIGHT,WEIGHT,..."
    for word in words or ():
        variable, text = _split(network, word, usage)
        try:
            weights = [float(weight) for weight in text.split(",")]
        except ValueError:
            raise InputError(f"{usage}, not {word!r}") from None
        _set_once(likelihoods, variable.name, weights, "--likelihood")
    return likelihoods


def _split(network: Network, word: str, usage: str) -> tuple[Variable, str]:
    """Either side may hold an equals sign, so cut at the first that follows a node's name."""
    cuts = [place for place, character in enumerate(word) if character == "="]
    if not cuts:
        raise InputError(f"{usage}, not {word!r}")
    cut = next((place for place in cuts if word[:place].strip() in network.variables), cuts[0])
    return network.variable(word[:cut].strip()), word[cut + 1 :].strip()


def _set_once(values: dict[str, Value], name: str, value: Value, option: str) -> None:
    if values.setdefault(name, value) != value:
        raise InputError(f"{option} gives {name} as both {values[name]} and {value}")

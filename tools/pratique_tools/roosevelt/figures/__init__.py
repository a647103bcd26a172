"""The figures that the Roosevelt study prints, each beside the value that its counts give."""

from pratique_tools.roosevelt.figures.arithmetic import arithmetic_figures
from pratique_tools.roosevelt.figures.figure import Figure
from pratique_tools.roosevelt.figures.queries import network_figures


def reproduce() -> list[Figure]:
    return [*arithmetic_figures(), *network_figures()]

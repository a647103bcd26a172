"""The network of Lai, Yanushkevich and Shmerko for the outbreak on the USS Theodore Roosevelt.

It is for study only: it describes a survey in which most people were infected.
"""

from pratique_tools.roosevelt.model.network import build_ensemble, build_network

__all__ = ["build_ensemble", "build_network"]

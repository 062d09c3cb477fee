"""Entities, and the graph of how closely they are related (Guo et al. 2014)."""

from labelmend.graph.building import DEFAULT_THRESHOLD, build_graph
from labelmend.graph.graph import DEFAULT_ALPHA, DEFAULT_DEPTH, Graph

__all__ = ["DEFAULT_ALPHA", "DEFAULT_DEPTH", "DEFAULT_THRESHOLD", "Graph", "build_graph"]

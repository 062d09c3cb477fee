"""Write a graph as GraphML, which Gephi, Cytoscape, NetworkX and igraph read."""

from collections.abc import Iterator
from html import escape

from labelmend.graph.graph import Graph

_HEAD = """\
<?xml version="1.0" encoding="UTF-8"?>
<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
<key id="label" for="node" attr.name="label" attr.type="string"/>
<key id="type" for="node" attr.name="type" attr.type="string"/>
<key id="count" for="node" attr.name="count" attr.type="long"/>
<key id="rate" for="edge" attr.name="rate" attr.type="double"/>
<graph edgedefault="undirected">
"""


def graphml(graph: Graph) -> Iterator[str]:
    """The file's text, a piece at a time. A node's id is the entity's name."""
    yield _HEAD
    for name, kind, count in graph.entities.iter_rows():
        yield (
            f'<node id="{escape(name)}"><data key="label">{escape(name)}</data>'
            f'<data key="type">{escape(kind)}</data><data key="count">{count}</data></node>\n'
        )
    for source, target, rate in graph.edges.iter_rows():
        yield f'<edge source="{escape(source)}" target="{escape(target)}"><data key="rate">{rate}</data></edge>\n'
    yield "</graph>\n</graphml>\n"

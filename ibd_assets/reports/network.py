"""A study's network as a picture, and as GraphML."""

from pathlib import Path

import numpy as np
import rustworkx as rx
from rustworkx.rustworkx import GraphMLDomain, GraphMLType
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from ibd_assets.reports.blocks import Figure
from ibd_assets.reports.evidence import Evidence, Row, among
from ibd_assets.reports.figures import BLUE, VERMILION, Series, legend

_MOST_DRAWN = 40
_COLUMNS = 7
_ROW_HEIGHT = 50
_TYPES = {
    bool: GraphMLType.Boolean,
    int: GraphMLType.Int,
    float: GraphMLType.Double,
    str: GraphMLType.String,
}
_DIRECTIONS = {
    True: Series("Higher with the event", VERMILION, shape="triangle-up"),
    False: Series("Lower with the event", BLUE, shape="triangle-down"),
}


def write_graphml(evidence: Evidence, path: Path) -> None:
    """Cytoscape labels a node by its `name`."""
    nodes = evidence.rows("network_nodes", "gene AS id, gene AS name, *", "ORDER BY gene")
    edges = evidence.rows("network_edges", then="ORDER BY gene_a, gene_b")
    # Left to itself, rustworkx gives a node's key and an edge's the same id.
    graph = _graph(nodes, edges)
    keys = [
        rx.GraphMLKey(name, domain, name, _TYPES[kind], None)  # type: ignore[call-arg]
        for domain, rows in (
            (GraphMLDomain.Node, graph.nodes()),
            (GraphMLDomain.Edge, graph.edges()),
        )
        for name, kind in {name: type(row[name]) for row in rows for name in row}.items()
        if name != "id"
    ]
    rx.write_graphml(graph, str(path), keys)


def picture(evidence: Evidence, nodes: list[Row]) -> Figure:
    """Of the first `nodes`. Each has a place of its own on a grid, so no name covers another."""
    drawn = nodes[:_MOST_DRAWN]
    names = [node["gene"] for node in drawn]
    between = f"AND {among('gene_a', names)} AND {among('gene_b', names)} ORDER BY ALL"
    edges = evidence.rows("network_edges", then=between)
    n_rows = 1 + 2 * len(drawn) // _COLUMNS
    row, column = np.divmod(np.arange(n_rows * _COLUMNS), _COLUMNS)
    grid = np.column_stack([(column + 0.5 + row % 2 / 2) / (_COLUMNS + 0.5), (row + 0.6) / n_rows])
    # Off their lines, or an edge would seem to end at every gene that it passes.
    grid[:, 1] += np.random.default_rng(0).uniform(-0.2, 0.2, len(grid)) / n_rows
    layout = rx.spring_layout(_graph(drawn, edges), seed=0, num_iter=300)
    # As ranks, since a loose gene would otherwise press all the others into a corner.
    ranks = np.array([layout[at] for at in range(len(drawn))]).argsort(axis=0).argsort(axis=0)
    cells = linear_sum_assignment(cdist((ranks + 0.5) / len(drawn), grid, "sqeuclidean"))[1]
    place = {
        node["gene"]: grid[at].round(3).tolist() for node, at in zip(drawn, cells, strict=True)
    }

    numbers, parameters = legend(_DIRECTIONS.values())
    most = max(node["degree"] for node in drawn)
    rows: list[Row] = [
        dict(zip(("x", "y", "x2", "y2"), place[e["gene_a"]] + place[e["gene_b"]], strict=True))
        | {"known": e["experimental_score"] is not None}
        for e in edges
    ]
    rows += [
        dict(zip("xy", place[node["gene"]], strict=True))
        | {
            "name": node["gene"],
            "series": numbers[_DIRECTIONS[node["log2fc"] > 0]],
            "size": round(70 + 400 * node["degree"] / most),
            "hub": node["hub"],
            "shown": f"{node['gene']}, degree {node['degree']:,}",
        }
        for node in drawn
    ]
    caption = (
        "A larger mark has more edges, and a bold name is a hub's. A dark line is an interaction "
        "known from experiments; a light one is co-expression alone."
    )
    if len(nodes) > len(drawn):
        caption += f" These are the first {len(drawn)} of the {len(nodes):,} genes in the table."
    parameters |= {"faint": min(0.7, max(0.2, 60 / (len(edges) + 1)))}
    return Figure("The network", caption, "network", rows, parameters, n_rows * _ROW_HEIGHT)


def _graph(nodes: list[Row], edges: list[Row]) -> rx.PyGraph[Row, Row]:
    def attributes(row: Row) -> Row:
        own = row.keys() - {"study", "gene", "gene_a", "gene_b"}
        return {name: value for name, value in row.items() if name in own and value is not None}

    graph: rx.PyGraph[Row, Row] = rx.PyGraph()
    number = {node["gene"]: graph.add_node(attributes(node)) for node in nodes}
    graph.add_edges_from([(number[e["gene_a"]], number[e["gene_b"]], attributes(e)) for e in edges])
    return graph

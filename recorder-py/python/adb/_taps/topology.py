"""A graph's nodes and edges, read from its builder.

`get_graph()` is no use here: it runs the program's reducers, is slow, and invents edges.
"""

from typing import Any


def describe(graph: Any) -> dict[str, object]:
    """The fields of a `topology` event."""
    nodes = graph.nodes
    fields: dict[str, object] = {"nodes": list(nodes)}
    if subgraphs := [name for name, node in nodes.items() if len(node.subgraphs)]:
        fields["subgraphs"] = subgraphs
    keys = graph.stream_channels_asis
    fields["channels"] = {key: type(graph.channels[key]).__name__ for key in ([keys] if type(keys) is str else keys)}
    builder = vars(graph).get("builder")
    if builder is None:
        return fields | {"edges": []}

    # Whatever was added to the builder after `compile` is not in the graph.
    known = {*nodes, "__end__"}
    fields["edges"] = sorted(edge for edge in builder.edges if known.issuperset(edge))
    optional = {
        "joins": sorted(join for join in builder.waiting_edges if known.issuperset((*join[0], join[1]))),
        "branches": [
            (source, router, branch.ends)
            for source, branches in builder.branches.items()
            if source in known
            for router, branch in branches.items()
        ],
        "destinations": {name: list(node.ends) for name, node in builder.nodes.items() if node.ends and name in known},
        "error_handlers": vars(graph).get("node_error_handler_map"),
    }
    return fields | {name: value for name, value in optional.items() if value}

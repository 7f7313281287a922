"""A graph's nodes and edges, read from its builder.

`get_graph()` is no use here: it runs the program's reducers, is slow, and invents edges.
"""

from typing import Any

from adb._taps import payloads, quiet
from adb._taps.quiet import entries, text


def describe(graph: object, loop: Any) -> dict[str, object]:
    """The fields of a `topology` event."""
    nodes, channels = entries(loop.nodes), entries(loop.specs)
    fields: dict[str, object] = {"nodes": list(nodes)}
    if subgraphs := [name for name, node in nodes.items() if quiet.items(node.subgraphs)]:
        fields["subgraphs"] = subgraphs
    fields["channels"] = {key: quiet.name_of(type(channels[key])) for key in payloads.key_list(loop.stream_keys)}
    if (builder := quiet.attribute(graph, "builder")) is None:
        return fields | {"edges": []}

    edges = [(text(source), text(target)) for source, target in quiet.field(builder, "edges")]
    joins = [(tuple(map(text, sources)), text(target)) for sources, target in quiet.field(builder, "waiting_edges")]
    ends = {name: node.ends for name, node in entries(quiet.field(builder, "nodes")).items()}
    destinations = {name: list(entries(targets)) or payloads.key_list(targets) for name, targets in ends.items()}

    # Whatever was added to the builder after `compile` is not in the graph.
    known = {*nodes, "__end__"}
    fields["edges"] = sorted(edge for edge in edges if known.issuperset(edge))
    optional = {
        "joins": sorted(join for join in joins if known.issuperset((*join[0], join[1]))),
        "branches": [
            (source, router, branch.ends)
            for source, branches in entries(quiet.field(builder, "branches")).items()
            if source in known
            for router, branch in entries(branches).items()
        ],
        "destinations": {name: targets for name, targets in destinations.items() if targets and name in known},
        "error_handlers": entries(quiet.attribute(graph, "node_error_handler_map")),
    }
    return fields | {name: value for name, value in optional.items() if value}

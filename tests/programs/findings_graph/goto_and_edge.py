from kit import finish, graph, idle
from langgraph.graph import END
from langgraph.types import Command, Send


def run(goto, edge=None):
    def choose(state):
        return Command(goto=goto)

    builder = graph([choose]).add_node(idle).add_node(finish)
    (builder.add_edge("choose", edge) if edge else builder).compile().invoke({})


def elsewhere():
    """goto-and-edge: `choose` chose `idle` with `Command(goto=…)` in step 1, …edge to `finish` fired too"""

    def choose(state):
        return Command(goto="idle")  # look

    graph([choose, finish]).add_node(idle).compile().invoke({})


def to_the_end():
    """goto-and-edge: chose `__end__`…edge to `finish`"""
    run(END, "finish")


def with_sends():
    """goto-and-edge: chose `idle`…edge to `finish`"""
    run([Send("idle", 1), Send("idle", 2)], "finish")


async def from_a_subgraph():
    """goto-and-edge: `child` chose `idle`…edge to `finish`"""

    async def leave(state):
        return Command(graph=Command.PARENT, goto="idle")  # look

    await graph([graph([leave]).compile(name="child"), finish]).add_node(idle).compile().ainvoke({})


def no_edge():
    """Healthy."""
    run("idle")


def edge_to_the_end():
    """Healthy: that edge starts nothing."""
    run("idle", END)


def the_same_way():
    """Healthy: the command asks for all that runs."""
    run(["idle", "finish"], "finish")


def update_alone():
    """Healthy."""
    run((), "finish")

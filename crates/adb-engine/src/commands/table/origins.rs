//! Where values came from.

use super::ROW;
use crate::commands::*;

pub const ROWS: &[Command] = &[
    Command {
        name: "last",
        arguments: "[EXPR]",
        summary: "Go back to the line that last changed a value.",
        details: "It stops just before that line, and shows the value before and after. A change in place counts, at \
                  any depth and through any alias, and so does a first binding; a parameter's is the call. For a key \
                  of the state that a step committed, the line is where the node returned the write. Enter, or `last` \
                  again, goes to the change before, and the names keep the meaning that they had at first. A name that \
                  is not in scope means what it does for `history`.",
        completion: Completion::Expression,
        repeat: Repeat::Whole,
        run: history::last,
        ..ROW
    },
    Command {
        name: "history",
        arguments: "EXPR [from N]",
        summary: "List every change of a value, with its line and what it was before and after.",
        details: "For a key of the state it shows each writer's raw return and the value after the reducer, through \
                  all the runs of the thread, and also the writes that changed nothing. A name that is not in scope is \
                  a key of the state, or else a global, or else a variable of the one function that has it, in each of \
                  its calls. Of over 100 changes, the first and the last 50 are shown; `from N` shows 100 from the Nth.",
        completion: Completion::Expression,
        run: history::history,
        ..ROW
    },
    Command {
        name: "why",
        arguments: "EXPR | node [NAME]",
        summary: "Follow a value back to where it entered, or say what scheduled a task.",
        details: "`why EXPR` lists the links newest first, through assignments, calls, containers, state writes and \
                  reducers, subgraphs, the store, tools and models. Each has a position for `goto`, and is exact or else \
                  inferred from what a line read. A bare name that is no variable is a key of the state. `why node` \
                  names the edge, router, `goto`, `Send` or resume that scheduled the current task. With a name it does \
                  that for the node's latest tasks, or says where the run went instead if the node never ran. For a \
                  variable called `node`, write `why (node)`.",
        completion: Completion::Expression,
        run: scheduling::why,
        ..ROW
    },
];

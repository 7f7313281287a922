//! Moving along the timeline.

use super::ROW;
use crate::commands::*;
use crate::goals::Stride;
use crate::timeline::Direction::{Backward, Forward};

const MOVEMENT: Command = Command { arguments: "[COUNT]", repeat: Repeat::Whole, ..ROW };

pub const ROWS: &[Command] = &[
    Command {
        name: "step",
        aliases: &["s"],
        summary: "Go to the next line, entering calls.",
        details: "It stays in its task or thread and in what that starts, so parallel tasks do not \
                  interleave. After a task's last line it goes to the next thing to begin: a \
                  router, a reducer, a node, or the loop that consumes the stream. In a trace \
                  without lines, it goes from event to event.",
        run: |session, count| movement::stride(session, Stride::Step, count, Forward),
        ..MOVEMENT
    },
    Command {
        name: "reverse-step",
        aliases: &["rs"],
        summary: "Go to the previous line, entering calls.",
        run: |session, count| movement::stride(session, Stride::Step, count, Backward),
        ..MOVEMENT
    },
    Command {
        name: "next",
        aliases: &["n"],
        summary: "Go to the selected frame's next line.",
        details: "It passes over calls, `await` and `yield`, and over any breakpoints in them. At \
                  the frame's end it goes on in the caller; at the end of a node, a router or a \
                  reducer it goes on as `step` does.",
        run: |session, count| movement::stride(session, Stride::Next, count, Forward),
        ..MOVEMENT
    },
    Command {
        name: "reverse-next",
        aliases: &["rn"],
        summary: "Go to the selected frame's previous line.",
        run: |session, count| movement::stride(session, Stride::Next, count, Backward),
        ..MOVEMENT
    },
    Command {
        name: "finish",
        aliases: &["fin", "return", "r"],
        arguments: "",
        summary: "Leave the selected frame, and show what it returned or raised.",
        details: "From a node it goes to the code that invoked the graph, and from a generator to what took its \
                  next value. Breakpoints do not stop it. At the start of a task or a call, it leaves that.",
        run: |session, _| movement::finish(session, Forward),
        ..MOVEMENT
    },
    Command {
        name: "reverse-finish",
        aliases: &["rf"],
        arguments: "",
        summary: "Go back to the line that called the selected frame.",
        details: "From a node, that is the line that invoked the graph; from a generator, the one that \
                  last resumed it.",
        run: |session, _| movement::finish(session, Backward),
        ..MOVEMENT
    },
    Command {
        name: "continue",
        aliases: &["c", "cont"],
        summary: "Go to the next breakpoint hit in any task, or to the end.",
        run: |session, count| movement::resume(session, count, Forward),
        ..MOVEMENT
    },
    Command {
        name: "reverse-continue",
        aliases: &["rc"],
        summary: "Go to the previous breakpoint hit, or to the start.",
        run: |session, count| movement::resume(session, count, Backward),
        ..MOVEMENT
    },
    Command {
        name: "until",
        aliases: &["unt", "advance"],
        arguments: "NODE | [FILE:]LINE",
        summary: "Go to the next start of a node or run of a line, or to the end.",
        details: "Breakpoints do not stop it, and those with a message log it. It also takes any other place or \
                  condition that `break` does, as in `until tool search if $args['page'] > 3`.",
        completion: Completion::Goal,
        run: |session, place| movement::until(session, place, Forward),
        ..MOVEMENT
    },
    Command {
        name: "reverse-until",
        aliases: &["ru"],
        arguments: "NODE | [FILE:]LINE",
        summary: "Go to the previous start of a node or run of a line, or to the start.",
        completion: Completion::Goal,
        run: |session, place| movement::until(session, place, Backward),
        ..MOVEMENT
    },
    Command {
        name: "next-node",
        aliases: &["nn"],
        summary: "Go to the next start of a task, in any graph or subgraph.",
        run: |session, count| movement::stride(session, Stride::Node, count, Forward),
        ..MOVEMENT
    },
    Command {
        name: "reverse-next-node",
        aliases: &["rnn"],
        summary: "Go to the previous start of a task.",
        run: |session, count| movement::stride(session, Stride::Node, count, Backward),
        ..MOVEMENT
    },
    Command {
        name: "start",
        arguments: "",
        summary: "Go to position 0, before anything ran.",
        run: |session, _| movement::to_the_edge(session, Backward),
        ..MOVEMENT
    },
    Command {
        name: "end",
        arguments: "",
        summary: "Go to the last position, after everything.",
        details: "With a running program, that is the present.",
        run: |session, _| movement::to_the_edge(session, Forward),
        ..MOVEMENT
    },
    Command {
        name: "goto",
        aliases: &["g"],
        arguments: "POSITION",
        summary: "Go to a position, such as one that is shown as `@120`.",
        details: "Every integer from the start to the end is a position: a line about to run, a \
                  call, a return, a raise or an event.",
        run: movement::goto,
        ..MOVEMENT
    },
];

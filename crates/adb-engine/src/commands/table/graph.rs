//! Runs, tasks, calls and state.

use super::ROW;
use crate::commands::*;
use adb_trace::SpanKind;

pub const ROWS: &[Command] = &[
    Command {
        name: "state",
        arguments: "[diff]",
        summary: "Show the graph's state, and what its latest step changed.",
        details: "A key is marked `+` if it is new, `~` if it changed and `-` if it is gone. \
                  Changes that were made in place since the checkpoint are included and named. \
                  `state diff` leaves out the keys that did not change.",
        completion: Completion::Words(&["diff"]),
        run: state::state,
        ..ROW
    },
    Command {
        name: "messages",
        aliases: &["m"],
        arguments: "[EXPR]",
        summary: "Show a conversation.",
        details: "By default that is the prompt of the current model call, with its reply once it \
                  has come, or else the messages in the state. It reads message objects, dicts \
                  with `type` or `role`, and `(role, text)` pairs.",
        completion: Completion::Expression,
        run: messages::messages,
        ..ROW
    },
    Command {
        name: "runs",
        arguments: "[THREAD | GRAPH | OUTCOME]",
        summary: "List the graph runs of the whole trace, with their thread ids.",
        details: "A subgraph is part of the run that invoked it, and a resume is a run of its own. An \
                  argument keeps the runs with that thread id, graph name or outcome, as in `runs failed`.",
        completion: Completion::Words(&runs::OUTCOMES),
        run: runs::runs,
        ..ROW
    },
    Command {
        name: "run",
        arguments: "[N]",
        summary: "Go to a run, and show its input, output and error.",
        details: "Without a number it shows the current run and does not move.",
        run: runs::run,
        ..ROW
    },
    Command {
        name: "tasks",
        arguments: "[NAME]",
        summary: "List the tasks of the whole trace, or one node's.",
        completion: Completion::Names(SpanKind::Task),
        run: tasks::tasks,
        ..ROW
    },
    Command {
        name: "task",
        arguments: "[N]",
        summary: "Go to a task, and show its input, output, writes and errors.",
        details: "Without a number it shows the current task and does not move.",
        run: tasks::task,
        ..ROW
    },
    Command {
        name: "tools",
        arguments: "[NAME]",
        summary: "List the tool calls of the whole trace, or one tool's.",
        completion: Completion::Names(SpanKind::Tool),
        run: tasks::tools,
        ..ROW
    },
    Command {
        name: "store",
        summary: "Show what the store holds here.",
        details: "An `InMemoryStore` holds the program's own objects, so changes made to them in place show too.",
        run: state::store,
        ..ROW
    },
    Command {
        name: "event",
        summary: "Show the fields of the event at this position.",
        details: "For one whole field, use `$event`, as in `print $event['input']`.",
        run: output::event,
        ..ROW
    },
];

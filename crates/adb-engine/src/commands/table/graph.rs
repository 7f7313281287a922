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
        name: "prompt",
        arguments: "[N] [diff]",
        summary: "Show exactly what a model received and returned, and what changed since its previous call.",
        details: "That is the call at this position, or else the current task's, the latest before, or the first. \
                  `prompt N` goes to the Nth call, and `prompt diff` shows only the changes. The previous call is \
                  the same model's in the same node, also in an earlier run of the same thread, and never a \
                  parallel task's or another subagent's. A message is marked `+` if it is new, `~` if it changed \
                  and `-` if it was dropped.",
        completion: Completion::Words(&["diff"]),
        run: prompt::prompt,
        ..ROW
    },
    Command {
        name: "prompts",
        arguments: "[NODE]",
        summary: "List the model calls of the whole trace, or one node's.",
        details: "Each has the number of its messages, and of those that were added, replaced and dropped since \
                  its previous call.",
        completion: Completion::Names(SpanKind::Task),
        run: prompt::prompts,
        ..ROW
    },
    Command {
        name: "graph",
        arguments: "[NAME]",
        summary: "Draw the graph with the path that its run took.",
        details: "That is the run at this position, or else the latest before or the first, together with the runs \
                  that it resumes or that resume it. NAME is a graph, a node that ran one, or else any of its nodes.",
        completion: Completion::Names(SpanKind::Run),
        run: drawing::graph,
        ..ROW
    },
    Command {
        name: "node",
        arguments: "[NAME]",
        summary: "Show a node's status, input, raw return, writes, tokens and errors.",
        details: "That is its task at this position, or else its latest before or its first. It does not move. \
                  A task that was traced in LangSmith has its run's id there. It has a link too if the program \
                  looked the project up, as `get_run_url` and `evaluate` do, since a link needs the project's id.",
        completion: Completion::Names(SpanKind::Task),
        run: node::node,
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
    Command {
        name: "find",
        arguments: "TEXT",
        summary: "Go to where a text or a number first appears in a value, a prompt or the output.",
        details: "It also lists the later appearances, and Enter goes on to the next. Case matters only if TEXT has \
                  a capital letter. A number finds equal numbers, and the texts that have it as a word, or \
                  failing those as a part of one. In quotes, TEXT is a Python string, and finds any part of a text. \
                  The pieces of a streamed reply or of the output are searched as one text.",
        run: find::first,
        ..ROW
    },
    Command {
        name: "find-next",
        arguments: "[TEXT]",
        summary: "Go to the next appearance of a text.",
        details: "Right after a search, TEXT can be left out.",
        run: find::next,
        ..ROW
    },
    Command {
        name: "reverse-find",
        arguments: "[TEXT]",
        summary: "Go to the previous appearance of a text.",
        run: find::previous,
        ..ROW
    },
];

//! Every command. Parsing, help, completion and `docs/commands.md` all come from here.

use adb_trace::SpanKind;

use super::*;
use crate::timeline::Direction::{Backward, Forward};

/// The commands under their headings.
pub static TOPICS: [(&str, &[Command]); 5] = [
    ("Moving", MOVING),
    ("Breakpoints", BREAKPOINTS),
    ("Code and variables", CODE),
    ("The graph", GRAPH),
    ("The session", SESSION),
];

/// What a row leaves unsaid. Only `quit` keeps this handler.
const ROW: Command = Command {
    name: "",
    aliases: &[],
    arguments: "",
    summary: "",
    details: "",
    repeat: Repeat::Unchanged,
    completion: Completion::Nothing,
    run: |_, _| Ok(Reply::Quit {}),
};

const MOVEMENT: Command = Command { arguments: "[COUNT]", repeat: Repeat::Whole, ..ROW };

const MOVING: &[Command] = &[
    Command {
        name: "step",
        aliases: &["s"],
        summary: "Go to the next line, entering calls.",
        details: "It stays in its task or thread and in what that starts, so parallel tasks do not \
                  interleave. After a task's last line it goes to the next thing to begin: a \
                  router, a reducer, a node, or the loop that consumes the stream. In a trace \
                  without lines, it goes from event to event.",
        run: |session, count| movement::step(session, count, Forward),
        ..MOVEMENT
    },
    Command {
        name: "reverse-step",
        aliases: &["rs"],
        summary: "Go to the previous line, entering calls.",
        run: |session, count| movement::step(session, count, Backward),
        ..MOVEMENT
    },
    Command {
        name: "next",
        aliases: &["n"],
        summary: "Go to the selected frame's next line.",
        details: "It passes over calls, `await` and `yield`, and over any breakpoints in them. At \
                  the frame's end it goes on in the caller; at the end of a node, a router or a \
                  reducer it goes on as `step` does.",
        run: |session, count| movement::next(session, count, Forward),
        ..MOVEMENT
    },
    Command {
        name: "reverse-next",
        aliases: &["rn"],
        summary: "Go to the selected frame's previous line.",
        run: |session, count| movement::next(session, count, Backward),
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
        name: "next-node",
        aliases: &["nn"],
        summary: "Go to the next start of a task, in any graph or subgraph.",
        run: |session, count| movement::next_node(session, count, Forward),
        ..MOVEMENT
    },
    Command {
        name: "reverse-next-node",
        aliases: &["rnn"],
        summary: "Go to the previous start of a task.",
        run: |session, count| movement::next_node(session, count, Backward),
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

const BREAKPOINTS: &[Command] = &[
    Command {
        name: "break",
        aliases: &["b"],
        arguments: "[FILE:]LINE [hit N] [if EXPR]",
        summary: "Set a breakpoint.",
        details: "FILE is any unambiguous end of a path, and by default the current file. `hit N` \
                  stops only at the Nth hit of the whole run whose condition held, from whichever \
                  side it is reached. A hit at which the condition fails does not stop; the \
                  movement reports those hits, and the ones that read an uncertain value. Example: \
                  `break agent.py:42 if len(state['messages']) > 3`.",
        completion: Completion::Location,
        run: breakpoints::set,
        ..ROW
    },
    Command { name: "breakpoints", summary: "List the breakpoints.", run: breakpoints::list, ..ROW },
    Command {
        name: "delete",
        aliases: &["del", "clear", "cl"],
        arguments: "[ID...]",
        summary: "Delete some breakpoints, or all.",
        run: breakpoints::delete,
        ..ROW
    },
];

const CODE: &[Command] = &[
    Command {
        name: "where",
        aliases: &["w", "backtrace", "bt"],
        summary: "Show the stack of frames, calls, tasks and runs.",
        run: stack::show,
        ..ROW
    },
    Command {
        name: "up",
        aliases: &["u"],
        arguments: "[COUNT]",
        summary: "Select the calling frame.",
        details: "Names, `list`, `next` and `finish` follow the selection, and so do the `$` names: \
                  above a subgraph, `$state` is the outer graph's.",
        run: stack::up,
        ..ROW
    },
    Command {
        name: "down",
        aliases: &["d"],
        arguments: "[COUNT]",
        summary: "Select the called frame.",
        run: stack::down,
        ..ROW
    },
    Command {
        name: "frame",
        aliases: &["f"],
        arguments: "[N]",
        summary: "Select a level by its number in `where`, or show the selected one.",
        run: stack::select,
        ..ROW
    },
    Command {
        name: "list",
        aliases: &["l"],
        arguments: "[. | FILE | [FILE:]LINE[,LAST]]",
        summary: "Show the source, with how often each line ran.",
        details: "Without an argument it begins around the current line and then goes on. `list .` \
                  returns to the current line.",
        repeat: Repeat::Name,
        completion: Completion::Location,
        run: listing::list,
    },
    Command {
        name: "print",
        aliases: &["p", "pp"],
        arguments: "EXPR",
        summary: "Show the whole value of a Python expression.",
        details: "Names resolve as in Python. At an event they are the nearest frame's, and at the \
                  end they are the script's globals. No code of the program is run.",
        completion: Completion::Expression,
        run: variables::print,
        ..ROW
    },
    Command { name: "locals", summary: "Show the selected frame's variables.", run: variables::locals, ..ROW },
    Command {
        name: "args",
        aliases: &["a"],
        summary: "Show the selected frame's parameters.",
        run: variables::parameters,
        ..ROW
    },
    Command {
        name: "globals",
        summary: "Show the globals of the selected frame's module.",
        run: variables::globals,
        ..ROW
    },
    Command { name: "output", summary: "Show what was printed and logged up to here.", run: output::output, ..ROW },
];

const GRAPH: &[Command] = &[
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

const SESSION: &[Command] = &[
    Command {
        name: "info",
        aliases: &["i"],
        arguments: "[breakpoints | locals | args]",
        summary: "Say what the trace holds; with a word, as in gdb.",
        completion: Completion::Words(&["args", "breakpoints", "locals"]),
        run: help::info,
        ..ROW
    },
    Command {
        name: "help",
        aliases: &["h", "?"],
        arguments: "[COMMAND]",
        summary: "List the commands, or explain one.",
        completion: Completion::Commands,
        run: help::help,
        ..ROW
    },
    Command { name: "quit", aliases: &["q", "exit"], summary: "End the session.", ..ROW },
];

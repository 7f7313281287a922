//! What commands return. Serialized, this is the JSON that scripts rely on: add fields, and rename none.

mod breakpoints;
mod code;
mod drawing;
mod find;
mod findings;
mod graph;
mod history;
mod live;
mod node;
mod origin;
mod prompt;
mod rerun;
mod scheduling;
mod values;

use serde::Serialize;

pub use self::breakpoints::*;
pub use self::code::*;
pub use self::drawing::*;
pub use self::find::*;
pub use self::findings::*;
pub use self::graph::*;
pub use self::history::*;
pub use self::live::*;
pub use self::node::*;
pub use self::origin::*;
pub use self::prompt::*;
pub use self::rerun::*;
pub use self::scheduling::*;
pub use self::values::*;
use crate::Info;

/// The answer to one command.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
#[allow(missing_docs, reason = "each variant's comment covers its fields")]
pub enum Reply {
    /// To any movement.
    Moved(Box<Movement>),
    /// To `break`: the new breakpoint.
    Breakpoint(Box<BreakpointRow>),
    /// To `breakpoints`, and to the commands that change some: those.
    Breakpoints { breakpoints: Vec<BreakpointRow> },
    /// To `delete`: the ids that are gone.
    Deleted { deleted: Vec<BreakpointId> },
    /// To `hits`.
    Hits(Box<Hits>),
    /// To `watch`: the new watch.
    Watch(Box<WatchRow>),
    /// To a bare `watch`: each as it was at the last stop.
    Watches { watches: Vec<WatchRow> },
    /// To `unwatch`: the ids that are gone.
    Unwatched { unwatched: Vec<u32> },
    /// To `where`: innermost first.
    Stack { position: u64, stack: Vec<Level> },
    /// To `up`, `down` and `frame`: the level that is now selected.
    Selected { frame: Level },
    /// To `list`.
    Listing(Listing),
    /// To `print`.
    Value(Shown),
    /// To `locals`, `args` and `globals`.
    Variables { variables: Vec<Variable> },
    /// To `state`.
    State(State),
    /// To `messages`: where they were found, and the doubt about the list itself.
    Messages {
        source: String,
        messages: Vec<Message>,
        #[serde(flatten)]
        certainty: Certainty,
    },
    /// To `tools`.
    Tools { tools: Vec<ToolRow> },
    /// To `store`.
    Stores {
        stores: Vec<StoreContents>,
        #[serde(skip_serializing_if = "Option::is_none")]
        view: Option<CustomView>,
    },
    /// To `runs`.
    Runs { runs: Vec<RunRow> },
    /// To `run`: with a number, also where that went.
    Run { run: Box<RunDetails>, stop: Option<Box<Stop>> },
    /// To `tasks`.
    Tasks { tasks: Vec<TaskRow> },
    /// To `task`: with a number, also where that went.
    Task { task: Box<TaskDetails>, stop: Option<Box<Stop>> },
    /// To `output`.
    Output { output: Vec<Output> },
    /// To `event`.
    Event { event: Box<EventRow> },
    /// To `node`.
    Node(Box<NodeReport>),
    /// To `prompt`.
    Prompt(Box<Prompt>),
    /// To `graph`.
    Drawing(Box<Drawing>),
    /// To `find`.
    Found(Box<Found>),
    /// To `last`.
    LastChange(Box<LastChange>),
    /// To `history`.
    History(Box<History>),
    /// To `why`.
    Origin(Box<Origin>),
    /// To `why node`.
    Scheduling(Box<Scheduling>),
    /// To `findings`.
    Findings(Box<Findings>),
    /// To `rerun`.
    Rerun(Rerun),
    /// To a command that has set a program running, for now: [`Session::wait`](crate::Session::wait) gives the rest.
    Underway { logs: Vec<Logged> },
    /// To a command that changes how a program stands, without a move.
    Program { program: ProgramStatus },
    /// To `eval` and `set`: a value's `repr`, or what was done, and the position of its note.
    Answer { result: String, position: u64 },
    /// To `chat`.
    Chat { chat: Vec<ChatEntry> },
    /// To `info`.
    Info(Box<Info>),
    /// To `help`: every command, or the one that was named.
    Help { commands: Vec<CommandHelp>, names: Vec<NameHelp> },
    /// To `quit`: the front end should stop.
    Quit {},
}

/// What one command is for.
#[derive(Clone, Debug, Serialize)]
pub struct CommandHelp {
    /// Its full name.
    pub name: &'static str,
    /// Its other names.
    pub aliases: &'static [&'static str],
    /// The heading that it is listed under.
    pub topic: &'static str,
    /// Its name with its arguments.
    pub usage: String,
    /// What it does, in one line.
    pub summary: &'static str,
    /// The rest, in Markdown; possibly nothing.
    pub details: &'static str,
}

/// What one `$` name means.
#[derive(Clone, Debug, Serialize)]
pub struct NameHelp {
    /// The name, with its dollar.
    pub name: &'static str,
    /// What it stands for.
    pub summary: &'static str,
}

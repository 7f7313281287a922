//! The engine's replies as styled text for people. The prompt prints it, and the full-screen interface places it.

mod breakpoints;
mod code;
pub mod diff;
pub mod drawing;
pub mod events;
pub mod find;
pub mod findings;
mod graph;
mod help;
mod history;
mod line;
pub mod live;
mod node;
mod origin;
pub mod overview;
mod page;
mod prompt;
mod rerun;
mod scheduling;
pub mod units;
mod values;
mod work;

use adb_engine::Reply;

pub use self::breakpoints::{definition, trouble};
pub use self::code::on_the_way;
pub use self::graph::{attachments, custom_view, sender};
pub use self::line::Line;
pub use self::page::*;
pub use self::prompt::sign;
pub use self::values::{failure, mark};

/// How much of a value to read for a list of values: more than any terminal's line can show.
pub const PREVIEW_LENGTH: usize = 400;

/// What a front end says when a command has panicked.
pub const BUG: &str = "adb has a bug in this command; please report it with the trace";

/// Writes any reply.
pub fn reply(page: &mut Page, reply: &Reply) {
    match reply {
        Reply::Moved(movement) => code::movement(page, movement),
        Reply::Breakpoint(breakpoint) => breakpoints::breakpoint(page, breakpoint),
        Reply::Breakpoints { breakpoints } => breakpoints::list(page, breakpoints),
        Reply::Deleted { deleted } => {
            page.put(PLAIN, format!("Deleted {}.", units::count(deleted.len(), "breakpoint"))).end();
        }
        Reply::Hits(hits) => breakpoints::hits(page, hits),
        Reply::Watch(watch) => breakpoints::watch(page, watch),
        Reply::Watches { watches } => {
            none_if(page, watches.is_empty(), "Nothing is watched.");
            watches.iter().for_each(|watch| breakpoints::watch(page, watch));
        }
        Reply::Unwatched { unwatched } => {
            page.put(PLAIN, format!("No longer watching {}.", units::count(unwatched.len(), "expression"))).end();
        }
        Reply::Stack { stack, .. } => code::stack(page, stack),
        Reply::Selected { frame } => code::selected(page, frame),
        Reply::Listing(listing) => code::listing(page, listing),
        Reply::Value(value) => values::whole(page, value),
        Reply::Variables { variables } => values::variables(page, variables),
        Reply::State(state) => graph::state(page, state),
        Reply::Messages { source, messages, certainty } => {
            graph::messages(page, source, messages, *certainty);
        }
        Reply::Tools { tools } => work::tools(page, tools),
        Reply::Stores { stores, view } => graph::stores(page, stores, view.as_ref()),
        Reply::Runs { runs } => work::runs(page, runs),
        Reply::Run { run, stop } => {
            stop.iter().for_each(|stop| code::stop(page, stop));
            work::run(page, run);
        }
        Reply::Tasks { tasks } => work::tasks(page, tasks),
        Reply::Task { task, stop } => {
            stop.iter().for_each(|stop| code::stop(page, stop));
            node::task(page, task);
        }
        Reply::Output { output } => events::output(page, output),
        Reply::Event { event } => events::row(page, event, 0, adb_engine::Fields::All),
        Reply::Node(reply) => node::show(page, reply),
        Reply::Prompt(reply) => prompt::show(page, reply),
        Reply::Drawing(reply) => drawing::show(page, reply),
        Reply::Found(reply) => find::show(page, reply, "Enter or `find-next` goes to the next."),
        Reply::LastChange(reply) => history::last(page, reply),
        Reply::History(reply) => history::show(page, reply),
        Reply::Origin(reply) => origin::show(page, reply),
        Reply::Scheduling(reply) => scheduling::show(page, reply),
        Reply::Findings(reply) => findings::show(page, reply),
        Reply::Rerun(reply) => rerun::show(page, reply),
        Reply::Underway { logs } => breakpoints::logs(page, logs, 0),
        Reply::Program { program } => _ = page.wrap(PLAIN, &live::standing(program)),
        Reply::Answer { result, .. } if result.is_empty() => {}
        Reply::Answer { result, .. } => _ = page.block(PLAIN, result),
        Reply::Chat { chat } => chat.iter().for_each(|entry| live::chat_entry(page, entry)),
        Reply::Info(info) => overview::info(page, info),
        Reply::Help { commands, names } => help::help(page, commands, names),
        Reply::Quit {} => {}
    }
}

/// A reply as it is written to a file or a pipe.
pub fn plain_text(reply: &Reply) -> String {
    let mut page = Page::new(false, None);
    self::reply(&mut page, reply);
    page.into_text()
}

/// Writes a command as it was typed.
pub fn echo(page: &mut Page, prompt: &str, command: &str) {
    page.put(FAINT, prompt).put(STRONG, command).end();
}

/// Writes why a command failed.
pub fn error(page: &mut Page, message: &str) {
    page.put(BAD, "error: ").block(PLAIN, message);
}

/// Says so if a list is empty, as silence would look like a fault.
fn none_if(page: &mut Page, is_empty: bool, message: &str) {
    if is_empty {
        page.put(FAINT, message).end();
    }
}

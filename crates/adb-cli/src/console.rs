//! Standard output and standard error. Nothing here panics on a closed pipe, as `println!` does.

use std::io::{self, IsTerminal, Write};

use adb_engine::Info;
pub use adb_export::write_json;
use adb_text::{Page, overview};
use adb_trace::visible;

/// Says something in adb's own voice, on standard error. Later lines are indented, so none can pose as another message.
pub fn say(message: &str) {
    // There is nowhere left to report a failure to print.
    let _ = writeln!(io::stderr(), "adb: {}", visible(message).replace('\n', "\n     "));
}

/// Says on standard error what a trace lacks, if anything.
pub fn warn_about(info: &Info) {
    let mut page = page_for(&io::stderr());
    overview::warnings(&mut page, info);
    let _ = page.write_to(&mut io::stderr());
}

/// Whether the reader of the output has gone, as `head` does when it has seen enough.
pub fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error
        .chain()
        .filter_map(|cause| cause.downcast_ref::<io::Error>())
        .any(|error| error.kind() == io::ErrorKind::BrokenPipe)
}

/// Whether the terminal cannot move its cursor.
pub fn is_dumb() -> bool {
    std::env::var_os("TERM").is_some_and(|terminal| terminal == "dumb")
}

pub fn allows_colour() -> bool {
    std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty()) && !is_dumb()
}

/// An empty page with the colours and the width that a stream allows.
pub fn page_for(stream: &impl IsTerminal) -> Page {
    let is_terminal = stream.is_terminal();
    let width = terminal_size::terminal_size().filter(|_| is_terminal);
    Page::new(is_terminal && allows_colour(), width.map(|(columns, _)| columns.0.into()))
}

//! Standard output and standard error. Nothing here panics on a closed pipe, as `println!` does.

use std::io::{self, IsTerminal, Write};

use adb_engine::Info;
use adb_text::{Page, overview};
use adb_trace::{is_hidden, visible};
use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};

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

/// Writes one line of JSON in which no character can drive a terminal.
pub fn write_json(output: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    value.serialize(&mut Serializer::with_formatter(&mut *output, NothingHidden))?;
    writeln!(output)
}

/// JSON itself allows DEL, the C1 controls and bidi marks to stand raw.
struct NothingHidden;

impl Formatter for NothingHidden {
    fn write_string_fragment<W: ?Sized + Write>(&mut self, output: &mut W, text: &str) -> io::Result<()> {
        for piece in text.split_inclusive(is_hidden) {
            match piece.char_indices().next_back() {
                Some((end, last)) if is_hidden(last) => write!(output, "{}\\u{:04x}", &piece[..end], u32::from(last))?,
                _ => output.write_all(piece.as_bytes())?,
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::write_json;

    #[test]
    fn json_escapes_hidden_characters_and_loses_none() {
        let text = "é\x1b\x7f\u{9b}\u{202e}";
        let mut line = Vec::new();
        write_json(&mut line, &text).unwrap();
        assert_eq!(str::from_utf8(&line).unwrap(), "\"é\\u001b\\u007f\\u009b\\u202e\"\n");
        assert_eq!(serde_json::from_slice::<String>(&line).unwrap(), text);
    }
}

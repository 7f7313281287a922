//! Standard output and standard error. Nothing here panics on a closed pipe, as `println!` does.

use std::borrow::Cow;
use std::io::{self, IsTerminal, Write};

use adb_engine::Info;
use adb_trace::visible;
use serde::Serialize;

use crate::text::{Page, overview};

/// Says something in adb's own voice, on standard error.
pub fn say(message: &str) {
    // There is nowhere left to report a failure to print.
    let _ = writeln!(io::stderr(), "adb: {}", visible(message));
}

/// Says on standard error what a trace lacks, if anything.
pub fn warn_about(info: &Info) {
    let mut page = page_for(&io::stderr());
    overview::warnings(&mut page, info);
    let _ = page.write_to(&mut io::stderr());
}

/// Whether the reader of the output has gone, as `head` does when it has seen enough.
pub fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}

/// An empty page with the colours and the width that a stream allows.
pub fn page_for(stream: &impl IsTerminal) -> Page {
    let is_terminal = stream.is_terminal();
    let refused = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty())
        || std::env::var_os("TERM").is_some_and(|terminal| terminal == "dumb");
    let width = terminal_size::terminal_size().filter(|_| is_terminal);
    Page::new(is_terminal && !refused, width.map(|(columns, _)| columns.0.into()))
}

/// Writes one line of JSON in which no character can drive a terminal.
pub fn write_json(output: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    writeln!(output, "{}", escape_hidden(&serde_json::to_string(value)?))
}

/// JSON allows DEL, the C1 controls and bidi marks to stand raw. They occur only inside its strings.
fn escape_hidden(json: &str) -> Cow<'_, str> {
    let is_plain = |text: &str| matches!(visible(text), Cow::Borrowed(_));
    if is_plain(json) {
        return json.into();
    }
    let escape = |character: char| match character.to_string() {
        plain if is_plain(&plain) => plain,
        _ => format!("\\u{:04x}", u32::from(character)),
    };
    json.chars().map(escape).collect()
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

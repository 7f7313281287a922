//! The one way by which text reaches the terminal, so none of it can miss [`visible`].

use std::borrow::Cow;
use std::io::{self, Write};

use adb_trace::visible;
use anstyle::{AnsiColor, Style};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::Line;

/// The terminal's own style.
pub const PLAIN: Style = Style::new();
/// For headings, and for what is current.
pub const STRONG: Style = Style::new().bold();
/// For what matters less.
pub const FAINT: Style = Style::new().dimmed();
/// For variables, keys and files.
pub const NAME: Style = AnsiColor::Cyan.on_default();
/// For graphs, nodes, tools and models.
pub const GRAPH: Style = AnsiColor::Magenta.on_default();
/// For what succeeded or was added.
pub const GOOD: Style = AnsiColor::Green.on_default();
/// For doubts, hints and changes.
pub const WARNING: Style = AnsiColor::Yellow.on_default();
/// For errors, and for what was removed.
pub const BAD: Style = AnsiColor::Red.on_default();

/// The width that is assumed of a pipe or a file.
const DEFAULT_WIDTH: usize = 160;

/// However narrow the terminal, a value keeps this many columns.
const LEAST_ROOM: usize = 24;

/// Lines of styled text.
pub struct Page {
    lines: Vec<Line>,
    current: Line,
    column: usize,
    colour: bool,
    width: usize,
}

impl Page {
    /// An empty page. Without a width, it is one for a pipe or a file.
    pub fn new(colour: bool, width: Option<usize>) -> Self {
        Self { lines: Vec::new(), current: Line::default(), column: 0, colour, width: width.unwrap_or(DEFAULT_WIDTH) }
    }

    /// Adds to the current line. A newline in the text is shown, not obeyed.
    pub fn put(&mut self, style: Style, text: impl AsRef<str>) -> &mut Self {
        let text = on_one_line(text.as_ref());
        self.column += text.width();
        self.current.push(style, &text);
        self
    }

    /// Adds as much as fits on the current line while leaving `reserved` columns.
    pub fn fit(&mut self, style: Style, text: &str, reserved: usize) -> &mut Self {
        let text = on_one_line(text);
        let room = self.width.saturating_sub(self.column + reserved).max(LEAST_ROOM);
        if text.width() <= room {
            return self.put(style, text);
        }
        let mut used = 0;
        let fitting = text.chars().take_while(|character| {
            used += character.width().unwrap_or(1);
            used < room
        });
        self.put(style, fitting.chain(['…']).collect::<String>())
    }

    /// Adds whole lines of text, each beginning at the current column.
    pub fn block(&mut self, style: Style, text: &str) -> &mut Self {
        // A long label would otherwise be paid for again on every line.
        let indent = self.column.min(DEFAULT_WIDTH);
        for line in text.strip_suffix('\n').unwrap_or(text).split('\n') {
            self.tab(indent).put(style, line.strip_suffix('\r').unwrap_or(line)).end();
        }
        self
    }

    /// Adds prose, broken between words, with each line beginning at the current column.
    pub fn wrap(&mut self, style: Style, text: &str) -> &mut Self {
        const READABLE_WIDTH: usize = 100;
        let indent = self.column;
        for word in text.split(' ') {
            if self.column > indent && self.column + word.width() >= self.width.min(READABLE_WIDTH) {
                self.end().tab(indent);
            }
            let gap = if self.column > indent { " " } else { "" };
            self.put(PLAIN, gap).put(style, word);
        }
        self.end()
    }

    /// Adds all of a text, going on at the current column of the next line wherever a line is full.
    pub fn flow(&mut self, style: Style, text: &str) -> &mut Self {
        let indent = self.column.min(self.width.saturating_sub(LEAST_ROOM));
        let (text, room) = (on_one_line(text), self.width.max(indent + LEAST_ROOM));
        for word in text.split_inclusive(' ') {
            // A word is never broken, so that it can be copied and searched for.
            if self.column > indent && self.column + word.trim_end().width() > room {
                self.end().tab(indent);
            }
            self.put(style, word);
        }
        self
    }

    /// How many columns it has.
    pub fn width(&self) -> usize {
        self.width
    }

    /// How many columns the current line has taken.
    pub fn column(&self) -> usize {
        self.column
    }

    /// Pads the current line up to a column.
    pub fn tab(&mut self, column: usize) -> &mut Self {
        self.put(PLAIN, " ".repeat(column.saturating_sub(self.column)))
    }

    /// Ends the current line.
    pub fn end(&mut self) -> &mut Self {
        self.current.trim_end();
        self.lines.push(std::mem::take(&mut self.current));
        self.column = 0;
        self
    }

    /// Its lines, with the current one if that has begun.
    pub fn into_lines(mut self) -> Vec<Line> {
        self.lines.extend((self.column > 0).then_some(self.current));
        self.lines
    }

    /// What would be written.
    pub fn into_text(mut self) -> String {
        self.take_text()
    }

    /// Writes what has been added, and starts afresh.
    pub fn write_to(&mut self, output: &mut impl Write) -> io::Result<()> {
        output.write_all(self.take_text().as_bytes())
    }

    fn take_text(&mut self) -> String {
        let mut text = String::new();
        let ended = self.lines.drain(..).map(|line| (line, "\n"));
        for (line, ending) in ended.chain([(std::mem::take(&mut self.current), "")]) {
            match self.colour {
                true => line.pieces().for_each(|(style, piece)| text += &format!("{style}{piece}{style:#}")),
                false => text += line.text(),
            }
            text += ending;
        }
        text
    }
}

/// The width of a column that holds these texts. One very long text does not widen it for all.
pub fn widest<T: AsRef<str>>(texts: impl IntoIterator<Item = T>) -> usize {
    const LIMIT: usize = 40;
    texts.into_iter().map(|text| text.as_ref().width()).max().unwrap_or(0).min(LIMIT)
}

/// A text with nothing hidden in it, not even a line break.
pub fn on_one_line(text: &str) -> Cow<'_, str> {
    match visible(text) {
        shown if shown.contains(['\n', '\t']) => shown.replace('\n', "\\n").replace('\t', "    ").into(),
        shown => shown,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn written(colour: bool, fill: impl FnOnce(&mut Page)) -> String {
        let (mut page, mut bytes) = (Page::new(colour, Some(30)), Vec::new());
        fill(&mut page);
        page.write_to(&mut bytes).unwrap();
        String::from_utf8(bytes).unwrap()
    }

    #[test]
    fn recorded_text_cannot_style_itself_or_start_a_line() {
        let text = written(true, |page| _ = page.put(STRONG, "a\x1b[2J\nb"));
        assert_eq!(text, "\x1b[1ma\\x1b[2J\\nb\x1b[0m");
    }

    #[test]
    fn wide_characters_are_cut_by_their_columns() {
        let text = written(false, |page| _ = page.put(NAME, "x = ").fit(PLAIN, &"東".repeat(20), 0));
        assert_eq!(text, format!("x = {}…", "東".repeat(12)));
    }

    #[test]
    fn a_block_keeps_its_indent() {
        assert_eq!(written(false, |page| _ = page.tab(2).block(PLAIN, "a\r\nb\n")), "  a\n  b\n");
    }
}

//! A trace's source as statements, each known by its words, wherever in whichever file it stands.

use adb_expr::flow::Phrase;
use adb_trace::{Code, SourceId, Trace};

use super::timers::Timing;
use crate::Result;
use crate::diff::values::hash;

pub struct Statement {
    pub phrase: Phrase,
    pub key: u64,
    /// The key of the lambdas in it, which is all of it that runs when one is called.
    lambdas: u64,
    pub timing: Timing,
}

pub struct Source {
    /// By the file's id.
    pub files: Vec<Vec<Statement>>,
    /// Whether the trace has the text of all its files.
    pub is_whole: bool,
}

impl Source {
    pub fn of(trace: &Trace) -> Result<Self> {
        let mut source = Self { files: Vec::new(), is_whole: true };
        for id in (0..).map(SourceId).take(trace.sources().len()) {
            let text = trace.source_text(id)?;
            source.is_whole &= text.is_some();
            let phrases = Phrase::all_of(&text.unwrap_or_default());
            source.files.push(phrases.into_iter().map(|phrase| Statement::new(trace, phrase)).collect());
        }
        Ok(source)
    }

    pub fn statements(&self) -> impl Iterator<Item = &Statement> {
        self.files.iter().flatten()
    }

    pub fn statement(&self, code: &Code, line: u32) -> Option<&Statement> {
        self.from(code, line).first().filter(|statement| statement.phrase.lines.contains(&line))
    }

    /// The statements of a function, a class or a module, without its header.
    pub fn body(&self, code: &Code) -> &[Statement] {
        let rest = self.from(code, code.first_line);
        match rest.iter().position(|it| it.phrase.words.first().is_none_or(|word| word != "@")) {
            _ if code.name == "<module>" => self.from(code, 0),
            Some(header) if !code.name.starts_with('<') => {
                let inside = rest[header + 1..].iter().take_while(|it| it.phrase.depth > rest[header].phrase.depth);
                match inside.count() {
                    0 => &rest[header..=header],
                    count => &rest[header + 1..=header + count],
                }
            }
            _ => &rest[..rest.len().min(1)],
        }
    }

    fn from(&self, code: &Code, line: u32) -> &[Statement] {
        let file = self.files.get(code.source.0 as usize).map_or(&[][..], Vec::as_slice);
        &file[file.partition_point(|statement| *statement.phrase.lines.end() < line)..]
    }
}

impl Statement {
    fn new(trace: &Trace, mut phrase: Phrase) -> Self {
        // What a secret was is unknown, and its placeholder's number depends on what was met before it.
        for word in phrase.words.iter_mut().filter(|word| trace.metadata().is_redacted(word.as_bytes())) {
            *word = "'".into();
        }
        Self { key: hash(&phrase.words), lambdas: hash(lambdas(&phrase.words)), timing: Timing::of(&phrase), phrase }
    }

    pub fn key_in(&self, code: &Code) -> u64 {
        if code.name == "<lambda>" { self.lambdas } else { self.key }
    }
}

/// The words of each lambda, up to the comma or the bracket that ends it.
fn lambdas(words: &[String]) -> Vec<&str> {
    // The depth of brackets within the current one, and whether its parameters have ended.
    let (mut kept, mut inside) = (Vec::new(), None::<(usize, bool)>);
    for word in words.iter().map(String::as_str) {
        inside = match (inside, word) {
            (None, "lambda") => Some((0, false)),
            (None, _) | (Some((0, true)), "," | ")" | "]" | "}") => None,
            (Some((0, _)), ":") => Some((0, true)),
            (Some((depth, in_body)), "(" | "[" | "{") => Some((depth + 1, in_body)),
            (Some((depth, in_body)), ")" | "]" | "}") => Some((depth.saturating_sub(1), in_body)),
            (same, _) => same,
        };
        kept.extend(inside.map(|_| word));
    }
    kept
}

//! A trace's source as statements, each known by its words, wherever in whichever file it stands.

use adb_expr::flow::Phrase;
use adb_trace::{Code, SourceId, Trace};
use rustc_hash::FxHashSet;

use super::timing::Timing;
use crate::Result;
use crate::diff::values::hash;

pub struct Statement {
    pub phrase: Phrase,
    pub key: u64,
    /// The key of the lambdas in it, which is all of it that runs when one is called.
    lambdas: u64,
    /// Whether a placeholder stands for some of its text.
    is_redacted: bool,
    pub timing: Timing,
}

pub struct Source {
    /// By the file's id.
    pub files: Vec<Vec<Statement>>,
    /// Whether the trace has the text of all its files.
    pub is_whole: bool,
}

impl Source {
    /// A statement's key depends on both sources, so that it is made alike in both.
    pub fn of_both(traces: [&Trace; 2]) -> Result<[Self; 2]> {
        let mut sources = [Self::of(traces[0])?, Self::of(traces[1])?];
        let mut files = Vec::from_iter(sources.iter_mut().flat_map(|source| &mut source.files));
        overlook_redacted_texts(&mut files);
        tell_twins_apart(&mut files);
        Ok(sources)
    }

    fn of(trace: &Trace) -> Result<Self> {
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

    /// The words with which a function's header declares a parameter.
    pub fn parameter(&self, code: &Code, name: &str) -> Option<&[String]> {
        let header =
            self.from(code, code.first_line).iter().find(|it| it.phrase.words.first().is_none_or(|it| it != "@"));
        let words = &header.filter(|header| header.phrase.defines().is_some() && !header.is_redacted)?.phrase.words;
        let before = words.windows(2).position(|pair| matches!(&*pair[0], "(" | ",") && pair[1] == name)?;
        Some(Phrase::first_item(&words[before + 1..]))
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
    fn new(trace: &Trace, phrase: Phrase) -> Self {
        let is_redacted = phrase.words.iter().any(|word| trace.metadata().is_redacted(word.as_bytes()));
        let (key, lambdas) = (hash(&phrase.words), hash(lambdas(&phrase.words)));
        Self { key, lambdas, is_redacted, timing: Timing::of(&phrase), phrase }
    }

    fn without_texts(&self) -> Vec<String> {
        self.phrase.words.iter().map(|word| if word.contains('\'') { "'".into() } else { word.clone() }).collect()
    }

    pub fn key_in(&self, code: &Code) -> u64 {
        if code.name == "<lambda>" { self.lambdas } else { self.key }
    }
}

/// What a placeholder stands for is unknown, so its statement is taken for any that differs only in its texts.
fn overlook_redacted_texts(files: &mut [&mut Vec<Statement>]) {
    let redacted = files.iter().flat_map(|file| file.iter()).filter(|statement| statement.is_redacted);
    let shapes = FxHashSet::from_iter(redacted.map(Statement::without_texts));
    for statement in files.iter_mut().flat_map(|file| file.iter_mut()).filter(|_| !shapes.is_empty()) {
        if let Some(words) = shapes.get(&statement.without_texts()) {
            (statement.key, statement.lambdas) = (hash(words), hash(lambdas(words)));
        }
    }
}

/// A statement that a function has twice, such as `continue`, is also known by the header that it stands under.
fn tell_twins_apart(files: &mut [&mut Vec<Statement>]) {
    let (mut places, mut twins) = (Vec::new(), FxHashSet::default());
    for file in files.iter() {
        let (mut headers, mut met) = (Vec::<&Statement>::new(), FxHashSet::default());
        for statement in file.iter() {
            headers.truncate(statement.phrase.depth);
            let function = headers.iter().rfind(|header| header.phrase.defines().is_some());
            let name = hash((function.and_then(|it| it.phrase.defines()), statement.key));
            if !met.insert((function.map(|it| *it.phrase.lines.start()), statement.key)) {
                twins.insert(name);
            }
            places.push((name, headers.last().filter(|it| it.phrase.defines().is_none()).map(|it| it.key)));
            headers.push(statement);
        }
    }
    for (statement, (name, header)) in files.iter_mut().flat_map(|file| file.iter_mut()).zip(places) {
        if header.is_some() && twins.contains(&name) {
            statement.key = hash((statement.key, header));
        }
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

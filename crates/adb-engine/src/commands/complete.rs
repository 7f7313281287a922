//! Completing a command that is being typed.

use std::collections::BTreeSet;

use adb_expr::Expr;
use adb_trace::SourceId;
use strum::VariantNames;

use super::{Command, Completion, split, tasks, without_slash};
use crate::breakpoints::request::{KINDS, SETTINGS, split_kind, split_location, split_word};
use crate::{BreakpointKind, Moment, Result, Session};

/// The ways to finish the last word of a command.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Completions {
    /// The byte at which that word begins.
    pub start: usize,
    /// What could replace it, in order.
    pub candidates: Vec<String>,
}

pub fn complete(session: &Session, typed: &str) -> Completions {
    // A name that cannot be read is simply not offered.
    let (word, mut candidates) = candidates(session, without_slash(typed.trim_start())).unwrap_or_default();
    candidates.retain(|candidate| candidate.starts_with(word));
    candidates.sort_unstable();
    candidates.dedup();
    Completions { start: typed.len() - word.len(), candidates }
}

/// The end of `typed` that is being completed, and everything that could stand there.
fn candidates<'a>(session: &Session, typed: &'a str) -> Result<(&'a str, Vec<String>)> {
    let commands = || Command::all().map(|command| command.name.into()).collect();
    let (name, _) = split(typed);
    if name == typed {
        return Ok((typed, commands()));
    }
    let rest = typed[name.len()..].trim_start();
    let candidates = match Command::named(name)?.completion {
        Completion::Nothing => Vec::new(),
        Completion::Commands => commands(),
        Completion::Words(words) => owned(words),
        Completion::Names(kind) => owned(&tasks::names(session, kind)),
        Completion::Location => files(session),
        Completion::Expression => return in_expression(session, rest),
        Completion::Breakpoint => return in_breakpoint(session, rest, Vec::new()),
        Completion::Goal => return in_breakpoint(session, rest, session.names_of(BreakpointKind::Node)?),
        Completion::Watches => return Ok((last_word(rest), ids(session.watches.all.iter().map(|it| it.row.id)))),
        Completion::BreakpointAndExpression if last_word(rest) != rest => return for_breakpoint(session, rest),
        Completion::Edit if is_in_expression(rest) => return for_breakpoint(session, rest),
        Completion::Edit if last_word(rest) != rest => return Ok((last_word(rest), owned(&SETTINGS))),
        Completion::Breakpoints | Completion::BreakpointAndExpression | Completion::Edit => {
            return Ok((last_word(rest), ids(session.breakpoint_ids()?.into_iter())));
        }
    };
    Ok((rest, candidates))
}

fn owned(words: &[&str]) -> Vec<String> {
    words.iter().map(|&word| word.into()).collect()
}

fn ids(ids: impl Iterator<Item = impl ToString>) -> Vec<String> {
    ids.map(|id| id.to_string()).collect()
}

fn last_word(text: &str) -> &str {
    text.rsplit(char::is_whitespace).next().unwrap_or(text)
}

fn files(session: &Session) -> Vec<String> {
    let trace = &session.timeline.trace;
    let sources = (0..).map(SourceId).take(trace.sources().len());
    sources.flat_map(|source| session.texts.short_name(trace, source)).map(Into::into).collect()
}

/// Whether a breakpoint's settings have come to its condition, or to an open brace of its message.
fn is_in_expression(text: &str) -> bool {
    text.contains(" if ") || text.rfind('{') > text.rfind('}')
}

/// The arguments of `break`, or of `until`, which may also begin with one of the `nodes`.
fn in_breakpoint<'a>(session: &Session, text: &'a str, nodes: Vec<String>) -> Result<(&'a str, Vec<String>)> {
    let (kind, rest) = match split_kind(text).filter(|_| last_word(text) != text) {
        Some((kind, rest)) => (Some(kind), rest),
        None => (None, text),
    };
    let names = match kind {
        None => [files(session), owned(&KINDS.map(<&str>::from)), nodes].concat(),
        Some(BreakpointKind::Line) => files(session),
        Some(kind) => session.names_of(kind)?,
    };
    // A name may hold spaces, so it is complete only once no longer one begins with it.
    if names.iter().any(|name| name.starts_with(rest)) {
        return Ok((rest, names));
    }
    if is_in_expression(text) {
        let place = split_location(rest).filter(|_| kind.is_none_or(|kind| kind == BreakpointKind::Line));
        return at_line(session, text, place.map(|(file, line, _)| (file, line)));
    }
    let moments = if kind == Some(BreakpointKind::Node) { Moment::VARIANTS } else { &[] };
    let is_first = kind.is_none() && last_word(text) == text;
    Ok((last_word(text), if is_first { Vec::new() } else { owned(&[moments, &SETTINGS].concat()) }))
}

/// An expression that follows a breakpoint's id.
fn for_breakpoint<'a>(session: &Session, text: &'a str) -> Result<(&'a str, Vec<String>)> {
    let index = session.breakpoints.index_of(split_word(text).0).ok();
    let location = index.map(|index| &session.breakpoints.all[index].trigger.location);
    at_line(session, text, location.and_then(|location| Some((location.file.as_deref(), location.line?))))
}

/// An expression that will be evaluated at a line, if there is one.
fn at_line<'a>(session: &Session, text: &'a str, line: Option<(Option<&str>, u32)>) -> Result<(&'a str, Vec<String>)> {
    let (word, mut names) = in_expression(session, text)?;
    if let Some((file, line)) = line.filter(|_| !text[..text.len() - word.len()].ends_with('.')) {
        names.extend(variables_at(session, file, line).unwrap_or_default());
    }
    Ok((word, names))
}

/// The variables of the code at a breakpoint's line, which is seldom where the session is.
fn variables_at(session: &Session, file: Option<&str>, line: u32) -> Result<Vec<String>> {
    let (trace, source) = (&session.timeline.trace, session.file(file)?);
    let lines = trace.chunks(0..trace.end()).flat_map(|chunk| &chunk.summary().lines);
    let ids: BTreeSet<_> = lines.filter(|(_, at, _)| *at == line).map(|&(id, ..)| id).collect();
    let codes = ids.into_iter().flat_map(|id| trace.code(id)).filter(|code| code.source == source);
    Ok(codes.flat_map(|code| code.variables.clone()).collect())
}

/// Names in scope, or after a dotted name its attributes.
fn in_expression<'a>(session: &Session, text: &'a str) -> Result<(&'a str, Vec<String>)> {
    let before = text.trim_end_matches(|it: char| it.is_alphanumeric() || "_$.".contains(it));
    let dotted = &text[before.len()..];
    let Some((owner, word)) = dotted.rsplit_once('.') else {
        return Ok((dotted, session.view().names()?));
    };
    let heap = session.heap();
    let owner = session.view().evaluate(&heap, &Expr::parse(owner)?)?;
    let attributes = heap.attributes(&owner)?.unwrap_or_default();
    Ok((word, attributes.into_iter().map(|(name, _)| name).collect()))
}

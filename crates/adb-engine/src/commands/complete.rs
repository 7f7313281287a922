//! Completing a command that is being typed.

use adb_expr::{Datum, Expr};
use adb_trace::SourceId;
use strum::VariantNames;

use super::{Command, Completion, split, tasks, without_slash};
use crate::breakpoints::Breakpoint;
use crate::breakpoints::request::{KINDS, SETTINGS, split_kind, split_word};
use crate::scope::View;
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
    // A space or a second slash before the name makes it no command.
    let Some(rest) = typed.strip_prefix(name).map(str::trim_start) else { return Ok(Default::default()) };
    let candidates = match Command::named(name)?.completion {
        Completion::Nothing => Vec::new(),
        Completion::Commands => commands(),
        Completion::Words(words) => owned(words),
        Completion::Names(kind) => owned(&tasks::names(session, kind)),
        Completion::Location => files(session),
        Completion::Expression => return in_expression(session, session.view(), rest),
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
        Some(BreakpointKind::Change) => return at_site(session, None, text),
        Some(kind) => session.names_of(kind)?,
    };
    // A name may hold spaces, so it is complete only once no longer one begins with it.
    if names.iter().any(|name| name.starts_with(rest)) {
        return Ok((rest, names));
    }
    if is_in_expression(text) {
        let place = [" if ", " log "].iter().fold(text, |text, word| text.split(word).next().unwrap_or(text));
        return at_site(session, session.goal(place).ok().as_ref(), text);
    }
    let moments = if kind == Some(BreakpointKind::Node) { Moment::VARIANTS } else { &[] };
    let is_first = kind.is_none() && last_word(text) == text;
    Ok((last_word(text), if is_first { Vec::new() } else { owned(&[moments, &SETTINGS].concat()) }))
}

/// An expression that follows a breakpoint's id.
fn for_breakpoint<'a>(session: &Session, text: &'a str) -> Result<(&'a str, Vec<String>)> {
    let index = session.breakpoints.index_of(split_word(text).0).ok();
    at_site(session, index.map(|index| &session.breakpoints.all[index]), text)
}

/// An expression that will be evaluated at a breakpoint, which is seldom where the session is.
fn at_site<'a>(session: &Session, breakpoint: Option<&Breakpoint>, text: &'a str) -> Result<(&'a str, Vec<String>)> {
    let view = breakpoint.map(|breakpoint| breakpoint.first_view(&session.timeline)).transpose()?.flatten();
    in_expression(session, view.unwrap_or(session.view()), text)
}

/// Names in scope; after a dot, attributes and keys; and after `["`, keys.
fn in_expression<'a>(session: &Session, view: View<'_>, text: &'a str) -> Result<(&'a str, Vec<String>)> {
    let heap = session.heap();
    let last_value = |text| view.evaluate(&heap, &Expr::parse(last_operand(text))?);
    let keys = |owner: &Datum| -> Result<Vec<String>> {
        let entries = heap.entries(owner)?.unwrap_or_default();
        entries.iter().filter_map(|(key, _)| heap.as_text(key).transpose()).map(|key| Ok(key?)).collect()
    };
    if let Some((owner, inside)) = text.rsplit_once('[')
        && let Some(quote) = inside.chars().next().filter(|&first| matches!(first, '"' | '\''))
        && !inside[1..].contains(quote)
    {
        let keys = keys(&last_value(owner)?)?.into_iter().filter(|key| !key.contains([quote, '\\']));
        return Ok((&inside[1..], keys.map(|key| format!("{key}{quote}]")).collect()));
    }
    let (before, word) = text.split_at(text.trim_end_matches(is_in_name).len());
    let Some(owner) = before.strip_suffix('.') else {
        // A variable that has no value yet may have one at a later hit.
        let variables = view.frame()?.map(|(_, code)| code.variables.clone());
        return Ok((word, [view.names()?, variables.unwrap_or_default()].concat()));
    };
    let owner = last_value(owner)?;
    let attributes = heap.attributes(&owner)?.unwrap_or_default().into_iter().map(|(name, _)| name);
    let is_name = |key: &String| !key.starts_with(|it: char| it.is_numeric()) && key.chars().all(is_in_name);
    Ok((word, attributes.chain(keys(&owner)?.into_iter().filter(is_name)).collect()))
}

fn is_in_name(letter: char) -> bool {
    letter.is_alphanumeric() || "_$".contains(letter)
}

/// The name that a text ends with, together with the attributes, subscripts and calls after it.
fn last_operand(text: &str) -> &str {
    let mut depth = 0_usize;
    text.rsplit(|letter| {
        match letter {
            ']' | ')' => depth += 1,
            '[' | '(' if depth > 0 => depth -= 1,
            _ => return depth == 0 && letter != '.' && !is_in_name(letter),
        }
        false
    })
    .next()
    .unwrap_or(text)
}

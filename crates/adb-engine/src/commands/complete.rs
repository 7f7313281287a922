//! Completing a command that is being typed.

use std::collections::BTreeSet;

use adb_expr::Expr;
use adb_trace::SourceId;

use super::{Command, Completion, split, tasks};
use crate::breakpoints::split_location;
use crate::{Result, Session};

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
    let (word, mut candidates) = candidates(session, typed.trim_start()).unwrap_or_default();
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
    let trace = &session.timeline.trace;
    let candidates = match Command::named(name)?.completion {
        Completion::Nothing => Vec::new(),
        Completion::Commands => commands(),
        Completion::Words(words) => words.iter().map(|&word| word.into()).collect(),
        Completion::Names(kind) => tasks::names(session, kind).into_iter().map(Into::into).collect(),
        Completion::Location if !rest.contains(" if ") => {
            let sources = (0..).map(SourceId).take(trace.sources().len());
            sources.flat_map(|source| session.texts.short_name(trace, source)).map(Into::into).collect()
        }
        Completion::Location => {
            let (word, names) = in_expression(session, rest)?;
            let is_attribute = rest[..rest.len() - word.len()].ends_with('.');
            let there = if is_attribute { Vec::new() } else { variables_at(session, rest)? };
            return Ok((word, [names, there].concat()));
        }
        Completion::Expression => return in_expression(session, rest),
    };
    Ok((rest, candidates))
}

/// The variables of the code at a breakpoint's line, which is seldom where the session is.
fn variables_at(session: &Session, location: &str) -> Result<Vec<String>> {
    let Some((file, line, _)) = split_location(location) else { return Ok(Vec::new()) };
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

//! `break`, `breakpoints` and `delete`.

use crate::breakpoints::{Breakpoint, Request};
use crate::sources::line_counts;
use crate::suggest::some_of;
use crate::{BreakpointRow, Error, Reply, Result, Session};

pub fn set(session: &mut Session, text: &str) -> Result<Reply> {
    if text.is_empty() {
        return list(session, text);
    }
    let request = Request::parse(text)?;
    let (trace, source) = (&session.timeline.trace, session.file(request.file)?);
    let (counts, line) = (line_counts(trace, source), request.line);
    if !counts.contains_key(&line) {
        let around = [counts.range(..line).next_back(), counts.range(line..).next()];
        let remedy = match around.map(|entry| entry.map(|(line, _)| line)) {
            [Some(above), Some(below)] => {
                format!("the nearest lines that did are {above} and {below}")
            }
            [Some(only), None] | [None, Some(only)] => {
                format!("the nearest line that did is {only}")
            }
            [None, None] => "nor did any other line of that file".into(),
        };
        let file = session.texts.short_name(trace, source)?;
        let unless = if trace.metadata().gaps.is_empty() { "" } else { ", unless in a gap of this trace" };
        return Err(Error::NotFound(format!("{file}:{line} never ran{unless}; {remedy}")));
    }
    let breakpoint = Breakpoint::new(source, &request)?;
    let described = row(session, 0, &breakpoint)?;
    Ok(Reply::Breakpoint(BreakpointRow { id: session.breakpoints.add(breakpoint), ..described }))
}

pub fn list(session: &mut Session, _: &str) -> Result<Reply> {
    let rows = session.breakpoints.all.iter().map(|(&id, breakpoint)| row(session, id, breakpoint));
    Ok(Reply::Breakpoints { breakpoints: rows.collect::<Result<_>>()? })
}

pub fn delete(session: &mut Session, text: &str) -> Result<Reply> {
    let all = &mut session.breakpoints.all;
    let known = |word: &str| {
        word.parse().ok().filter(|id| all.contains_key(id)).ok_or_else(|| {
            let remedy = match &all.keys().map(u32::to_string).collect::<Vec<_>>()[..] {
                [] => "none is set".into(),
                ids => format!("the ids are {}", some_of(ids)),
            };
            Error::NotFound(format!("there is no breakpoint {word}; {remedy}"))
        })
    };
    let deleted: Vec<u32> = match text {
        "" => all.keys().copied().collect(),
        _ => text.split_whitespace().map(known).collect::<Result<_>>()?,
    };
    all.retain(|id, _| !deleted.contains(id));
    Ok(Reply::Deleted { deleted })
}

fn row(session: &Session, id: u32, breakpoint: &Breakpoint) -> Result<BreakpointRow> {
    let Breakpoint { source, line, hit, .. } = *breakpoint;
    Ok(BreakpointRow {
        id,
        location: session.locate_line(source, line)?,
        runs: line_counts(&session.timeline.trace, source).get(&line).copied().unwrap_or(0),
        hit: hit.map(Into::into),
        condition: breakpoint.condition.as_ref().map(|(text, _)| text.clone()),
    })
}

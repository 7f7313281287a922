//! `list`.

use adb_trace::SourceId;
use rustc_hash::FxHashSet;

use crate::breakpoints::request::split_location;
use crate::sources::line_counts;
use crate::{Error, ListedLine, Listing, Reply, Result, Session};

/// How many lines are shown on each side of the one that is asked for.
const CONTEXT: u32 = 5;

pub fn list(session: &mut Session, text: &str) -> Result<Reply> {
    session.load_marks()?;
    let trace = &session.timeline.trace;
    let current = match session.timeline.nearest_frame(session.cursor.entry, session.cursor.position)? {
        Some(place) => Some((trace.code(place.code)?.source, place.line)),
        None => None,
    };
    let (source, first, last) = choose(session, text, current)?;
    let (file, texts) = (trace.source(source)?, session.texts.lines(trace, source)?);
    let counts = line_counts(trace, source);
    let places = session.breakpoints.all.iter().filter(|it| it.enabled).map(|it| &it.trigger.location);
    let broken: FxHashSet<_> =
        places.filter(|it| it.file.as_ref() == Some(&file.path)).flat_map(|it| it.line).collect();
    let lines: Vec<_> = (first.max(1)..=last)
        .zip(texts.from(first.max(1)))
        .map(|(line, text)| ListedLine {
            line,
            source: text.into(),
            runs: counts.get(&line).copied().unwrap_or(0),
            current: current == Some((source, line)),
            breakpoint: broken.contains(&line),
        })
        .collect();
    if lines.is_empty() {
        let name = session.texts.short_name(trace, source)?;
        return Err(Error::NotFound(match texts.count() {
            0 if trace.metadata().dropped.source => format!("the text of {name} was dropped from this copy"),
            0 => format!("the trace has no text for {name}, which was empty or could not be read"),
            length => format!("{name} ends at line {length}; `list .` shows the current line"),
        }));
    }
    let listing = Listing { file: file.path.clone(), modified: file.modified, lines };
    session.cursor.listed = Some((source, last.saturating_add(1)));
    Ok(Reply::Listing(listing))
}

/// The file to list, and its first and last line.
fn choose(session: &Session, text: &str, current: Option<(SourceId, u32)>) -> Result<(SourceId, u32, u32)> {
    let from = |source, first: u32| (source, first, first.saturating_add(2 * CONTEXT));
    let around = |source, line: u32| from(source, line.saturating_sub(CONTEXT).max(1));
    Ok(match (text, session.cursor.listed, current) {
        ("", Some((source, next)), _) => from(source, next),
        ("" | ".", _, Some((source, line))) => around(source, line),
        ("" | ".", _, None) => from(session.file(None)?, 1),
        _ => match split_location(text) {
            None => from(session.file(Some(text))?, 1),
            Some((file, line, "")) => around(session.file(file)?, line),
            Some((file, first, rest)) => {
                let last = rest.strip_prefix(',').and_then(|last| last.trim().parse().ok());
                let problem = || Error::usage("give the last line after the first, as in `10,30`");
                (session.file(file)?, first, last.filter(|&last| last >= first).ok_or_else(problem)?)
            }
        },
    })
}

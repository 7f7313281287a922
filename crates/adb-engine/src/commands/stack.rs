//! `where`, `up`, `down` and `frame`.

use adb_trace::SpanId;

use super::count;
use crate::session::Cursor;
use crate::timeline::Entry;
use crate::{Error, Level, Reply, Result, Session};

pub fn show(session: &mut Session, _: &str) -> Result<Reply> {
    Ok(Reply::Stack { position: session.cursor.position, stack: levels(session)? })
}

pub fn levels(session: &Session) -> Result<Vec<Level>> {
    levels_from(session, session.top(session.cursor.position)?)
}

pub fn levels_from(session: &Session, innermost: Entry) -> Result<Vec<Level>> {
    entries_from(session, innermost)?
        .into_iter()
        .enumerate()
        .map(|(index, entry)| level(session, index, entry))
        .collect()
}

pub fn up(session: &mut Session, times: &str) -> Result<Reply> {
    let outer = entries(session)?.into_iter().enumerate().skip(session.cursor.level + 1);
    let target = outer.filter(|(_, entry)| entry.place().is_some()).take(count(times)?).last();
    let message = "there is no frame further up; `where` shows the stack";
    choose(session, target.ok_or_else(|| Error::NotFound(message.into()))?)
}

pub fn down(session: &mut Session, times: &str) -> Result<Reply> {
    let inner = entries(session)?.into_iter().enumerate().take(session.cursor.level).rev();
    let stops = inner.filter(|(index, entry)| entry.place().is_some() || *index == 0);
    let target = stops.take(count(times)?).last();
    let message = "there is no frame further down; `where` shows the stack";
    choose(session, target.ok_or_else(|| Error::NotFound(message.into()))?)
}

pub fn select(session: &mut Session, text: &str) -> Result<Reply> {
    let entries = entries(session)?;
    let index = if text.is_empty() { Some(session.cursor.level) } else { text.parse().ok() };
    let target = index.and_then(|index| Some((index, *entries.get(index)?)));
    let problem = || Error::usage(format!("give a level from 0 to {}", entries.len() - 1));
    choose(session, target.ok_or_else(problem)?)
}

fn choose(session: &mut Session, (index, entry): (usize, Entry)) -> Result<Reply> {
    let frame = Level { selected: true, ..level(session, index, entry)? };
    session.cursor = Cursor { entry, level: index, listed: None, ..session.cursor };
    Ok(Reply::Selected { frame })
}

fn entries(session: &Session) -> Result<Vec<Entry>> {
    entries_from(session, session.top(session.cursor.position)?)
}

/// The whole stack. The process is around everything, so it is left out unless it is all there is.
fn entries_from(session: &Session, innermost: Entry) -> Result<Vec<Entry>> {
    let mut entries: Vec<_> = session.timeline.stack(innermost, session.cursor.position).collect::<Result<_>>()?;
    if let [_, .., Entry::Span(SpanId::PROCESS)] = entries[..] {
        entries.pop();
    }
    Ok(entries)
}

fn level(session: &Session, index: usize, entry: Entry) -> Result<Level> {
    let trace = &session.timeline.trace;
    let (kind, name, task, step) = match entry {
        Entry::Frame(place, _) => ("frame", &trace.code(place.code)?.name, None, None),
        Entry::Span(id) => {
            let span = trace.span(id)?;
            (span.kind.into(), &span.name, session.task_number(id), span.step)
        }
    };
    let (location, selected) = (session.locate(entry.place())?, index == session.cursor.level);
    Ok(Level { index, kind, name: name.clone(), location, task, step, selected })
}

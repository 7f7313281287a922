//! Setting, listing and changing breakpoints, and `hits`.

use std::collections::BTreeSet;

use crate::breakpoints::request::{Setting, Typed, is_at_settings, split_word};
use crate::breakpoints::{Breakpoint, Room, Values};
use crate::timeline::Timeline;
use crate::{ConditionTrouble, Error, HitRow, Hits, Reason, Reply, Result, Session, Stop};

pub fn set(session: &mut Session, text: &str) -> Result<Reply> {
    if text.is_empty() {
        return list(session, text);
    }
    let mut breakpoint = session.breakpoint(text)?;
    breakpoint.id = session.breakpoints.next_id();
    let row = breakpoint.row(&session.timeline);
    session.breakpoints.all.push(breakpoint);
    Ok(Reply::Breakpoint(row.into()))
}

pub fn list(session: &mut Session, _: &str) -> Result<Reply> {
    change(session, "", |_, _| Ok(()))
}

pub fn enable(session: &mut Session, ids: &str, enabled: bool) -> Result<Reply> {
    change(session, ids, |_, breakpoint| {
        breakpoint.enabled = enabled;
        Ok(())
    })
}

pub fn edit(session: &mut Session, text: &str) -> Result<Reply> {
    let mut rest = text;
    while !is_at_settings(rest) {
        // Here a comma is between two ids, and not before a condition.
        rest = split_word(rest).1.trim_start_matches([',', ' ']);
    }
    let (ids, settings) = (text[..text.len() - rest.len()].trim_end(), Setting::parse_all(rest)?);
    if ids.is_empty() || settings.is_empty() {
        return Err(Error::usage("say which breakpoints, and what to change"));
    }
    apply(session, ids, &settings)
}

pub fn condition(session: &mut Session, text: &str) -> Result<Reply> {
    let (id, expression) = split_id(text)?;
    apply(session, id, &[Setting::condition(expression)?])
}

pub fn delete(session: &mut Session, ids: &str) -> Result<Reply> {
    let (chosen, all) = (choose(session, ids)?, &mut session.breakpoints.all);
    let mut indexes = 0..;
    let deleted = all.extract_if(.., |_| indexes.next().is_some_and(|index| chosen.contains(&index)));
    Ok(Reply::Deleted { deleted: deleted.map(|breakpoint| breakpoint.id).collect() })
}

pub fn hits(session: &mut Session, text: &str) -> Result<Reply> {
    let (id, expression) = split_id(text)?;
    let expression = (!expression.is_empty()).then(|| Typed::expression(expression)).transpose()?;
    session.load_marks()?;
    let (index, timeline) = (session.breakpoints.index_of(id)?, &session.timeline);
    let row = session.breakpoints.all[index].row(timeline);
    let default = if row.log.is_some() { Values::None } else { Values::Telling };
    let values = expression.as_ref().map_or(default, Values::Of);

    let (mut hits, mut omitted, mut room, mut trouble) = (Vec::new(), 0, Room::default(), ConditionTrouble::default());
    for chunk in timeline.trace.chunks(timeline.whole()) {
        for position in session.breakpoints.all[index].hits_in(timeline, chunk)?.to_vec() {
            if room.is_full() {
                omitted += 1;
                continue;
            }
            timeline.check_interrupt()?;
            timeline.trace.renew_allowance();
            let hit = HitRow {
                number: row.hit.unwrap_or(1) + hits.len() as u64,
                stop: Stop { breakpoints: vec![row.id], ..session.stop(position, Reason::Breakpoint)? },
                log: session.breakpoints.all[index].message(timeline, position)?,
                happening: session.happening(&row.trigger, position, values)?,
            };
            room.take(size_of_text(&hit));
            hits.push(hit);
        }
        session.breakpoints.all[index].report(chunk, &timeline.whole(), &mut trouble);
    }
    let conditions = Vec::from_iter(session.breakpoints.all[index].explain(timeline, trouble));
    Ok(Reply::Hits(Hits { breakpoint: row, hits, omitted, conditions }.into()))
}

/// The bytes of the parts of a hit that the trace can make long.
fn size_of_text(HitRow { stop, log, happening, .. }: &HitRow) -> usize {
    let values = happening.values.iter().flat_map(|it| it.value.iter().map(|it| &it.repr).chain(&it.missing));
    let sources = happening.transition.iter().flat_map(|it| &it.from).flat_map(|source| &source.node);
    let changes = happening.changes.iter().flat_map(|it| it.by.iter().chain([&it.key]).chain(&it.location.source));
    let place = [&stop.name, &stop.node, &stop.location.file, &stop.location.source].into_iter().flatten();
    values.chain(sources).chain(changes).chain(place).chain(log.iter().map(|log| &log.text)).map(String::len).sum()
}

fn split_id(text: &str) -> Result<(&str, &str)> {
    Some(split_word(text))
        .filter(|(id, _)| !id.is_empty())
        .ok_or_else(|| Error::usage("the breakpoint's id is missing"))
}

/// Gives some breakpoints the same settings, unless one of them refuses those.
fn apply(session: &mut Session, ids: &str, settings: &[Setting]) -> Result<Reply> {
    change(session, ids, |timeline, breakpoint| breakpoint.vet(timeline, settings))?;
    change(session, ids, |timeline, breakpoint| breakpoint.set(timeline, settings))
}

/// Changes some breakpoints, and lists them.
fn change(
    session: &mut Session,
    ids: &str,
    change: impl Fn(&Timeline, &mut Breakpoint) -> Result<()>,
) -> Result<Reply> {
    let rows = choose(session, ids)?.into_iter().map(|index| {
        change(&session.timeline, &mut session.breakpoints.all[index])?;
        Ok(session.breakpoints.all[index].row(&session.timeline))
    });
    Ok(Reply::Breakpoints { breakpoints: rows.collect::<Result<_>>()? })
}

/// The indexes of the breakpoints that some ids name. No id, or `all`, names them all.
fn choose(session: &mut Session, ids: &str) -> Result<BTreeSet<usize>> {
    session.load_marks()?;
    match ids {
        "" | "all" => Ok((0..session.breakpoints.all.len()).collect()),
        ids => ids.replace(',', " ").split_whitespace().map(|id| session.breakpoints.index_of(id)).collect(),
    }
}

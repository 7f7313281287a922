//! `last` and `history`.

mod parameter;
mod rows;
mod search;
mod trail;

use std::cmp::Reverse;

use adb_expr::{Doubt, Expr};
use adb_trace::Position;

use self::parameter::InState;
use self::rows::Entry;
use self::search::{Branches, Search};
pub use self::trail::Trail;
use crate::scope::View;
use crate::{Error, History, LastChange, NumberedChange, Reason, Reply, Result, Session};

/// How many changes `history` shows at once.
const PAGE: usize = 100;

pub fn last(session: &mut Session, text: &str) -> Result<Reply> {
    let trail = Trail::of(session, text);
    let (text, expression) = (trail.expression.clone(), parse(&trail.expression)?);
    let mut search = Search::new(session, trail.view(&session.timeline), &text, &expression, Branches::Own)?;
    let (mut found, mut doubt) = search.last(trail.until)?;
    let in_state = search.in_state()?.filter(|it| found.as_ref().is_none_or(|entry| entry.edit.position <= it.call));
    if let Some(InState { text, expression, call }) = &in_state {
        search = Search::new(session, search.view, text, expression, Branches::Own)?;
        (found, doubt) = search.last(trail.until.min(*call))?;
    }
    let Some(entry) = found else {
        search.explain_silence()?;
        return Err(Error::NotFound(search.nothing_earlier(doubt)));
    };
    let (followed, change) = (search.followed(doubt), search.row(&entry)?);
    let stop = session.go_to(change.site.position, Reason::Change)?;
    session.trail = Some(Trail { until: change.shown_at.saturating_sub(1), stop: stop.position, ..trail });
    Ok(Reply::LastChange(LastChange { stop, followed, change }.into()))
}

pub fn history(session: &mut Session, text: &str) -> Result<Reply> {
    let page = text.rsplit_once(" from ").filter(|(_, number)| number.trim().bytes().all(|it| it.is_ascii_digit()));
    let (text, first) = match page {
        Some((text, number)) => (text.trim(), Some(super::count(number.trim())?)),
        None => (text, None),
    };
    let expression = parse(text)?;
    let mut search = Search::new(session, session.view(), text, &expression, Branches::All)?;
    let (mut entries, mut doubt) = search.all()?;
    let in_state = search.in_state()?.filter(|_| entries.len() == 1);
    if let Some(InState { text, expression, .. }) = &in_state {
        search = Search::new(session, search.view, text, expression, Branches::All)?;
        (entries, doubt) = search.all()?;
    }
    let total = entries.len();
    if total == 0 {
        search.explain_silence()?;
    }
    if let Some(first) = first.filter(|&first| first > total) {
        return Err(Error::usage(format!("there is no change {first}, as `{text}` has {total}")));
    }
    let is_shown = |number: usize| match first {
        Some(first) => (first..first + PAGE).contains(&number),
        None => number <= PAGE / 2 || number + PAGE / 2 > total,
    };
    let shown = (1..).zip(&entries).filter(|&(number, _)| is_shown(number));
    let changes = shown.map(|(number, entry)| Ok(NumberedChange { number, change: search.row(entry)? }));
    let changes = changes.collect::<Result<Vec<_>>>()?;
    let omitted = total - changes.len();
    Ok(Reply::History(History { followed: search.followed(doubt), changes, total, omitted }.into()))
}

/// The first position that shows each change of an expression, whose names are meant as in a view.
/// With whether those are certainly all.
pub fn change_positions(session: &Session, view: View<'_>, text: &str) -> Result<(Vec<Position>, bool)> {
    let (expression, mut positions, mut is_whole) = (parse(text)?, Vec::new(), true);
    let search = Search::new(session, view, text, &expression, Branches::All)?;
    for track in &search.tracks {
        let doubt = track.subject.changes(track.within.clone(), |edit| positions.push(edit.position))?;
        // What is yet to come is no gap.
        is_whole &= doubt.is_none_or(|doubt| doubt == Doubt::Interval && session.timeline.is_growing);
    }
    match positions.is_empty().then(|| search.explain_silence()) {
        // A running program may yet bind it.
        Some(Err(Error::Expression(_))) if session.timeline.is_growing => Ok((positions, is_whole)),
        Some(Err(error)) => Err(error),
        _ => Ok((positions, is_whole)),
    }
}

fn parse(text: &str) -> Result<Expr> {
    if text.is_empty() {
        return Err(Error::usage("the expression is missing"));
    }
    Ok(Expr::parse(text)?)
}

impl Search<'_> {
    /// The latest change that shows at a position, and why a later one may be missing.
    fn last(&self, position: Position) -> Result<(Option<Entry>, Option<Doubt>)> {
        let begun = self.tracks.iter().enumerate().filter(|(_, track)| track.within.start < position);
        let mut tracks = Vec::from_iter(begun);
        tracks.sort_by_key(|(_, track)| Reverse(track.within.end));
        // Of several threads, `$state` means the one at the cursor.
        tracks.retain(|&(index, _)| self.current.is_none_or(|current| current == index));
        let (mut latest, mut doubts) = (None::<Entry>, Vec::new());
        for (index, track) in tracks {
            let known = latest.as_ref().map_or(0, |entry| entry.edit.position);
            if track.within.end <= known {
                break;
            }
            let (change, doubt) = track.subject.last_change(position.min(track.within.end.saturating_sub(1)))?;
            doubts.extend(doubt);
            latest = change.filter(|edit| edit.position > known).map(|edit| Entry::of(index, edit)).or(latest);
        }
        Ok((latest, doubts.into_iter().min()))
    }

    /// Every change in order, and for a key of the state the writes that made none.
    fn all(&self) -> Result<(Vec<Entry>, Option<Doubt>)> {
        let (mut entries, mut doubts) = (Vec::new(), Vec::new());
        for (index, track) in self.tracks.iter().enumerate() {
            let first = entries.len();
            let add = |edit| entries.push(Entry::of(index, edit));
            doubts.extend(track.subject.changes(track.within.clone(), add)?);
            let idle = self.idle_writes(index, &entries[first..]);
            entries.extend(idle);
        }
        entries.sort_by_key(|entry| entry.edit.position);
        Ok((entries, doubts.into_iter().min()))
    }
}

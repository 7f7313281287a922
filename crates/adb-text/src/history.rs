//! `last` and `history`.

use adb_engine::{ChangeKind, ChangeRow, ChangeSite, Difference, Followed, History, LastChange, Shown, WriteRow};

use super::code::{place, stop};
use super::page::*;
use super::units::count;
use super::values::{brief, mark};

/// A write that begins further into a raw return may be cut off with it.
const IN_SIGHT: usize = 60;

pub fn last(page: &mut Page, reply: &LastChange) {
    stop(page, &reply.stop);
    heading(page, &reply.followed).put(PLAIN, " ");
    match reply.change.kind {
        ChangeKind::Set => page.put(PLAIN, "is set here"),
        ChangeKind::InPlace => page.put(PLAIN, "is changed in place here"),
        ChangeKind::Call => page.put(PLAIN, "is bound by this call"),
        ChangeKind::Unattributed => page.put(PLAIN, "is changed after this, by no line that the trace can name"),
        ChangeKind::Eval => page.put(PLAIN, "is changed here by a debugger's `eval`"),
        ChangeKind::Found => page.put(PLAIN, "is first seen with this value here"),
        ChangeKind::Loaded => page.put(PLAIN, "has this value as the run begins"),
        _ => page.put(PLAIN, "is written here"),
    };
    page.put(FAINT, format!(", as @{} shows", reply.change.shown_at)).end();
    details(page, &reply.change, 2);
    caveat(page, &reply.followed);
}

pub fn show(page: &mut Page, reply: &History) {
    let mut total = count(reply.total, "change");
    if reply.changes.iter().any(|row| !row.change.changed) {
        total += ", counting writes that made none";
    }
    heading(page, &reply.followed).put(FAINT, format!(": {total}")).end();
    let (width, mut next) = (widest(reply.changes.iter().map(|row| row.number.to_string())), 1);
    for row in &reply.changes {
        gap(page, &reply.followed, next, row.number);
        page.put(FAINT, format!("{:>width$}  ", row.number));
        summary(page, &row.change);
        details(page, &row.change, width + 4);
        next = row.number + 1;
    }
    gap(page, &reply.followed, next, reply.total + 1);
    caveat(page, &reply.followed);
}

fn heading<'a>(page: &'a mut Page, followed: &Followed) -> &'a mut Page {
    let meaning = followed.meaning.as_ref().map(|meaning| format!(" ({meaning})")).unwrap_or_default();
    page.put(NAME, &followed.expression).put(FAINT, meaning)
}

fn caveat(page: &mut Page, followed: &Followed) {
    if !followed.certainty.certain {
        page.put(WARNING, "There may be changes that the trace lacks.").put(WARNING, mark(followed.certainty)).end();
    }
}

/// Stands for the changes from `first` up to `next`.
fn gap(page: &mut Page, followed: &Followed, first: usize, next: usize) {
    if next > first {
        let (left_out, expression) = (count(next - first, "change"), &followed.expression);
        page.put(FAINT, format!("… {left_out} left out; see `history {expression} from {first}`")).end();
    }
}

fn summary(page: &mut Page, change: &ChangeRow) {
    let is_shared = by_writer(change).count() > 1;
    page.put(STRONG, format!("@{}  ", if is_shared { change.shown_at } else { change.site.position }));
    if let Some(thread) = &change.thread_id {
        page.put(FAINT, format!("thread {thread}  "));
    }
    if let Some(step @ 0..) = change.step {
        page.put(FAINT, format!("step {step}  "));
    }
    if is_shared {
        page.put(PLAIN, count(change.writes.len() + change.more_writes, "write")).end();
        return;
    }
    site(page, &change.site, change.writes.first().map(|write| &write.writer).or(change.site.node.as_ref()));
    match change.kind {
        ChangeKind::InPlace => page.put(WARNING, "in place  "),
        ChangeKind::Call => page.put(FAINT, "by the call  "),
        ChangeKind::Unattributed => page.put(FAINT, "by no line that the trace can name"),
        ChangeKind::Eval => page.put(WARNING, "by a debugger's `eval`"),
        ChangeKind::Found => page.put(FAINT, "as first seen  "),
        ChangeKind::Loaded => page.put(FAINT, "as the run began"),
        _ => page,
    };
    page.fit(FAINT, change.site.location.source.as_deref().unwrap_or_default().trim(), 0).end();
}

fn site(page: &mut Page, site: &ChangeSite, actor: Option<&String>) {
    if let Some(actor) = actor {
        page.put(GRAPH, actor).put(PLAIN, "  ");
    }
    if site.location.line.is_some() {
        place(page, &site.location).put(PLAIN, "  ");
    }
}

fn details(page: &mut Page, change: &ChangeRow, indent: usize) {
    let is_shared = by_writer(change).count() > 1;
    for rows in by_writer(change) {
        if let Some(row) = rows.first().filter(|_| is_shared) {
            site(page.tab(indent).put(STRONG, format!("@{}  ", row.site.position)), &row.site, Some(&row.writer));
            let is_idle = change.changed && rows.iter().all(|row| row.changed_nothing);
            page.put(WARNING, if is_idle { "changed nothing" } else { "" }).end();
        }
        writes(page, rows, indent + if is_shared { 2 } else { 0 });
    }
    if change.more_writes > 0 {
        page.tab(indent)
            .put(FAINT, format!("… {}; `tasks` lists the writers", count(change.more_writes, "more write")));
        page.end();
    }
    page.tab(indent);
    match (change.kind, &change.after) {
        (ChangeKind::Uncommitted, _) => _ = page.put(WARNING, "no recorded checkpoint took this in").end(),
        (ChangeKind::WriteInPlace, after) => {
            value(page.put(WARNING, "changed nothing more than was changed in place: "), after.as_ref());
        }
        (_, after) if !change.changed => value(page.put(WARNING, "changed nothing: still "), after.as_ref()),
        (_, after) if change.differences.is_empty() => transition(page, change.before.as_ref(), after.as_ref()),
        _ => change.differences.iter().for_each(|part| difference(page.tab(indent), part)),
    }
    if change.more_differences {
        let at = change.shown_at;
        page.tab(indent).put(FAINT, format!("… and more; `print` it at @{} and @{at}", at.saturating_sub(1))).end();
    }
    if let Some([from, until]) = change.interval {
        page.tab(indent).put(WARNING, format!("only bracketed: it happened between @{from} and @{until}")).end();
    }
}

fn by_writer(change: &ChangeRow) -> impl Iterator<Item = &[WriteRow]> {
    change.writes.chunk_by(|one, other| (one.site.position, &one.writer) == (other.site.position, &other.writer))
}

/// One writer's raw return, and its writes unless that shows them plainly.
fn writes(page: &mut Page, writes: &[WriteRow], indent: usize) {
    let Some(WriteRow { returned, site, .. }) = writes.first() else { return };
    if let Some(returned) = returned {
        brief(page.tab(indent).put(FAINT, if site.task.is_some() { "returned " } else { "gave " }), PLAIN, returned);
    }
    for write in writes {
        let start = returned.as_ref().and_then(|returned| returned.repr.find(&write.value.repr));
        if start.is_none_or(|start| start > IN_SIGHT) {
            brief(page.tab(indent).put(FAINT, format!("wrote {} = ", write.key)), PLAIN, &write.value);
        }
    }
}

fn difference(page: &mut Page, Difference { path, before, after }: &Difference) {
    let path = if path.is_empty() { String::new() } else { format!("{path} ") };
    match (before, after) {
        (None, Some(added)) => brief(page.put(GOOD, "+ ").put(NAME, path), PLAIN, added),
        (Some(removed), None) => brief(page.put(BAD, "- ").put(NAME, path), PLAIN, removed),
        _ => transition(page.put(NAME, path), before.as_ref(), after.as_ref()),
    }
}

/// On one line if the old value is short, and otherwise the new under the old.
fn transition(page: &mut Page, before: Option<&Shown>, after: Option<&Shown>) {
    const SHORT: usize = 60;
    let indent = page.column();
    match before {
        Some(before) if before.repr.len() > SHORT => {
            brief(page, PLAIN, before);
            page.tab(indent)
        }
        Some(before) => page.put(PLAIN, &before.repr).put(WARNING, mark(before.certainty)).put(PLAIN, " "),
        None => page.put(FAINT, "no value "),
    };
    value(page.put(FAINT, "→ "), after);
}

fn value(page: &mut Page, value: Option<&Shown>) {
    match value {
        Some(value) => brief(page, PLAIN, value),
        None => _ = page.put(FAINT, "no value").end(),
    }
}

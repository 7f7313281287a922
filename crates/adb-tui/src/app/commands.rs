//! Running the session's commands, and what follows on the screen.

use adb_engine::{Error, Found, LastChange, Movement, Reason, Reply, Shown};
use adb_text::units::count;
use adb_text::{BAD, FAINT, GOOD, NAME, PLAIN, Page, WARNING, mark};
use adb_trace::Position;

use super::{App, Request};
use crate::Interface;
use crate::panes::line;
use crate::state::Tab;

/// How a move came about.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Gait {
    /// A line or so on, or along the jumps: there is nothing to undo.
    Step,
    Jump,
    /// The user is reading a pane, which stays in front.
    Browse,
    /// The same, in the middle of a drag.
    Scrub,
}

impl App {
    pub(super) fn step(&mut self, command: &str) {
        self.run_quietly(command, Gait::Step);
    }

    pub(super) fn jump(&mut self, command: &str) {
        self.run_quietly(command, Gait::Jump);
    }

    pub(super) fn go_to(&mut self, position: Position) {
        self.jump(&format!("goto {position}"));
    }

    /// Goes to where a row or the timeline points. A drag is one jump.
    pub(super) fn browse_to(&mut self, position: Position, is_dragging: bool) {
        self.run_quietly(&format!("goto {position}"), if is_dragging { Gait::Scrub } else { Gait::Browse });
    }

    /// Runs a command that changes what is set or selected.
    pub(super) fn set(&mut self, command: &str) {
        self.run_quietly(command, Gait::Browse);
    }

    /// Runs a command for the console, which comes forward if the reply is to be read.
    pub(super) fn converse(&mut self, command: &str) {
        let reply = self.execute(command, Gait::Jump);
        let is_told = |reply: &Reply| match reply {
            Reply::Moved(movement) => movement.logs.len() <= 1,
            reply => {
                matches!(reply, Reply::Listing(_) | Reply::Selected { .. } | Reply::Quit {}) || self.notice.is_some()
            }
        };
        if reply.as_ref().is_ok_and(|reply| !is_told(reply)) {
            self.tabs.focus_on(Tab::Console);
        }
        self.board.log(command, reply);
    }

    /// Only what does not fit in a notice goes to the console.
    fn run_quietly(&mut self, command: &str, gait: Gait) {
        let reply = self.execute(command, gait);
        let has_more = match &reply {
            Ok(Reply::Moved(movement)) => !movement.logs.is_empty() || !movement.conditions.is_empty(),
            reply => matches!(reply, Ok(Reply::LastChange(_) | Reply::Found(_))),
        };
        if has_more {
            self.board.log(command, reply);
        }
    }

    fn execute(&mut self, command: &str, gait: Gait) -> Result<Reply, String> {
        let (origin, level) =
            (self.session.position(), self.session.stack().into_iter().flatten().find(|it| it.selected));
        let outcome = self.session.execute(command);
        self.forget_interruption();
        match &outcome {
            Ok(reply) => {
                let left = level.map(|level| level.name).unwrap_or_default();
                self.notice = Some(line(|page| notice(page.tab(1), reply, &left))).filter(|notice| notice.width() > 1);
                self.follow(reply, origin, gait);
            }
            Err(Error::Interrupted) => self.say("Cancelled. The position has not changed."),
            Err(error) => self.complain(&error.to_string()),
        }
        self.panes[Tab::Console as usize].outdate(false);
        outcome.map_err(|error| error.to_string())
    }

    fn follow(&mut self, reply: &Reply, origin: Position, gait: Gait) {
        match reply {
            Reply::Quit {} => self.request = Some(Request::Quit),
            Reply::Selected { .. } => self.look_at(None),
            Reply::Listing(listing) => {
                let middle = listing.lines.get(listing.lines.len() / 2).map_or(1, |line| line.line);
                self.look_at(Some((listing.file.clone(), middle)));
                self.tabs.focus_on(Tab::Source);
            }
            Reply::Breakpoint(_)
            | Reply::Breakpoints { .. }
            | Reply::Deleted { .. }
            | Reply::Watch(_)
            | Reply::Unwatched { .. } => {
                self.has_hits_to_count = true;
                self.outdate(false);
                self.save();
            }
            _ if self.session.position() != origin => self.arrive(origin, gait),
            Reply::Moved(_) => self.look_at(None),
            _ => {}
        }
    }

    fn look_at(&mut self, listed: Option<(String, u32)>) {
        self.board.listed = listed;
        self.outdate(true);
    }

    fn arrive(&mut self, origin: Position, gait: Gait) {
        self.look_at(None);
        let (position, findings) = (self.session.position(), self.board.findings());
        self.ruler.follow(position);
        if findings.get(self.finding).is_some_and(|shown| shown.position != position) {
            self.finding = findings.iter().position(|finding| finding.position == position).unwrap_or(self.finding);
        }
        if matches!(gait, Gait::Jump | Gait::Browse) {
            self.jumps.leave(origin);
        }
        let is_on_a_line = self.session.situation(position).is_ok_and(|here| here.stop.kind == Some("line"));
        let was_on_a_line = std::mem::replace(&mut self.is_on_a_line, is_on_a_line);
        if !is_on_a_line || self.tabs.is_maximised || gait == Gait::Scrub {
            return;
        }
        for tab in [Tab::Source, Tab::Variables] {
            let group = self.layout.groups[self.layout.group_of(tab)].tabs;
            let front = self.tabs.front(group);
            // Stepping with State or Watches in front is how one sees them change.
            let is_watched = gait == Gait::Step && was_on_a_line && front.shows_values();
            if !(is_watched || gait == Gait::Browse && front == self.tabs.focus) {
                self.tabs.bring_forward(tab, group);
            }
        }
    }
}

/// What a reply says in one line, if that is enough. `left` is the level of the stack that was selected.
fn notice(page: &mut Page, reply: &Reply, left: &str) {
    match reply {
        Reply::Moved(movement) => moved(page, movement, left),
        Reply::LastChange(change) => changed(page, change),
        Reply::Found(found) => self::found(page, found),
        Reply::Breakpoint(_) | Reply::Deleted { .. } | Reply::Unwatched { .. } | Reply::Watch(_) => {
            adb_text::reply(page, reply)
        }
        _ => {}
    }
}

fn value(page: &mut Page, value: &Shown) {
    page.put(WARNING, mark(value.certainty).trim_start()).put(PLAIN, if value.certainty.certain { "" } else { " " });
    let short = value.repr.char_indices().nth(60).map(|(end, _)| format!("{}…", &value.repr[..end]));
    page.put(PLAIN, short.as_ref().unwrap_or(&value.repr));
}

fn moved(page: &mut Page, movement: &Movement, left: &str) {
    if let Some(trouble) = movement.conditions.first() {
        return adb_text::trouble(page, trouble);
    }
    match (movement.stop.reason, movement.stop.breakpoints.first()) {
        (Reason::Start, _) => page.put(PLAIN, "This is the start of the trace. "),
        (Reason::End, _) => page.put(PLAIN, "This is the end of the trace. "),
        (_, Some(id)) => page.put(BAD, format!("Breakpoint {id}. ")),
        _ => page,
    };
    // After `finish` the result is that of what was left, and not of the line that is now shown.
    let has_left = movement.stop.reason == Reason::Finish && (movement.returned.is_some() || movement.raised.is_some());
    page.put(NAME, if has_left { format!("{left}: ") } else { String::new() });
    movement.returned.iter().for_each(|returned| value(page.put(GOOD, "Returned "), returned));
    movement.raised.iter().for_each(|raised| value(page.put(BAD, "Raised "), &raised.exception));
    match &movement.logs[..] {
        [] => {}
        [log] => _ = page.put(FAINT, " Logged").put(WARNING, mark(log.certainty)).put(PLAIN, format!(": {}", log.text)),
        logs => _ = page.put(FAINT, format!(" The console has {}.", count(logs.len(), "logged message"))),
    }
}

fn changed(page: &mut Page, LastChange { followed, change, .. }: &LastChange) {
    let part = change.differences.first();
    let (before, after) = part.map_or((&change.before, &change.after), |part| (&part.before, &part.after));
    if let Some([start, end]) = change.interval {
        page.put(WARNING, format!("Somewhere from @{start} to @{end}, "));
    }
    page.put(NAME, &followed.expression).put(NAME, part.map_or("", |part| &part.path));
    page.put(WARNING, mark(followed.certainty))
        .put(PLAIN, if change.changed { " changes here: " } else { " is written here, and stays " });
    for (side, arrow) in [(before, " → "), (after, "")].into_iter().skip(usize::from(!change.changed)) {
        match side {
            Some(side) => value(page, side),
            None => _ = page.put(FAINT, "nothing"),
        }
        page.put(FAINT, arrow);
    }
}

fn found(page: &mut Page, Found { total, appearances, stop, .. }: &Found) {
    let Some(match_) = appearances.iter().find(|it| it.position == stop.position) else { return };
    let before = &match_.excerpt.before;
    let before =
        before.char_indices().nth_back(20).map_or(before.clone(), |(start, _)| format!("…{}", &before[start..]));
    page.put(PLAIN, format!("Match {} of {total}", match_.number)).put(FAINT, " (* next, # previous) ");
    page.put(NAME, match_.expression.as_deref().filter(|it| !it.is_empty()).unwrap_or(&match_.subject));
    page.put(WARNING, mark(match_.certainty))
        .put(FAINT, ": ")
        .put(PLAIN, before)
        .put(WARNING.bold(), &match_.excerpt.matched);
    let after = &match_.excerpt.after;
    page.put(PLAIN, after.char_indices().nth(20).map_or(after.clone(), |(end, _)| format!("{}…", &after[..end])));
}

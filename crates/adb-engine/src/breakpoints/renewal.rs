//! Carrying the breakpoints over to a trace that has grown, or to that of a restarted program.

use adb_trace::Position;
use rustc_hash::FxHashMap;
use similar::{DiffTag, TextDiff};

use super::Breakpoint;
use super::sites::Sites;
use crate::{BreakpointKind, Result, Session, Trigger};

/// The texts of the files that have breakpoints, by their paths.
pub type Texts = FxHashMap<String, String>;

impl Session {
    /// `kept` is the end of the trace before, if this one continues it.
    pub(crate) fn renew_breakpoints(&mut self, kept: Option<Position>) -> Result<()> {
        self.breakpoints.state_hits.take();
        if kept.is_none() {
            self.breakpoints.all.retain(|breakpoint| breakpoint.id >= 0);
            self.breakpoints.marks_seen = 0;
        }
        self.breakpoints.has_marks = false;
        let mut all = std::mem::take(&mut self.breakpoints.all);
        let outcome = all.iter_mut().filter(|it| it.id >= 0).try_for_each(|breakpoint| self.renew(breakpoint, kept));
        self.breakpoints.all = all;
        outcome.and_then(|()| self.load_marks())
    }

    pub(crate) fn renew(&self, breakpoint: &mut Breakpoint, kept: Option<Position>) -> Result<()> {
        let Trigger { kind, location, .. } = &mut breakpoint.trigger;
        let sites = match (*kind, location.file.as_deref().and_then(|path| self.source_at(path)).zip(location.line)) {
            (BreakpointKind::Line, Some((source, line))) => {
                *location = self.locate_line(source, line)?;
                Sites::Line(source, line)
            }
            (BreakpointKind::Line, None) => Sites::listed(Vec::new()),
            (BreakpointKind::Change, _) => {
                breakpoint.meant.take_if(|_| kept.is_none());
                Sites::listed(self.changes_now(breakpoint)?)
            }
            (BreakpointKind::Failure, _) => Sites::listed(self.failures()?),
            _ => return self.find_sites(breakpoint),
        };
        breakpoint.resite(sites, kept);
        Ok(())
    }

    pub(crate) fn texts_with_breakpoints(&self) -> Result<Texts> {
        let lines = self.breakpoints.all.iter().filter(|it| it.trigger.kind == BreakpointKind::Line);
        let files = lines.filter_map(|it| it.trigger.location.file.as_ref());
        let sources = files.filter_map(|path| Some((path, self.source_at(path)?)));
        sources
            .map(|(path, id)| Ok((path.clone(), self.texts.lines(&self.timeline.trace, id)?.text().into())))
            .collect()
    }

    /// Has each breakpoint follow its line through the edits since the files were `before`, and flags those that moved or changed.
    pub(crate) fn follow_edits(&mut self, before: &Texts) -> Result<()> {
        let after = self.texts_with_breakpoints()?;
        for breakpoint in self.breakpoints.all.iter_mut().filter(|it| it.trigger.kind == BreakpointKind::Line) {
            let location = &mut breakpoint.trigger.location;
            let Some((path, line)) = location.file.as_ref().zip(location.line.as_mut()) else { continue };
            let stale = match (before.get(path), after.get(path)) {
                (Some(before), Some(after)) => follow(before, after, line),
                _ => Some(Staleness::FileGone),
            };
            let lasting = breakpoint.stale.take().filter(|earlier| !matches!(earlier, Staleness::Moved { .. }));
            breakpoint.stale = stale.or(lasting);
        }
        self.renew_breakpoints(None)
    }
}

/// What an edit did to a breakpoint's line. A move is flagged until the next restart, and the rest until it is set anew.
#[derive(Debug, thiserror::Error)]
pub enum Staleness {
    #[error("an edit moved its line from {was}")]
    Moved { was: u32 },
    #[error("an edit changed its line {was}, which was `{text}`")]
    Changed { was: u32, text: String },
    #[error("an edit removed its line {was}, `{text}`")]
    Removed { was: u32, text: String },
    #[error("its file is gone")]
    FileGone,
}

/// After this, files are compared more roughly.
const PATIENCE: std::time::Duration = std::time::Duration::from_secs(1);

/// Says what became of a line, unless that is nothing.
fn follow(before: &str, after: &str, line: &mut u32) -> Option<Staleness> {
    let (diff, index, was) =
        (TextDiff::configure().timeout(PATIENCE).diff_lines(before, after), line.saturating_sub(1) as usize, *line);
    let (tag, old, new) = diff.ops().iter().map(|it| it.as_tag_tuple()).find(|(_, old, _)| old.contains(&index))?;
    *line = (new.start + (index - old.start).min(new.len().saturating_sub(1)) + 1) as u32;
    let text = before.lines().nth(index).unwrap_or_default().trim().into();
    match tag {
        DiffTag::Equal => (*line != was).then_some(Staleness::Moved { was }),
        DiffTag::Delete => Some(Staleness::Removed { was, text }),
        _ => Some(Staleness::Changed { was, text }),
    }
}

#[cfg(test)]
mod tests {
    use super::follow;

    fn check(after: &str, mut line: u32) -> (u32, String) {
        let flag = follow("a\nb\nc\n", after, &mut line);
        (line, flag.map(|it| it.to_string()).unwrap_or_default())
    }

    #[test]
    fn a_breakpoint_follows_its_line() {
        assert_eq!(check("a\nb\nc\nd\n", 2), (2, String::new()));
        assert_eq!(check("x\ny\na\nb\nc\n", 2), (4, "an edit moved its line from 2".into()));
        assert_eq!(check("x\na\nB\nc\n", 2), (3, "an edit changed its line 2, which was `b`".into()));
        assert_eq!(check("a\nc\n", 2), (2, "an edit removed its line 2, `b`".into()));
    }
}

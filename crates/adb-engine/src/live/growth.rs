//! Reading what the program has added to its trace.

use std::time::Instant;

use adb_link::Cause;
use adb_trace::Trace;

use super::Phase;
use super::pursuit::Pursuit;
use crate::goals::Goal;
use crate::session::Cursor;
use crate::timeline::Timeline;
use crate::{Result, Session};

impl Session {
    /// Takes up a program that has just been started or joined.
    pub(super) fn greet(&mut self) -> Result<()> {
        let live = self.live()?;
        live.phase = if live.program.as_own().is_some() { Phase::Held(Cause::Start) } else { Phase::Running };
        (live.first_turn, live.pursuit) = (live.options.first_turn.clone(), None);
        (live.armed, live.late, live.halted_at) = Default::default();
        live.forget_unclaimed();
        live.foreseen = Vec::from_iter(live.script.iter().map(|script| script.to_string_lossy().into_owned()));
        self.read_again()?;
        let present = self.timeline.present();
        self.cursor = Cursor::at(&self.timeline, present)?;
        let live = self.live()?;
        (live.checked, live.logged, live.next_look) = (present, present, Some(Instant::now()));
        if live.phase == Phase::Running {
            live.pursuit = Some(Pursuit::new(Goal::Hits(1), present));
            self.arm()?;
        }
        Ok(())
    }

    /// Opens the file anew. It may by now be a new part of the recording, or a new run.
    pub(super) fn read_again(&mut self) -> Result<()> {
        let live = self.live()?;
        let (mut trace, is_growing) = (Trace::open(&live.program.trace())?, !matches!(live.phase, Phase::Over(..)));
        let is_same = trace.metadata().id == self.timeline.trace.metadata().id;
        let kept = is_same.then(|| self.timeline.trace.end());
        if is_same {
            trace.inherit(&mut self.timeline.trace);
        }
        self.add_foreseen(&mut trace);
        let mut timeline = Timeline::new(trace)?;
        timeline.is_growing = is_growing;
        timeline.has_lines |= is_growing && timeline.trace.metadata().lines;
        self.replace_timeline(timeline);

        let live = self.live()?;
        live.edition.reading += 1;
        let mut pursuit = live.pursuit.take();
        if !is_same {
            (live.edition.file, live.checked, live.logged, live.halted_at) = (live.edition.file + 1, 0, 0, 0);
            pursuit.iter_mut().for_each(Pursuit::start_afresh);
            (self.cursor, self.previous) = (Cursor::at(&self.timeline, 0)?, None);
            self.watches.start_afresh();
        }
        let renewed = match &mut pursuit {
            Some(Pursuit { goal: Goal::Place { place, .. }, .. }) => self.renew(place, kept),
            _ => Ok(()),
        };
        self.live()?.pursuit = pursuit;
        renewed.and_then(|()| self.renew_breakpoints(kept))
    }
}

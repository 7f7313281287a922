//! Differences in how two programs ended.

use adb_trace::{Metadata, Position, SpanId, Status, Value};

use super::Explainer;
use crate::Result;
use crate::diff::DifferenceKind;
use crate::diff::pairing::{Suspect, What};
use crate::diff::values::Held;

impl<'a> Explainer<'a, '_> {
    pub(super) fn exit(&mut self, suspect: &Suspect<'a>) -> Result<()> {
        let [ours, theirs] = self.sides.map(|side| ending(side.trace.metadata()));
        let uncaught = |side: usize| self.sides[side].session.timeline.uncaught(&self.sides[side].session.heap());
        let exceptions = [uncaught(0)?, uncaught(1)?]
            .map(|it| it.map(|it| Held { value: Value::Object(it.exception), position: it.raised_at }));
        let found = self.contrast_exceptions(&exceptions)?;
        let is_news = !self.is_echo(&found);
        let message = match (ours == theirs, is_news) {
            (true, false) => return Ok(()),
            (true, true) => "The program failed with another exception.".into(),
            (false, _) => format!("The program {ours} in A and {theirs} in B."),
        };
        let halt = |side: usize| -> Result<_> {
            let raised_at = exceptions[side].as_ref().filter(|_| is_news).map(|it| it.position);
            Ok(raised_at.or(self.sides[side].session.last_stop()?.map(|stop| stop.position)))
        };
        let mut draft = match [halt(0)?, halt(1)?] {
            [None, None] => self.draft(suspect, DifferenceKind::Error, "exit", message)?,
            halts => self.draft(&self.at_halts(halts)?, DifferenceKind::Error, "exit", message)?,
        };
        if is_news {
            return self.tell(draft, exceptions.each_ref().map(Option::as_ref), &found);
        }
        [draft.a, draft.b] = [Some(self.quoted(&ours)?), Some(self.quoted(&theirs)?)];
        self.differences.push(draft);
        Ok(())
    }

    /// A run that went on is taken at the place where the other stopped.
    fn at_halts(&self, halts: [Option<Position>; 2]) -> Result<Suspect<'a>> {
        let twin = |side: usize| self.links.last_by(1 - side, halts[1 - side].unwrap_or(0))[side];
        let positions = [0, 1].map(|side| halts[side].unwrap_or_else(|| twin(side)));
        let span = |side: usize| -> Result<_> {
            Ok(self.sides[side].trace.step(positions[side])?.map_or(SpanId::PROCESS, |step| step.span))
        };
        Ok(Suspect { positions, sites: positions, units: [span(0)?, span(1)?], what: What::Ending })
    }
}

fn ending(recording: &Metadata) -> String {
    match (recording.status, recording.exit_code) {
        (_, Some(signal @ ..0)) => format!("was killed by signal {}", signal.unsigned_abs()),
        (Status::Unfinished, _) => "was cut off".into(),
        (_, Some(code)) => format!("exited with status {code}"),
        (status, None) => <&str>::from(status).into(),
    }
}

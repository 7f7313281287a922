//! What lets `last` go on from its own stop, where the expression's names may mean something else or nothing.
//!
//! It is kept in the command that Enter repeats, as a comment after the expression.

use adb_trace::Position;

use crate::scope::View;
use crate::timeline::Timeline;
use crate::{Result, Session};

const COMMAND: &str = "last ";
const COMMENT: &str = "  # again ";

pub struct Trail {
    pub expression: String,
    /// The position and the level of the stack at which the first `last` was given.
    origin: (Position, usize),
    /// Changes that first show after this position have been visited.
    pub until: Position,
}

impl Trail {
    /// The trail that led here, if the expression is the same or is left out. Otherwise one begins.
    pub fn of(session: &Session, text: &str) -> Self {
        let (cursor, expression) = (session.cursor, text.rsplit_once(COMMENT).map_or(text, |(typed, _)| typed));
        let kept = session.repetition.as_deref().and_then(|command| Self::read(command, cursor.position));
        let kept = kept.filter(|kept| cursor.level == 0 && (expression.is_empty() || expression == kept.expression));
        let origin = (cursor.position, cursor.level);
        kept.unwrap_or_else(|| Self { expression: expression.into(), origin, until: cursor.position })
    }

    /// Where the expression's names are looked up.
    pub fn view<'t>(&self, timeline: &'t Timeline) -> Result<View<'t>> {
        let (position, level) = self.origin;
        let innermost = timeline.innermost(position)?;
        let entry = timeline.stack(innermost, position).nth(level).transpose()?;
        Ok(View::new(timeline, position, entry.unwrap_or(innermost)))
    }

    pub fn keep(self, session: &mut Session) {
        let (Self { expression, origin: (origin, level), until }, stop) = (self, session.cursor.position);
        session.repetition = Some(format!("{COMMAND}{expression}{COMMENT}{origin} {level} {until} {stop}"));
    }

    fn read(command: &str, cursor: Position) -> Option<Self> {
        let (expression, numbers) = command.strip_prefix(COMMAND)?.rsplit_once(COMMENT)?;
        let numbers = numbers.split(' ').map(|number| number.parse().ok()).collect::<Option<Vec<Position>>>()?;
        let [origin, level, until, stop] = numbers[..] else { return None };
        let origin = (origin, level.try_into().ok()?);
        (stop == cursor).then(|| Self { expression: expression.into(), origin, until })
    }
}

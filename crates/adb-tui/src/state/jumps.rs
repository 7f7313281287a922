//! Back and forward through jumps, as in a browser.

use adb_trace::Position;

use super::Sense;

#[derive(Default)]
pub struct Jumps {
    behind: Vec<Position>,
    ahead: Vec<Position>,
}

impl Jumps {
    /// Notes a jump away from a position.
    pub fn leave(&mut self, position: Position) {
        self.ahead.clear();
        self.behind.push(position);
    }

    /// Where undoing or redoing a jump leads from here.
    pub fn retrace(&mut self, sense: Sense, here: Position) -> Option<Position> {
        let (from, to) = match sense {
            Sense::Forward => (&mut self.ahead, &mut self.behind),
            Sense::Backward => (&mut self.behind, &mut self.ahead),
        };
        let target = std::iter::from_fn(|| from.pop()).find(|&position| position != here)?;
        to.push(here);
        Some(target)
    }
}

//! How much of each value an album keeps.

/// A text is never cut shorter than its row shows it.
const SHORTEST_TEXT: usize = super::values::PREVIEW;

/// How many parts of one variable are read at most, and at least.
const MOST_PARTS: usize = 20_000;
const FEWEST_PARTS: usize = 100;

/// Each coarser grain keeps this many times less.
const FACTOR: usize = 4;

/// The limits on one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grain {
    /// How many characters of one text are kept.
    pub text: usize,
    /// How many parts are read for one variable, after which the rest of it stays folded.
    pub parts: usize,
}

impl Grain {
    /// The most that is ever kept, with texts of up to some length.
    pub fn finest(text: usize) -> Self {
        Self { text, parts: MOST_PARTS }
    }

    /// The next that keeps less: of texts, the longest of which has some length, and after that of containers.
    pub fn coarser(self, longest_text: usize) -> Option<Self> {
        let text = self.text.min(longest_text);
        if text > SHORTEST_TEXT {
            return Some(Self { text: (text / FACTOR).max(SHORTEST_TEXT), ..self });
        }
        (self.parts > FEWEST_PARTS).then_some(Self { parts: self.parts / FACTOR, ..self })
    }

    /// How many of a container's first and last parts are kept.
    pub(super) fn ends(self) -> (usize, usize) {
        let last = (self.parts / 50).clamp(1, 100);
        (4 * last, last)
    }
}

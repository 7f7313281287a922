//! What to keep first of a trace that is too long to keep whole.

use std::collections::BTreeSet;

use adb_trace::{Outcome, Position};

use crate::browse::Outline;
use crate::{Result, Session};

/// How many positions on each side of a landmark are wanted before any others.
const NEAR: u64 = 100;

/// The pieces of work and the positions that matter most.
pub struct Choice {
    /// Indexes into the outline, the most wanted first. Each comes after those around it.
    pub works: Vec<usize>,
    /// How many of those are around a landmark.
    pub works_at_landmarks: usize,
    /// The landmarks, and then the positions near them.
    pub near_landmarks: Vec<Position>,
    /// All other positions that are wanted, the most wanted first.
    pub others: Vec<Position>,
}

/// Positions without repeats, up to a number.
struct Wanted {
    seen: BTreeSet<Position>,
    end: Position,
    most: usize,
}

impl Wanted {
    /// Those that are new, in order of time, which is the order in which they are cheapest to read.
    fn take(&mut self, positions: impl IntoIterator<Item = Position>) -> Vec<Position> {
        let room = self.most.saturating_sub(self.seen.len());
        let mut new =
            Vec::from_iter(positions.into_iter().filter(|&it| it <= self.end && self.seen.insert(it)).take(room));
        new.sort_unstable();
        new
    }

    fn take_around(&mut self, centres: &[Position], reach: u64) -> Vec<Position> {
        let end = self.end;
        self.take(centres.iter().flat_map(|it| it.saturating_sub(reach)..=it.saturating_add(reach).min(end)))
    }
}

impl Session {
    /// Chooses at most so many pieces of work and positions: those at the landmarks, such as findings, then each task's
    /// and call's start and end, then ever more around all of these.
    pub fn choose(&self, landmarks: &[Position], most_works: usize, most_positions: usize) -> Result<Choice> {
        let (outline, end) = (self.outline(), self.timeline.trace.end());
        let marked = landmarks.iter().filter_map(|&at| self.work_at(at).transpose()).collect::<Result<Vec<_>>>()?;
        let works_at_landmarks = with_parents(&outline, marked.iter().copied(), most_works).len();
        let count = outline.all.len();
        let failed = (0..count).filter(|&index| !matches!(outline.all[index].end, Some((_, Outcome::Done))));
        // Of too many, the last are as telling as the first.
        let last = if count > most_works { count - most_works / 2 } else { count };
        let works =
            with_parents(&outline, marked.into_iter().chain(failed).chain(last..count).chain(0..last), most_works);

        let mut wanted = Wanted { seen: BTreeSet::new(), end, most: most_positions };
        let mut near_landmarks = wanted.take(landmarks.iter().copied().take(1));
        near_landmarks.extend(wanted.take(landmarks.iter().copied().chain([0, end])));
        let reach = NEAR.min((most_positions / (8 * landmarks.len().max(1))) as u64);
        near_landmarks.extend(wanted.take_around(landmarks, reach));

        let ends = works.iter().map(|&it| &outline.all[it]).flat_map(|it| [Some(it.start), it.end.map(|end| end.0)]);
        let ends = Vec::from_iter(ends.flatten());
        let mut others = wanted.take(ends.iter().copied());
        if end < most_positions as u64 {
            others.extend(wanted.take(0..=end));
        }
        let centres = [landmarks, &ends, &[0, end]].concat();
        for reach in (2..u64::BITS).map(|power| 1 << power).take_while(|&reach| reach / 2 <= end) {
            if wanted.seen.len() as u64 > end {
                break;
            }
            others.extend(wanted.take_around(&centres, reach));
        }
        Ok(Choice { works, works_at_landmarks, near_landmarks, others })
    }
}

fn with_parents(outline: &Outline, wanted: impl Iterator<Item = usize>, most: usize) -> Vec<usize> {
    let (mut works, mut is_in) = (Vec::new(), vec![false; outline.all.len()]);
    for index in wanted {
        let lineage = std::iter::successors(Some(index), |&it| outline.all[it].parent);
        let new = Vec::from_iter(lineage.take_while(|&it| !std::mem::replace(&mut is_in[it], true)));
        works.extend(new.into_iter().rev());
    }
    works.truncate(most);
    works
}

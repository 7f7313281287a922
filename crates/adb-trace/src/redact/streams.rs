//! Secrets that arrive in pieces, none of which gives them away.
//!
//! A model's tokens pass through events, chunk objects, variables and lists. Each such place is a *lane*, whose
//! successive texts are joined and searched. A secret that crosses a seam there taints its pieces for the positions
//! around them, so that their copies in other places are masked too.

use std::num::NonZeroUsize;
use std::ops::Range;

use lru::LruCache;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::known::FRAGMENT;
use super::placeholder::Found;
use super::reading::Reading;
use super::{Prose, Redactor};
use crate::{Bytes, Position, Value};

/// How much of a lane is carried into the next chunk, and for how many lanes.
const CARRIED_BYTES: usize = 64;
const CARRIED_LANES: NonZeroUsize = NonZeroUsize::new(2048).unwrap();

/// How far before a lane's first piece and after its last their copies are looked for.
const COPY_REACH: Position = 256;

/// A text that is built from the pieces ends in ever more of the secret. This much of it is masked, for so long.
const BEGINNING: usize = 6;
const BEGINNING_REACH: Position = 10_000;

/// Names a lane. Two that collide are merely searched as one.
pub type Lane = u64;

#[derive(Clone)]
pub struct Piece {
    pub text: Bytes,
    pub position: Position,
    /// Its index among its chunk's values, if it is in a [row](is_row).
    pub in_row: Option<u32>,
}

/// Most lanes have a single one.
pub type Pieces = SmallVec<[Piece; 1]>;

/// Whether a record's values are many texts, such as a list of tokens. One of those that equals a tainted piece
/// need not be a copy of it.
pub fn is_row(values: &[Value]) -> bool {
    values.len() >= 8 && values.iter().all(|value| matches!(value, Value::Short(..)))
}

/// One lane's pieces in one chunk.
pub struct Stretch {
    pub lane: Lane,
    /// The lane under which it goes on.
    pub continued_as: Lane,
    pub pieces: Pieces,
    /// Whether the pieces are surely parts of one text, so that it can reveal a secret and not only repeat one.
    pub is_one_text: bool,
}

struct Taint {
    positions: Range<Position>,
    found: Found,
}

pub struct Streams {
    carried: LruCache<Lane, Pieces, FxBuildHasher>,
    /// By the piece's text and its place in a row.
    pieces: FxHashMap<(Bytes, Option<u32>), Vec<Taint>>,
    /// By the first bytes of a secret that was streamed.
    beginnings: FxHashMap<[u8; BEGINNING], Vec<(Bytes, Taint)>>,
    /// The first position that has a taint.
    pub tainted_from: Option<Position>,
}

impl Default for Streams {
    fn default() -> Self {
        let (pieces, beginnings, tainted_from) = Default::default();
        Self { carried: LruCache::with_hasher(CARRIED_LANES, FxBuildHasher), pieces, beginnings, tainted_from }
    }
}

impl Streams {
    /// Puts what was carried over before each stretch's pieces, and carries their ends over.
    pub fn extend(&mut self, stretches: &mut [Stretch]) {
        for stretch in stretches.iter_mut() {
            if let Some(earlier) = self.carried.pop(&stretch.lane) {
                stretch.pieces.insert_many(0, earlier);
            }
        }
        // Earlier ones would only be pushed out again.
        stretches[stretches.len().saturating_sub(CARRIED_LANES.get())..].iter().for_each(|stretch| self.carry(stretch));
    }

    fn carry(&mut self, stretch: &Stretch) {
        let mut room = CARRIED_BYTES;
        let end = stretch.pieces.iter().rev().take_while(|piece| {
            let fits = room > 0;
            // A short piece may be mostly frame.
            let length = piece.text.len();
            room = room.saturating_sub(if length <= 2 * CARRIED_BYTES { length.min(4) } else { length });
            fits
        });
        let first = stretch.pieces.len() - end.count();
        self.carried.put(stretch.continued_as, stretch.pieces[first..].into());
    }

    /// Taints the pieces of the secrets that cross a seam.
    pub fn search(&mut self, stretches: &[Stretch], redactor: &Redactor) {
        let readings = stretches.iter().flat_map(|stretch| [Some(Reading::whole(stretch)), Reading::unframed(stretch)]);
        let readings: Vec<_> = readings.flatten().collect();
        for reading in &readings {
            let joined = reading.joined();
            for (found, positions) in self.spread(reading, redactor.known.find(&joined)) {
                let streamed = Bytes::from(&joined[found.range.clone()]);
                let taint = Taint { positions: positions.start..positions.end + BEGINNING_REACH, found };
                let Some(&key) = streamed.first_chunk() else { continue };
                let known = self.beginnings.entry(key).or_default();
                match known.iter_mut().find(|(other, _)| *other == streamed) {
                    Some((_, Taint { positions, .. })) => {
                        *positions = positions.start.min(taint.positions.start)..positions.end.max(taint.positions.end)
                    }
                    None => known.push((streamed, taint)),
                }
            }
        }
        // A list that is copied for each new piece ends in ever more of the secret too.
        if self.has_taints() {
            for reading in &readings {
                let position = reading.pieces.last().map_or(0, |last| last.position);
                self.spread(reading, Vec::from_iter(self.beginning_at_end(&reading.joined(), position)));
            }
        }
    }

    /// Taints the pieces under what was found in their joined text. Returns what crossed a seam, and when.
    fn spread(&mut self, Reading { pieces, parts }: &Reading<'_>, all: Vec<Found>) -> Vec<(Found, Range<Position>)> {
        let (mut crossing, mut first, mut offset) = (Vec::new(), 0, 0);
        for found in all {
            let range = &found.range;
            while offset + parts[first].len() <= range.start {
                offset += parts[first].len();
                first += 1;
            }
            if range.end <= offset + parts[first].len() {
                continue;
            }
            let (mut index, mut start) = (first, offset);
            while start < range.end {
                let (Piece { text, in_row, .. }, part) = (&pieces[index], &parts[index]);
                let range =
                    part.start + range.start.saturating_sub(start)..part.end.min(part.start + range.end - start);
                if !range.is_empty() {
                    let taint = Taint { positions: around(pieces, index), found: Found { range, ..found.clone() } };
                    self.tainted_from = self.tainted_from.into_iter().chain([taint.positions.start]).min();
                    self.pieces.entry((text.clone(), *in_row)).or_default().push(taint);
                }
                (index, start) = (index + 1, start + part.len());
            }
            crossing.push((found, pieces[first].position..pieces[index - 1].position));
        }
        crossing
    }

    #[inline]
    pub fn has_taints(&self) -> bool {
        !self.beginnings.is_empty()
    }

    /// Adds what is tainted in a text at a position.
    #[inline]
    pub fn add_taints(&self, text: &Bytes, position: Position, in_row: Option<u32>, found: &mut Vec<Found>) {
        if !self.has_taints() {
            return;
        }
        let taints = self.pieces.get(&(text.clone(), in_row)).into_iter().flatten();
        let as_piece = taints.filter(|taint| taint.positions.contains(&position)).map(|taint| taint.found.clone());
        found.extend(as_piece.chain(self.beginning_at_end(text, position)));
    }

    /// A longer beginning than these is found as a part of its secret.
    fn beginning_at_end(&self, text: &[u8], position: Position) -> Option<Found> {
        (text.len().saturating_sub(FRAGMENT)..text.len()).find_map(|start| {
            let mut streamed = self.beginnings.get(text[start..].first_chunk::<BEGINNING>()?)?.iter();
            let (_, taint) =
                streamed.find(|(all, taint)| taint.positions.contains(&position) && all.starts_with(&text[start..]))?;
            Some(Found { range: start..text.len(), ..taint.found.clone() })
        })
    }

    /// Drops the taints that end before a position.
    pub fn forget_before(&mut self, position: Position) {
        self.pieces.retain(|_, taints| {
            taints.retain(|taint| taint.positions.end > position);
            !taints.is_empty()
        });
        self.beginnings.retain(|_, taints| {
            taints.retain(|(_, taint)| taint.positions.end > position);
            !taints.is_empty()
        });
    }

    /// Exchanges how far the lanes have got, and keeps the taints.
    pub fn swap_lanes(&mut self, other: &mut Self) {
        std::mem::swap(&mut self.carried, &mut other.carried);
    }
}

impl Stretch {
    /// Learns the secrets that only the joined pieces reveal.
    pub fn study(&self, redactor: &mut Redactor) {
        if self.is_one_text {
            redactor.learn_from(&Reading::whole(self).joined(), Prose::Other);
        }
    }
}

/// The positions between a piece's neighbours, at which it is being passed along.
fn around(pieces: &[Piece], index: usize) -> Range<Position> {
    let own = pieces[index].position;
    if pieces[index].in_row.is_some() {
        return own..own + 1;
    }
    let start = index.checked_sub(1).map_or(own.saturating_sub(COPY_REACH), |before| pieces[before].position + 1);
    let end = pieces.get(index + 1).map_or(own + COPY_REACH, |next| next.position);
    start.min(own)..end.max(own + 1)
}

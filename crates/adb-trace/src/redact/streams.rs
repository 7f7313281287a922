//! Secrets that arrive in pieces, none of which gives them away.
//!
//! A model's tokens pass through events, chunk objects, variables and lists. Each such place is a *lane*, whose
//! successive texts are joined and searched. A secret that crosses a seam there taints its pieces for the positions
//! around them, so that their copies in other places are masked too.

use std::num::NonZeroUsize;
use std::ops::Range;

use lru::LruCache;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::placeholder::Found;
use super::{Prose, Redactor};
use crate::{Bytes, Position};

/// How much of a lane is carried into the next chunk, and for how many lanes.
const CARRIED_BYTES: usize = 64;
const CARRIED_LANES: NonZeroUsize = NonZeroUsize::new(16_384).unwrap();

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
}

/// One lane's pieces in one chunk.
pub struct Stretch {
    pub lane: Lane,
    /// The lane under which it goes on.
    pub continued_as: Lane,
    pub pieces: Vec<Piece>,
    /// Whether the pieces are surely parts of one text, so that it can reveal a secret and not only repeat one.
    pub is_one_text: bool,
}

struct Taint {
    positions: Range<Position>,
    found: Found,
}

pub struct Streams {
    carried: LruCache<Lane, Vec<Piece>, FxBuildHasher>,
    /// By the piece's text.
    pieces: FxHashMap<Bytes, Vec<Taint>>,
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
    /// Puts what was carried over before a stretch's pieces, and carries its end over.
    pub fn extend(&mut self, stretch: &mut Stretch) {
        if let Some(earlier) = self.carried.pop(&stretch.lane) {
            stretch.pieces.splice(..0, earlier);
        }
        let mut room = CARRIED_BYTES;
        let end = stretch.pieces.iter().rev().take_while(|piece| {
            let fits = room > 0;
            room = room.saturating_sub(piece.text.len());
            fits
        });
        let first = stretch.pieces.len() - end.count();
        self.carried.put(stretch.continued_as, stretch.pieces[first..].to_vec());
    }

    /// Taints the pieces of the known secrets that cross a seam.
    pub fn search(&mut self, stretch: &Stretch, redactor: &Redactor) {
        let (pieces, joined) = (&stretch.pieces, stretch.joined());
        let (mut first, mut offset) = (0, 0);
        for Found { range, secret } in redactor.known.find(&joined) {
            while offset + pieces[first].text.len() <= range.start {
                offset += pieces[first].text.len();
                first += 1;
            }
            if range.end <= offset + pieces[first].text.len() {
                continue;
            }
            let (mut index, mut start) = (first, offset);
            while start < range.end {
                let length = pieces[index].text.len();
                let within = range.start.saturating_sub(start)..length.min(range.end - start);
                let taint =
                    Taint { positions: around(pieces, index), found: Found { range: within, secret: secret.clone() } };
                self.taint_piece(&pieces[index].text, taint);
                (index, start) = (index + 1, start + length);
            }
            let positions = pieces[first].position..pieces[index - 1].position + BEGINNING_REACH;
            let streamed = &joined[range];
            if let Some(&key) = streamed.first_chunk() {
                let taint = Taint { positions, found: Found { range: 0..0, secret } };
                self.beginnings.entry(key).or_default().push((streamed.into(), taint));
            }
        }
    }

    fn taint_piece(&mut self, piece: &Bytes, taint: Taint) {
        let from = taint.positions.start;
        self.tainted_from = Some(self.tainted_from.map_or(from, |earlier| earlier.min(from)));
        let taints = self.pieces.entry(piece.clone()).or_default();
        if taints.last().is_none_or(|last| (&last.positions, &last.found) != (&taint.positions, &taint.found)) {
            taints.push(taint);
        }
    }

    /// What is tainted in a text at a position.
    pub fn taints(&self, Piece { text, position }: &Piece) -> Vec<Found> {
        if self.beginnings.is_empty() {
            return Vec::new();
        }
        let applies = |taint: &Taint| taint.positions.contains(position);
        let as_piece = self.pieces.get(text).into_iter().flatten().filter(|taint| applies(taint));
        // A longer beginning is found as a part of its secret.
        let endings = (text.len().saturating_sub(super::known::FRAGMENT)..text.len()).filter_map(|start| {
            let streamed = self.beginnings.get(text[start..].first_chunk::<BEGINNING>()?)?;
            let (_, taint) = streamed.iter().find(|(all, taint)| applies(taint) && all.starts_with(&text[start..]))?;
            Some(Found { range: start..text.len(), secret: taint.found.secret.clone() })
        });
        as_piece.map(|taint| taint.found.clone()).chain(endings).collect()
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
    fn joined(&self) -> Vec<u8> {
        self.pieces.iter().map(|piece| &*piece.text).collect::<Vec<_>>().concat()
    }

    /// Learns the secrets that only the joined pieces reveal.
    pub fn study(&self, redactor: &mut Redactor) {
        if self.is_one_text {
            redactor.learn_from(&self.joined(), Prose::Other);
        }
    }
}

/// The positions between a piece's neighbours, at which it is being passed along.
fn around(pieces: &[Piece], index: usize) -> Range<Position> {
    let own = pieces[index].position;
    let start = index.checked_sub(1).map_or(own.saturating_sub(COPY_REACH), |before| pieces[before].position + 1);
    let end = pieces.get(index + 1).map_or(own + COPY_REACH, |next| next.position);
    start.min(own)..end.max(own + 1)
}

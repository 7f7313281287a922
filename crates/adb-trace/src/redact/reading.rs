//! The ways to read a lane's pieces as one text.

use std::ops::Range;

use super::streams::{Piece, Stretch};

/// What this many pieces in a row begin or end with is a frame around them.
const FRAMED: usize = 4;

pub struct Reading<'a> {
    pub pieces: &'a [Piece],
    /// The part of each piece that counts.
    pub parts: Vec<Range<usize>>,
}

impl<'a> Reading<'a> {
    pub fn whole(Stretch { pieces, .. }: &'a Stretch) -> Self {
        Self { pieces, parts: pieces.iter().map(|piece| 0..piece.text.len()).collect() }
    }

    /// Without what `print(token, end="|")` or `f"data: {token}"` puts around each piece, if there is any such thing.
    pub fn unframed(Stretch { pieces, .. }: &'a Stretch) -> Option<Self> {
        let is_same = |(left, right): &(&u8, &u8)| left == right;
        let heads = frames(pieces, |left, right| left.iter().zip(right).take_while(is_same).count());
        let tails = frames(pieces, |left, right| left.iter().rev().zip(right.iter().rev()).take_while(is_same).count());
        let parts = pieces
            .iter()
            .zip(heads.iter().zip(&tails))
            .map(|(piece, (&head, tail))| head..head.max(piece.text.len() - tail));
        heads.iter().chain(&tails).any(|&length| length > 0).then(|| Self { pieces, parts: parts.collect() })
    }

    pub fn joined(&self) -> Vec<u8> {
        let mut joined = Vec::with_capacity(self.parts.iter().map(Range::len).sum());
        self.pieces.iter().zip(&self.parts).for_each(|(piece, part)| joined.extend(&piece.text[part.clone()]));
        joined
    }
}

/// For each piece, the most that it has in common with all of some run of pieces that it is in.
fn frames(pieces: &[Piece], common: impl Fn(&[u8], &[u8]) -> usize) -> Vec<usize> {
    let with_next: Vec<_> = pieces.array_windows().map(|[piece, next]| common(&piece.text, &next.text)).collect();
    let mut frames = vec![0; pieces.len()];
    for (first, run) in with_next.windows(FRAMED - 1).enumerate() {
        let shared = run.iter().copied().min().unwrap_or(0);
        frames[first..first + FRAMED].iter_mut().for_each(|frame| *frame = shared.max(*frame));
    }
    frames
}

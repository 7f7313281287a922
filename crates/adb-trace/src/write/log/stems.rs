//! Texts that begin as a recent one did, as a prompt does that is made anew from a growing history.
//!
//! What they share is stored as a text of its own, a *stem*, which grows by continuations. So their cost follows
//! what is new in each, whatever comes after it.

use std::collections::VecDeque;
use std::ops::RangeInclusive;

use memchr::memmem;

use crate::{ObjectId, TextKind};

const LENGTHS: RangeInclusive<usize> = 2 << 10..=4 << 20;
const REMEMBERED: usize = 8;

/// A stem ends this far before two texts part, so redaction has seen whatever crosses its end in one piece.
const MARGIN: usize = 256;

#[derive(Clone, Copy)]
pub struct Stem {
    pub id: ObjectId,
    pub length: usize,
}

/// The latest long texts, newest first, each with its stem.
#[derive(Default)]
pub struct Stems(VecDeque<(Vec<u8>, Option<Stem>)>);

impl Stems {
    pub fn suits(kind: TextKind, text: &[u8]) -> bool {
        kind == TextKind::Str && LENGTHS.contains(&text.len())
    }

    /// Takes out the text that this one mostly repeats. Returns its stem, and how long this one's should be.
    pub fn take_forerunner(&mut self, text: &[u8]) -> Option<(Option<Stem>, usize)> {
        let shared = self.0.iter().map(|(other, stem)| (shared_length(other, text).saturating_sub(MARGIN), *stem));
        let fitting = shared.enumerate().filter(|(_, (shared, stem))| stem.is_none_or(|stem| stem.length <= *shared));
        let (index, (shared, stem)) = fitting.max_by_key(|(_, (shared, _))| *shared)?;
        let length = (text.len() / 2..=shared).rev().find(|&end| is_seam(text, end))?;
        // A key is longer than the margin.
        memmem::find(text, b"-----BEGIN").is_none().then(|| self.0.remove(index))?;
        Some((stem, length))
    }

    pub fn remember(&mut self, text: &[u8], stem: Option<Stem>) {
        self.0.truncate(REMEMBERED - 1);
        self.0.push_front((text.to_vec(), stem));
    }
}

fn shared_length(a: &[u8], b: &[u8]) -> usize {
    const BLOCK: usize = 64;
    let blocks = a.as_chunks::<BLOCK>().0.iter().zip(b.as_chunks::<BLOCK>().0);
    BLOCK * blocks.take_while(|(a, b)| a == b).count()
}

/// Whether a line or an item of JSON ends here, so that no name is parted from its value.
fn is_seam(text: &[u8], end: usize) -> bool {
    match text.split_at(end) {
        ([.., last, b'\n'], [next, ..]) => !matches!(last, b':' | b'=') && !matches!(next, b' ' | b'\t'),
        (before, _) => before.ends_with(b"}, "),
    }
}

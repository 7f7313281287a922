//! What stands in a secret's place: `[redacted:N]`, where N counts a trace's secrets from 1.

use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use memchr::memmem;
use rustc_hash::FxHashMap;

use crate::Bytes;

const OPENING: &str = "[redacted:";

const DROPPED: &str = "[dropped:";

/// A server meets new secrets for ever, so numbers are forgotten past this many bytes of them.
const REMEMBERED_BYTES: usize = 256 << 10;

/// The text that stands for the secret with this number.
pub fn placeholder(number: u32) -> String {
    format!("{OPENING}{number}]")
}

/// What stands for a text that `adb share` left out.
pub fn dropped_text(number: usize) -> String {
    format!("{DROPPED}{number}]")
}

pub fn has_dropped_text(text: &[u8]) -> bool {
    memmem::find(text, DROPPED.as_bytes()).is_some()
}

pub fn is_dropped_text(text: &[u8]) -> bool {
    let number = text.strip_prefix(DROPPED.as_bytes()).and_then(|rest| rest.strip_suffix(b"]"));
    number.is_some_and(|digits| digits.iter().all(u8::is_ascii_digit))
}

/// Where a text has placeholders, and their numbers.
pub fn placeholders(text: &[u8]) -> impl Iterator<Item = (Range<usize>, u32)> {
    memchr::memchr_iter(b'[', text).filter_map(|start| {
        let rest = text[start..].strip_prefix(OPENING.as_bytes())?;
        let digits = &rest[..memmem::find(&rest[..rest.len().min(11)], b"]")?];
        let number = str::from_utf8(digits).ok()?.parse().ok()?;
        Some((start..start + OPENING.len() + digits.len() + 1, number))
    })
}

/// Appends to a text what continues it. A secret that grew piece by piece keeps its one placeholder.
pub fn append(text: &mut Vec<u8>, tail: &[u8], count: u32) {
    let first = tail.starts_with(OPENING.as_bytes()).then(|| placeholders(tail).next()).flatten();
    let repeated = first.filter(|(range, number)| (1..=count).contains(number) && text.ends_with(&tail[..range.end]));
    text.extend_from_slice(&tail[repeated.map_or(0, |(range, _)| range.end)..]);
}

/// A stretch of a text that is a secret or a part of one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Found {
    pub range: Range<usize>,
    pub secret: Bytes,
}

/// Numbers secrets as they first appear. Clones share one count.
#[derive(Clone, Default)]
pub struct Numbers(Arc<Mutex<Given>>);

#[derive(Default)]
struct Given {
    numbers: FxHashMap<Bytes, u32>,
    bytes: usize,
    count: u32,
}

impl Numbers {
    /// For a trace that has so many secrets already.
    pub fn after(count: u32) -> Self {
        Self(Arc::new(Mutex::new(Given { count, ..Given::default() })))
    }

    pub fn of(&self, secret: &Bytes) -> u32 {
        let given = &mut *self.lock();
        if let Some(&number) = given.numbers.get(secret) {
            return number;
        }
        if given.bytes > REMEMBERED_BYTES {
            (given.numbers, given.bytes) = Default::default();
        }
        given.bytes += secret.len();
        given.count += 1;
        given.numbers.insert(secret.clone(), given.count);
        given.count
    }

    pub fn count(&self) -> u32 {
        self.lock().count
    }

    fn lock(&self) -> MutexGuard<'_, Given> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The text with placeholders for what was found in it, if anything was. Its lines stay where they are.
    #[inline]
    pub fn mask(&self, text: &[u8], found: Vec<Found>) -> Option<Vec<u8>> {
        if found.is_empty() { None } else { self.mask_found(text, found) }
    }

    fn mask_found(&self, text: &[u8], mut found: Vec<Found>) -> Option<Vec<u8>> {
        let present: Vec<_> = placeholders(text).map(|(range, _)| range).collect();
        found.retain(|Found { range, .. }| {
            let next = present.partition_point(|present| present.end < range.end);
            present.get(next).is_none_or(|present| present.start > range.start)
        });
        found.sort_by_key(|found| (found.range.start, std::cmp::Reverse(found.range.end)));

        let is_inside_character = |index: usize| text.get(index).is_some_and(|byte| byte & 0xc0 == 0x80);
        let (mut masked, mut done) = (Vec::with_capacity(text.len()), 0);
        for Found { range, secret } in &found {
            let start = (done..=range.start).rfind(|&index| index == done || !is_inside_character(index));
            let end = (range.end..).find(|&index| !is_inside_character(index)).unwrap_or(range.end).max(done);
            // Without a start it overlaps the one before, whose placeholder serves for both.
            if let Some(start) = start {
                masked.extend_from_slice(&text[done..start]);
                masked.extend_from_slice(placeholder(self.of(secret)).as_bytes());
                done = start;
            }
            masked.extend(text[done..end].iter().filter(|&&byte| byte == b'\n'));
            done = end;
        }
        masked.extend_from_slice(&text[done..]);
        (!found.is_empty()).then_some(masked)
    }
}

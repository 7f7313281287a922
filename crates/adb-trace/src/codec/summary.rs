//! A chunk's index entry: enough to know, without unpacking the chunk, whether a search needs it.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::message_pack;
use crate::error::Fault;
use crate::store::limits;
use crate::{Class, Code, CodeId, EventKind, ObjectId, Position, SpanId};

/// What one chunk of the timeline contains. Its lines, spans, frames and objects are sorted.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ChunkSummary {
    /// The position of its first step.
    pub first_position: Position,
    /// How many steps it has; possibly none.
    pub steps: u32,
    /// The lines that ran in it, each with how often.
    pub lines: Vec<(CodeId, u32, u32)>,
    /// The spans that have steps in it.
    pub spans: Vec<SpanId>,
    /// The kinds of event in it, each with how many, in order of appearance.
    pub events: Vec<(EventKind, u32)>,
    /// How many exceptions were raised in it.
    pub raises: u32,
    /// The first id that was given out during it.
    pub(crate) first_object: ObjectId,
    /// The frames from earlier chunks that have steps in it.
    pub(crate) frames: Vec<ObjectId>,
    /// The objects from earlier chunks that have heap records in it.
    pub(crate) objects: Vec<ObjectId>,
    /// For each of those, what its splices replaced. Where this is missing, they may have replaced anything.
    #[serde(default)]
    pub(crate) replaced: Vec<Replaced>,
    /// The uncertain intervals that were found in it and began before it.
    pub(crate) doubts: Vec<(ObjectId, Position, Position)>,
    #[serde(deserialize_with = "message_pack::at_most::<{ limits::DEFINITIONS.most }, _, _>")]
    pub(crate) classes: Vec<Class>,
    #[serde(deserialize_with = "message_pack::at_most::<{ limits::DEFINITIONS.most }, _, _>")]
    pub(crate) codes: Vec<Code>,
    /// The blake3 hashes of the stored steps, heap and events.
    pub(crate) checks: [serde_bytes::ByteArray<32>; 3],
}

/// Which values of an object were replaced one for one, as a bit for each index. The last stands for any other splice.
///
/// With it, a search for one variable's change passes over the chunks in which only its neighbours changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Replaced(pub u64);

impl Replaced {
    const OTHER: usize = u64::BITS as usize - 1;
    pub const NOTHING: Self = Self(0);
    pub const ANYTHING: Self = Self(1 << Self::OTHER);

    #[inline]
    pub fn by_splice(replaced: &Range<usize>, count: usize) -> Self {
        if replaced.len() == 1 && count == 1 { Self(1 << replaced.start.min(Self::OTHER)) } else { Self::ANYTHING }
    }

    /// Whether a splice may have replaced a range that is wanted.
    pub fn may_have(self, wanted: impl Fn(&Range<usize>) -> bool) -> bool {
        let mut indexes = (0..(u64::BITS - self.0.leading_zeros()) as usize).filter(|index| self.0 >> index & 1 == 1);
        self.0 & Self::ANYTHING.0 != 0 || indexes.any(|index| wanted(&(index..index + 1)))
    }
}

impl ChunkSummary {
    /// The positions of its steps.
    pub fn positions(&self) -> Range<Position> {
        self.first_position..self.first_position.saturating_add(self.steps.into())
    }

    /// What its lists take in memory, without the text in them.
    pub(crate) fn footprint(&self) -> usize {
        let Self { lines, spans, events, frames, objects, replaced, doubts, classes, codes, .. } = self;
        let names = self.name_lists().map(size_of_val).sum::<usize>();
        let steps = size_of_val(&lines[..]) + size_of_val(&spans[..]) + size_of_val(&events[..]);
        let heap = size_of_val(&frames[..]) + size_of_val(&objects[..]) + size_of_val(&doubts[..]);
        names + steps + heap + size_of_val(&replaced[..]) + size_of_val(&classes[..]) + size_of_val(&codes[..])
    }

    fn name_lists(&self) -> impl Iterator<Item = &[String]> {
        let of_classes = self.classes.iter().flat_map(|it| [&it.bases, &it.fields, &it.declared, &it.overrides]);
        of_classes.chain(self.codes.iter().flat_map(|it| [&it.variables, &it.globals])).map(Vec::as_slice)
    }

    fn check_definitions(&self) -> Result<(), Fault> {
        let namespaces = self.classes.iter().map(|class| class.namespaces.len());
        let cells = self.codes.iter().map(|code| code.cells.len());
        let mut lengths = self.name_lists().map(<[_]>::len).chain(namespaces).chain(cells);
        lengths.try_for_each(|length| limits::NAMES.check(length))?;

        let of_classes = self.classes.iter().flat_map(|class| [&class.name, &class.module]);
        let of_codes = self.codes.iter().flat_map(|code| [&code.name, &code.qualified_name]);
        let mut names = self.name_lists().flatten().chain(of_classes).chain(of_codes);
        names.try_for_each(|name| limits::NAME_BYTES.check(name.len()))
    }

    /// Whether it counts no more than its steps can hold, and calls no object old that is not.
    fn is_consistent(&self) -> bool {
        let lines = self.lines.iter().map(|&(_, _, count)| count);
        let counts = lines.chain(self.events.iter().map(|&(_, count)| count));
        let counted = counts.map(|count| u64::from(count.max(1))).sum::<u64>() + u64::from(self.raises);
        let are_old = |ids: &[ObjectId]| ids.iter().chain([&self.first_object]).is_sorted_by(|a, b| a < b);
        counted <= self.steps.into()
            && self.spans.len().max(self.frames.len()) <= self.steps as usize
            && are_old(&self.frames)
            && are_old(&self.objects)
    }
}

pub fn encode(summary: &ChunkSummary) -> Result<Vec<u8>, Fault> {
    Ok(rmp_serde::to_vec_named(summary)?)
}

pub fn decode(bytes: &[u8]) -> Result<ChunkSummary, Fault> {
    let summary: ChunkSummary = message_pack::decode(bytes)?;
    limits::STEPS.check(summary.steps as usize)?;
    summary.check_definitions()?;
    if summary.is_consistent() { Ok(summary) } else { Err(Fault::new("a summary contradicts itself")) }
}

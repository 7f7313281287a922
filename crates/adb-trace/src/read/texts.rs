//! All that the heap ever holds, piece by piece, for a search of the whole trace.

use super::Trace;
use crate::codec::heap::Body;
use crate::{Bytes, ClassId, Error, ObjectId, Position, Text, Value};

/// What it costs to look at one record, or at one of its values.
const VISIT_WORK: usize = 16;

/// What one record says of an object. Nothing is rebuilt for it.
pub enum Addition<'a> {
    /// The object is a long text.
    Text(Text),
    /// The object is a long text that goes on from another.
    Continuation {
        /// That other text.
        base: ObjectId,
        /// What follows it.
        tail: &'a Bytes,
    },
    /// The object has these values. A keyframe gives again those that it already had.
    Values {
        /// Its class, if the record is a keyframe.
        class: Option<ClassId>,
        /// The object with which it shares some values before these.
        base: Option<ObjectId>,
        /// The index of the first.
        start: usize,
        /// The values.
        values: &'a [Value],
    },
}

impl Trace {
    /// Goes once through the heap's records, in order of position.
    pub fn visit_additions<E: From<Error>>(
        &self,
        mut visit: impl FnMut(Position, ObjectId, Addition<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        for index in 0..self.catalog.summaries.len() {
            let chunk = self.heap_chunk(index)?;
            self.spend((chunk.decoded.records.len() + chunk.decoded.values.len()) * VISIT_WORK)?;
            for record in &chunk.decoded.records {
                let values = |class, base, start: u32, range| Addition::Values {
                    class,
                    base,
                    start: start as usize,
                    values: chunk.values(range),
                };
                let addition = match &record.body {
                    Body::Snapshot { class, values: range } => values(Some(*class), None, 0, range),
                    Body::Derived { base, shared, values: range } => values(None, Some(*base), *shared, range),
                    Body::Splice { start, values: range, .. } => values(None, None, *start, range),
                    Body::Text { base: Some(base), tail, .. } => Addition::Continuation { base: *base, tail },
                    Body::Text { kind, tail, .. } => {
                        Addition::Text(Text { kind: *kind, bytes: tail.clone(), cut_from: None })
                    }
                    Body::Blob { .. } => Addition::Text(self.text(record.object)?),
                    Body::Doubt { .. } => continue,
                };
                visit(record.position, record.object, addition)?;
            }
        }
        Ok(())
    }
}

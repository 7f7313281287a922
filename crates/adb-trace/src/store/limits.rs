//! What a reader refuses, so that a small file cannot cost it much. `docs/trace-format.md` lists the same.

use crate::error::Fault;

const MIB: usize = 1 << 20;

/// The most of something that is read.
#[derive(Clone, Copy)]
pub struct Limit {
    pub most: usize,
    what: &'static str,
}

/// 64 Mi characters of four bytes each.
pub const BLOCK_BYTES: Limit = Limit { most: 256 * MIB, what: "bytes in a compressed block" };
pub const ARCHIVE_BYTES: Limit = Limit { most: 64 * MIB, what: "bytes in an archive" };
pub const SOURCE_BYTES: Limit = Limit { most: 64 * MIB, what: "bytes in a source file" };
pub const EVENT_BYTES: Limit = Limit { most: 64 * MIB, what: "bytes of events in a chunk" };
pub const STEP_BYTES: Limit = Limit { most: MIB, what: "bytes of steps in a chunk" };
pub const SUMMARY_BYTES: Limit = Limit { most: 16 * MIB, what: "bytes in a summary" };
pub const INDEX_BYTES: Limit = Limit { most: 256 * MIB, what: "bytes of index" };
pub const TEXT_BYTES: Limit = Limit { most: 512 * MIB, what: "bytes in a text" };
pub const NAME_BYTES: Limit = Limit { most: 64 << 10, what: "bytes in a name" };

pub const STEPS: Limit = Limit { most: 8192, what: "steps in a chunk" };
pub const VALUES: Limit = Limit { most: 32 * MIB, what: "values in a chunk or an object" };
pub const RECORDS: Limit = Limit { most: 8 * MIB, what: "heap records in a chunk" };
pub const DEFINITIONS: Limit = Limit { most: MIB, what: "definitions in a chunk" };
pub const NAMES: Limit = Limit { most: 16 << 10, what: "names in a definition" };
pub const FIELDS: Limit = Limit { most: 256, what: "fields in an event" };
pub const DERIVATIONS: Limit = Limit { most: 128, what: "objects derived from one another in a row" };

impl Limit {
    /// The limit for something that takes so many bytes of the file. What is really that large pays for itself.
    pub fn given(self, stored: usize) -> Self {
        const RATIO: usize = 32;
        Self { most: self.most.saturating_add(stored.saturating_mul(RATIO)), ..self }
    }

    #[inline]
    pub fn check(self, found: usize) -> Result<(), Fault> {
        if found <= self.most { Ok(()) } else { Err(self.passed()) }
    }

    #[cold]
    pub fn passed(self) -> Fault {
        Fault::limit(format!("over {} {}", self.most, self.what))
    }
}

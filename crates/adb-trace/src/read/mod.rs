//! Reading a trace, which may be damaged or made by a stranger.

mod allowance;
mod archive;
mod cache;
mod catalog;
mod database;
mod doubts;
mod edits;
mod file;
mod heap;
mod records;
mod splices;
mod texts;
mod timeline;

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

pub use self::archive::may_hold_a_trace;
use self::cache::Cache;
use self::catalog::Catalog;
use self::database::Database;
pub use self::edits::Splice;
pub use self::texts::*;
pub use self::timeline::Chunk;
use crate::error::Fault;
use crate::store::limits;
use crate::*;

/// What it costs to find something that is in a cache.
const LOOK_UP_WORK: usize = 128;

/// An open trace. Opening reads the index; chunks are unpacked and checked as they are needed.
pub struct Trace {
    path: PathBuf,
    database: Database,
    catalog: Catalog,
    steps: RefCell<Cache<usize, Arc<[Step]>>>,
    events: RefCell<Cache<usize, Arc<[Event]>>>,
    heap: RefCell<heap::Caches>,
    /// The objects that were read, while [`Trace::noting_reads`] is at work.
    reads: RefCell<Option<FxHashSet<ObjectId>>>,
    foreseen: FxHashMap<SourceId, String>,
}

impl Trace {
    /// Opens a trace, or a zip or gzip file that holds one, without changing it.
    pub fn open(path: &Path) -> Result<Self> {
        let (database, catalog) = file::open(path)?;
        database.allowance.renew();
        Ok(Self {
            path: path.into(),
            database,
            catalog,
            steps: Cache::new(16 << 20).into(),
            events: Cache::new(16 << 20).into(),
            heap: heap::Caches::default().into(),
            reads: None.into(),
            foreseen: FxHashMap::default(),
        })
    }

    /// Takes over what an earlier opening of the same file has unpacked, unless that has been rewritten since.
    pub fn inherit(&mut self, earlier: &mut Self) {
        let (new, old) = (&self.catalog.summaries, &earlier.catalog.summaries);
        if old.len() <= new.len() && old.iter().zip(new).all(|(old, new)| old.checks == new.checks) {
            self.steps.swap(&earlier.steps);
            self.events.swap(&earlier.events);
            self.heap.swap(&earlier.heap);
        }
    }

    /// Lists among the sources a file that a running program has yet to load. The trace's file does not get it.
    pub fn foresee(&mut self, path: String, text: String) {
        self.foreseen.insert(SourceId(self.catalog.sources.len() as u32), text);
        self.catalog.sources.push(Source { path, blob: None, modified: false });
    }

    /// Checks the whole file for damage, which otherwise shows only when the damaged part is read.
    pub fn verify(&self) -> Result<()> {
        self.database.verify(&self.catalog).map_err(|fault| self.blame(fault))
    }

    /// Begins a request. Each may do a bounded amount of work, which grows with the size of the file.
    pub fn renew_allowance(&self) {
        self.database.allowance.renew();
    }

    /// Charges the request for building or copying so many bytes of what it read.
    #[inline]
    pub fn spend(&self, bytes: usize) -> Result<()> {
        self.database.allowance.spend(bytes).map_err(|fault| self.blame(fault))
    }

    /// The path that it was opened by.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// What it says about itself.
    pub fn metadata(&self) -> &Metadata {
        &self.catalog.metadata
    }

    /// Every span, indexed by [`SpanId`]. There is always the process, and parents come first.
    pub fn spans(&self) -> &[Span] {
        &self.catalog.spans
    }

    /// Every source file, indexed by [`SourceId`].
    pub fn sources(&self) -> &[Source] {
        &self.catalog.sources
    }

    /// Every function and body that ran, indexed by [`CodeId`].
    pub fn codes(&self) -> &[Code] {
        &self.catalog.codes
    }

    /// One span.
    pub fn span(&self, id: SpanId) -> Result<&Span> {
        self.look_up(self.spans(), id.0, "span")
    }

    /// One source file.
    pub fn source(&self, id: SourceId) -> Result<&Source> {
        self.look_up(self.sources(), id.0, "source")
    }

    /// One function or body.
    pub fn code(&self, id: CodeId) -> Result<&Code> {
        self.look_up(self.codes(), id.0, "code")
    }

    /// One class.
    pub fn class(&self, id: ClassId) -> Result<&Class> {
        self.look_up(&self.catalog.classes, id.0, "class")
    }

    /// The text of a source file with `\n` line endings, unless the recorder could not read it.
    pub fn source_text(&self, id: SourceId) -> Result<Option<String>> {
        let Some(hash) = self.source(id)?.blob else { return Ok(self.foreseen.get(&id).cloned()) };
        let bytes = self.database.blob(&hash, limits::SOURCE_BYTES).map_err(|fault| self.blame(fault))?;
        Ok(Some(String::from_utf8_lossy(&bytes).into_owned()))
    }

    /// The error for contents that make no sense together.
    pub fn damaged(&self, detail: impl ToString) -> Error {
        Fault::new(detail).blame(&self.path)
    }

    #[cold]
    fn blame(&self, fault: Fault) -> Error {
        self.database.explain(fault).blame(&self.path)
    }

    fn look_up<'a, T>(&self, all: &'a [T], index: u32, what: &str) -> Result<&'a T> {
        all.get(index as usize).ok_or_else(|| self.damaged(format!("{what} {index} is missing")))
    }
}

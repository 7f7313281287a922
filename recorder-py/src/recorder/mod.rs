//! The state of one recording, and what each thing that the program does adds to it.

mod events;
mod frames;
mod homes;
mod probes;
mod spans;
mod steps;
mod threads;

use std::path::PathBuf;
use std::rc::Rc;

use adb_trace::{Log, Status};
use rustc_hash::FxHashMap;

pub use self::events::{Begin, Handover, SpanName};
use self::frames::Suspended;
#[cfg(Py_3_12)]
pub use self::probes::Verdict;
use self::spans::Spans;
pub use self::steps::Exit;
use self::threads::Threads;
use crate::classes::Classes;
use crate::code::Codes;
use crate::code::bytecode::Opcodes;
use crate::code::filter::Filter;
use crate::cpython::{Obj, Owned, Type};
use crate::heap::{Budget, Heap};

/// What a recording needs from the interpreter and from the user.
pub struct Setup<'a> {
    pub path: PathBuf,
    pub filter: Filter,
    pub opcodes: Opcodes,
    pub budget: Budget,
    /// Whether probes can read operands. If not, any line may have changed anything.
    pub has_probes: bool,
    pub span_variable: &'a Obj,
    pub builtins: &'a Obj,
    /// Any class that was written in Python.
    pub sample_class: &'a Type,
}

pub struct Recorder {
    pub path: PathBuf,
    pub heap: Heap,
    pub codes: Codes,
    has_probes: bool,
    spans: Spans,
    threads: Threads,
    /// Generators and coroutines that are waiting, by the address of their frame.
    suspended: FxHashMap<usize, Suspended>,
}

impl Recorder {
    pub fn new(log: Log, setup: Setup<'_>) -> Self {
        let filter = Rc::new(setup.filter);
        let threads = Threads::new();
        Self {
            path: setup.path,
            heap: Heap::new(log, Classes::new(filter.clone(), setup.sample_class), setup.budget, setup.builtins),
            codes: Codes::new(setup.opcodes, filter),
            has_probes: setup.has_probes,
            spans: Spans::new(setup.span_variable, threads.current.id),
            threads,
            suspended: FxHashMap::default(),
        }
    }

    /// A full collection is about to begin.
    pub fn before_collection(&mut self) {
        self.sync_top_frame();
        self.heap.release_cycles();
    }

    /// Closes the trace. The objects that come back may have finalizers.
    pub fn finish(mut self, status: Status) -> (adb_trace::Result<bool>, Vec<Owned>) {
        self.sync_top_frame();
        let (log, released) = self.heap.close();
        (log.finish(status), released)
    }
}

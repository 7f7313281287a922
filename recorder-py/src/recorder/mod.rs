//! The state of one recording, and what each thing that the program does adds to it.

mod carry;
mod conditions;
mod events;
mod files;
mod frames;
mod halts;
mod homes;
mod net;
mod parts;
mod probes;
mod screening;
mod size;
mod spans;
mod steps;
mod threads;

use std::path::PathBuf;
use std::rc::Rc;
use std::time::Instant;

use adb_trace::{EventKind, Log, SpanId};
use rustc_hash::FxHashMap;

pub use self::events::{Begin, Handover, SpanName};
pub use self::files::Chore;
use self::files::Files;
use self::frames::Suspended;
pub use self::halts::Reached;
use self::homes::Home;
pub use self::net::Net;
use self::parts::Parts;
pub use self::probes::Verdict;
use self::size::Gauge;
use self::spans::Spans;
pub use self::steps::Exit;
use self::threads::Threads;
use crate::classes::Classes;
use crate::code::Codes;
use crate::code::bytecode::Opcodes;
use crate::code::filter::Filter;
use crate::cpython::{Obj, Owned, Type};
use crate::faults::Site;
use crate::heap::{Budget, CyclePace, Heap, Slot};

/// What a recording needs from the interpreter and from the user.
pub struct Setup<'a> {
    pub path: PathBuf,
    pub filter: Filter,
    pub opcodes: Opcodes,
    pub budget: Budget,
    pub max_size: u64,
    pub keep_files: u64,
    pub lines: bool,
    /// Whether probes can read operands. If not, any line may have changed anything.
    pub has_probes: bool,
    pub fault: Option<Site>,
    pub span_variable: &'a Obj,
    pub builtins: &'a Obj,
    /// Any class that was written in Python.
    pub sample_class: &'a Type,
}

/// A run of the cycle collector.
#[derive(Clone, Copy)]
pub enum Collection {
    Full,
    /// Of young objects, which the program has asked for.
    Requested,
    /// Of young objects, at Python's own pace.
    Automatic,
}

pub struct Recorder {
    pub heap: Heap,
    pub codes: Codes,
    pub fault: Option<Site>,
    pub net: Net,
    /// The fields of the open spans' starts and latest checkpoints, while a trap's condition may ask for them.
    kept: FxHashMap<(SpanId, EventKind), Owned>,
    has_probes: bool,
    spans: Spans,
    threads: Threads,
    /// Generators and coroutines that are waiting, by the address of their frame.
    suspended: FxHashMap<usize, Suspended>,
    /// The same for the coroutines that have waited since an earlier file.
    carried_homes: FxHashMap<usize, Home>,
    /// Empty, and kept from the last frame that ended, since the next one usually follows at once.
    spare_variables: Vec<Slot>,
    files: Files,
    cycles: CyclePace,
}

impl Recorder {
    pub fn new(log: Log, setup: Setup<'_>) -> Self {
        let filter = Rc::new(setup.filter);
        let threads = Threads::new();
        Self {
            heap: Heap::new(log, Classes::new(filter.clone(), setup.sample_class), setup.budget, setup.builtins),
            codes: Codes::new(setup.opcodes, filter),
            fault: setup.fault,
            net: Net::default(),
            kept: FxHashMap::default(),
            has_probes: setup.has_probes,
            spans: Spans::new(setup.span_variable, threads.current.id),
            threads,
            suspended: FxHashMap::default(),
            carried_homes: FxHashMap::default(),
            spare_variables: Vec::new(),
            cycles: CyclePace::after(Instant::now(), 0),
            files: Files::new(Parts::new(setup.path, setup.keep_files), Gauge::new(setup.max_size), setup.lines),
        }
    }

    /// Gives up what this thread has dropped since its last step. Returns whether finalizers may be due.
    pub fn release_dead(&mut self, is_thread_ending: bool) -> bool {
        self.threads.switch(&mut self.heap);
        if is_thread_ending {
            self.heap.recall_orphans();
        }
        self.heap.release_dead();
        self.heap.dirty |= self.heap.has_released();
        self.heap.has_released()
    }

    /// A collection is about to begin. A cycle that the recorder holds through a young one waits for a full one,
    /// and so do all the frames of a traceback in it.
    pub fn before_collection(&mut self, collection: Collection) {
        let is_due = match collection {
            Collection::Full => true,
            Collection::Requested if self.heap.can_afford_cycles() => true,
            Collection::Requested | Collection::Automatic => self.cycles.is_due(self.heap.tracked_count()),
        };
        if is_due {
            let began = Instant::now();
            self.sync_top_frame();
            self.heap.release_cycles();
            self.cycles = CyclePace::after(began, self.heap.tracked_count());
        }
    }

    /// Checks everything for the last time.
    pub fn take_last_look(&mut self) {
        Site::Stop.pass(self.fault);
        self.sync_top_frame();
        self.heap.sweep();
    }
}

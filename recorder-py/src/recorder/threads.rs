//! What the recorder knows of each thread.

use adb_trace::{Span, SpanId};
use rustc_hash::FxHashMap;

use super::frames::Running;
use super::spans::Origin;
use crate::cpython::runtime::{live_threads, thread_id};
use crate::heap::Heap;
use crate::tidy;

#[derive(Default)]
pub struct Thread {
    pub id: u64,
    /// Its user frames, innermost last.
    pub stack: Vec<Running>,
    /// Whether the frames that it had before the recording began have been looked for.
    pub has_adopted_callers: bool,
    /// The span that it was started for, which applies wherever no run or task is set.
    pub adopted: Option<SpanId>,
    /// The line that gave it its work.
    pub origin: Option<Origin>,
    /// The span for its latest work beside another thread, kept so that more work for the same parent can share it.
    pub branch: Option<(SpanId, Span)>,
}

pub struct Threads {
    /// The thread that reported last.
    pub current: Thread,
    others: FxHashMap<u64, Thread>,
}

impl Threads {
    pub fn new() -> Self {
        Self { current: Thread { id: thread_id(), ..Thread::default() }, others: FxHashMap::default() }
    }

    pub fn all(&mut self) -> impl Iterator<Item = &mut Thread> {
        std::iter::once(&mut self.current).chain(self.others.values_mut())
    }

    pub fn each(&self) -> impl Iterator<Item = &Thread> {
        std::iter::once(&self.current).chain(self.others.values())
    }

    /// Makes `current` the thread that is running.
    #[inline]
    pub fn switch(&mut self, heap: &mut Heap) -> &mut Thread {
        let id = thread_id();
        if id != self.current.id {
            self.switch_to(id, heap);
        }
        &mut self.current
    }

    #[cold]
    fn switch_to(&mut self, id: u64, heap: &mut Heap) {
        let next = self.others.remove(&id).unwrap_or_else(|| Thread { id, ..Thread::default() });
        let last = std::mem::replace(&mut self.current, next);
        // Not every thread says when it ends, so one with nothing going on is forgotten.
        let is_at_work = !last.stack.is_empty() || last.adopted.is_some();
        if is_at_work {
            if tidy::is_full(&self.others) {
                let live = live_threads();
                tidy::prune(&mut self.others, |id, thread| live.contains(id) || !thread.stack.is_empty());
                heap.keep_threads(|id| self.others.contains_key(&id));
            }
            self.others.insert(last.id, last);
        }
        heap.switch_thread(id, is_at_work);
    }
}

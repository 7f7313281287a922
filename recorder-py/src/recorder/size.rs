//! When a file is full.

use adb_trace::Position;

/// The size that the writer reports lags by its queue. Below this limit that matters, so the recorder
/// waits for the writer now and then.
const SMALL_LIMIT: u64 = 64 << 20;

/// How many such waits a file should take.
const WAITS_PER_FILE: u64 = 6;
const SHORTEST_STRIDE: u64 = 16;

/// A file is not ended in the middle of a run before it has this many steps, however large they are.
const FEWEST_STEPS: Position = 64;

/// What to do about the size of the file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    Roll,
    DropLines,
}

/// Follows the size of the current file, and the graph runs that it should not split.
pub struct Gauge {
    max_size: u64,
    /// `max_size`, or more if the program's live values alone take over half of that.
    limit: u64,
    size: u64,
    /// The size at which the one outermost run began, while no other has overlapped it.
    alone_since: Option<u64>,
    /// The size at which the latest run ended, once the writer has caught up with that.
    idle_since: Option<u64>,
    /// The position and the size at the last wait for the writer, and how many steps to take before the next.
    waited: (Position, u64),
    stride: u64,
}

impl Gauge {
    pub fn new(max_size: u64) -> Self {
        let ((size, alone_since, waited), idle_since) = (Default::default(), Some(0));
        Self { max_size, limit: max_size, size, alone_since, idle_since, waited, stride: SHORTEST_STRIDE }
    }

    /// The same for a recording that has written nothing.
    pub fn blank(&self) -> Self {
        Self::new(self.max_size)
    }

    /// A new file has begun, and took `size` bytes to say what was there already.
    pub fn begin_file(&mut self, size: u64) {
        *self = Self {
            // Otherwise files would hold nothing but their beginnings.
            limit: self.max_size.max(2 * size),
            size,
            alone_since: self.alone_since.map(|_| size),
            idle_since: Some(0),
            waited: (0, size),
            ..*self
        };
    }

    pub fn should_wait(&self, position: Position) -> bool {
        self.max_size < SMALL_LIMIT && position >= self.waited.0 + self.stride
    }

    /// Takes the size after a wait for the writer, and paces the next wait by how fast the file grew.
    pub fn waited(&mut self, position: Position, size: u64) {
        let growth = size.saturating_sub(self.waited.1).max(1);
        let stride = self.stride.saturating_mul(self.limit / WAITS_PER_FILE) / growth;
        (self.waited, self.stride) = ((position, size), stride.clamp(SHORTEST_STRIDE, 2 * self.stride));
        self.idle_since.get_or_insert(size);
    }

    pub fn update(&mut self, size: u64) {
        self.size = size;
    }

    /// Whether to roll before an outermost run begins, which keeps that run whole.
    pub fn is_full_before_run(&self, is_alone: bool) -> bool {
        self.size >= if is_alone { self.limit } else { self.limit.saturating_add(self.limit / 2) }
    }

    pub fn begin_run(&mut self, is_alone: bool) {
        self.alone_since = is_alone.then_some(self.size);
    }

    /// No run is going on any more.
    pub fn end_runs(&mut self) {
        (self.alone_since, self.idle_since) = (None, (self.max_size >= SMALL_LIMIT).then_some(self.size));
    }

    pub fn measure(&self, position: Position, in_run: bool) -> Option<Measure> {
        let has_grown = |since: u64, by: u64| self.size.saturating_sub(since) >= by;
        // What follows a run, such as printing its answer, belongs in the same file.
        let is_long_idle = !in_run && self.idle_since.is_some_and(|since| has_grown(since, self.limit / 4));
        let is_overfull = in_run && self.size / 2 >= self.limit && position >= FEWEST_STEPS;
        if (is_long_idle && self.size >= self.limit) || is_overfull {
            return Some(Measure::Roll);
        }
        self.alone_since.filter(|&since| has_grown(since, self.limit)).map(|_| Measure::DropLines)
    }
}

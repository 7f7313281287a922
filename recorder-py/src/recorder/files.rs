//! One file after another: rolling when a file is full, dropping lines, and a forked child's own file.

use std::path::{Path, PathBuf};

use adb_link::Cause;
use adb_trace::{EventKind, Gap, Log, Metadata, Position, SpanKind};

use super::Recorder;
use super::parts::Parts;
use super::size::{Gauge, Measure};
use super::threads::Threads;
use crate::faults::Site;

/// How many steps lie between two looks at the size of the file and the health of the writer.
const UPKEEP_STEPS: Position = 16;

const OUTGROWN: &str = "a run outgrew the size limit, so it goes on with graph events and no lines; raise --max-size";
const GOES_ON: &str = "the file was full, so the runs and calls that are open here go on in the next part";
const BEGAN_EARLIER: &str = "the runs and calls that are open here began in the part before, which has their inputs";

/// What the recorder needs done from outside, where Python can be called.
#[derive(Clone, Copy)]
pub enum Chore {
    /// With a warning, the first time.
    TurnOffLines(Option<&'static str>),
    TurnOnLines,
    Unmute,
    Halt(Cause),
    GiveUp,
}

pub struct Files {
    parts: Parts,
    gauge: Gauge,
    upkeep_at: Position,
    /// The position at the latest [`Recorder::save`] in this file.
    saved_at: Position,
    /// The reasons of the gaps that every later file has too.
    lasting_gaps: Vec<String>,
    /// Whether the user wants lines, whether the interpreter reports them now, and whether a run has lost them yet.
    lines: bool,
    has_hooks: bool,
    has_outgrown: bool,
}

impl Files {
    pub fn new(parts: Parts, gauge: Gauge, lines: bool) -> Self {
        let (saved_at, lasting_gaps, has_outgrown) = Default::default();
        Self { parts, gauge, upkeep_at: UPKEEP_STEPS, saved_at, lasting_gaps, lines, has_hooks: lines, has_outgrown }
    }
}

impl Recorder {
    /// The newest file.
    pub fn path(&self) -> &Path {
        self.files.parts.path()
    }

    /// Notes that something is missing from here on, in later files too. Returns whether that is news.
    pub fn gap(&mut self, reason: &str) -> bool {
        let is_new = self.files.lasting_gaps.iter().all(|known| known != reason);
        if is_new {
            self.files.lasting_gaps.push(reason.into());
            self.mark(reason);
        }
        is_new
    }

    fn mark(&mut self, reason: &str) {
        let position = self.heap.log.position();
        self.heap.log.metadata().gaps.push(Gap { position, reason: reason.into() });
    }

    #[inline]
    pub fn needs_upkeep(&self) -> bool {
        self.heap.log.position() >= self.files.upkeep_at
    }

    /// Has [`upkeep`](Self::upkeep) follow the next step.
    pub fn hasten_upkeep(&mut self) {
        self.files.upkeep_at = self.heap.log.position() + 1;
    }

    /// Has it follow the work in hand.
    pub fn hasten_upkeep_to_now(&mut self) {
        self.files.upkeep_at = 0;
    }

    /// Whether the interpreter reports lines.
    pub fn has_lines(&self) -> bool {
        self.files.has_hooks
    }

    /// Has every muted instruction reported again, before the program runs on.
    #[cold]
    pub(super) fn unmute_before_going_on(&mut self) {
        (self.codes.must_unmute, self.files.upkeep_at) = (true, 0);
    }

    /// Keeps the file within its limit. Call it after a step, when no work is half done.
    #[cold]
    pub fn upkeep(&mut self) -> Option<Chore> {
        if let Some(cause) = self.due_halt() {
            return Some(Chore::Halt(cause));
        }
        let log = &mut self.heap.log;
        let position = log.position();
        if position > UPKEEP_STEPS {
            Site::Step.pass(self.fault);
        }
        if self.files.gauge.should_wait(position) {
            log.pause();
            self.files.gauge.waited(position, log.size());
        }
        self.files.gauge.update(log.size());
        match self.files.gauge.measure(position, self.spans.runs > 0) {
            Some(Measure::Roll) => self.roll(),
            Some(Measure::DropLines) if self.files.lines && !self.codes.is_paused => {
                self.mark(OUTGROWN);
                self.drop_frames();
            }
            _ => {}
        }
        let is_awaited = self.heap.is_watching() || self.net.catch.is_some();
        self.files.upkeep_at = self.heap.log.position() + if is_awaited { 0 } else { UPKEEP_STEPS };
        self.chore()
    }

    fn chore(&mut self) -> Option<Chore> {
        let wants_hooks = self.files.lines && !self.codes.is_paused;
        match (std::mem::replace(&mut self.files.has_hooks, wants_hooks), wants_hooks) {
            _ if self.heap.log.is_broken() => Some(Chore::GiveUp),
            (true, false) => {
                Some(Chore::TurnOffLines((!std::mem::replace(&mut self.files.has_outgrown, true)).then_some(OUTGROWN)))
            }
            (false, true) => Some(Chore::TurnOnLines),
            _ => (std::mem::take(&mut self.codes.must_unmute) && wants_hooks).then_some(Chore::Unmute),
        }
    }

    /// A run or a chain begins outside any run. A graph begins a chain just before its run, and the two stay together.
    pub(super) fn before_outermost(&mut self, kind: SpanKind) {
        let is_alone = self.spans.runs == 0;
        if self.files.gauge.is_full_before_run(is_alone)
            && (kind == SpanKind::Chain || !self.spans.has_open(|kind| kind == SpanKind::Chain))
        {
            self.roll();
        }
        if kind == SpanKind::Run {
            self.files.gauge.begin_run(is_alone);
        }
        self.files.upkeep_at = 0;
    }

    pub(super) fn after_runs(&mut self) {
        self.files.gauge.end_runs();
        (self.codes.is_paused, self.files.upkeep_at) = (false, 0);
    }

    /// Ends this file, and goes on in a new one that needs nothing from it.
    fn roll(&mut self) {
        let splits_runs = self.spans.has_open(|kind| EventKind::starting(kind).is_some());
        if splits_runs {
            self.mark(GOES_ON);
        }
        self.heap.sweep();
        let (kept, surplus) = self.files.parts.advance();
        self.replace_log(|log| Some(log.roll(kept, surplus)));
        self.heap.log.metadata().part = Some(self.files.parts.next);
        if splits_runs {
            self.mark(BEGAN_EARLIER);
        }
        assert!(self.carry_over().is_some(), "a running frame has no code");
        self.heap.log.pause();
        self.files.gauge.begin_file(self.heap.log.size());
        // A debugger's traps name what was in the last file.
        self.forget_fields(None);
        if self.net.link.is_some() {
            self.halt_now(Cause::Trap);
        }
    }

    /// In the child of a fork: leaves the file to the parent, and goes on in one that is made when there is
    /// something to put in it. The frames that are running are taken in when they report.
    pub fn follow_fork(&mut self, path: PathBuf) -> Option<()> {
        let (part, verified_until, gaps) = Default::default();
        let metadata = Metadata { part, verified_until, gaps, ..self.heap.log.metadata().clone() };
        let redacts = self.heap.log.lookout().is_some();
        self.replace_log(|log| {
            let redactor = log.into_redactor();
            (redactor.is_some() == redacts).then(|| Log::deferred(&path, metadata, redactor).ok())?
        })?;
        self.files.parts = self.files.parts.beside(path);
        self.files.gauge = self.files.gauge.blank();
        self.threads = Threads::new();
        self.spans.restart(self.threads.current.id);
        self.discard_waiting();
        self.codes.forget_definitions();
        // The child stays without threads until it takes a step, unless it needs its hooks back for that.
        self.files.upkeep_at = if self.files.has_hooks == self.files.lines { self.heap.log.position() + 1 } else { 0 };
        Some(())
    }

    fn replace_log(&mut self, next: impl FnOnce(Log) -> Option<Log>) -> Option<()> {
        // It stands in while the real one is handed over, and never makes a file.
        let vacant = Log::deferred(self.files.parts.path(), Metadata::default(), None).ok()?;
        let mut log = next(std::mem::replace(&mut self.heap.log, vacant))?;
        log.metadata().gaps =
            self.files.lasting_gaps.iter().map(|reason| Gap { position: 0, reason: reason.clone() }).collect();
        self.heap.restart(log);
        self.files.saved_at = 0;
        Some(())
    }

    /// Commits everything, for a process that may be killed at any moment.
    pub fn save(&mut self) {
        let position = self.heap.log.position();
        if std::mem::replace(&mut self.files.saved_at, position) != position {
            self.sync_top_frame();
            self.heap.sweep_between_steps();
            // The sweep may have changed nothing but the metadata.
            self.heap.log.flush();
            self.heap.log.pause();
        }
    }
}

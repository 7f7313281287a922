//! The facade that every front end uses.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64};

use adb_trace::{Place, Position, SourceId, SpanId, Trace};

use crate::breakpoints::{Breakpoints, Watches};
use crate::commands::{self, Completions, Trail};
use crate::info::is_user_task;
use crate::live::Live;
use crate::scope::View;
use crate::sources::{self, Texts};
use crate::timeline::{Entry, Timeline};
use crate::{Info, Location, Reply, Result, browse, findings, origins, routes};

/// An open trace, a position in it, breakpoints and watches.
pub struct Session {
    pub(crate) timeline: Timeline,
    pub(crate) texts: Texts,
    pub(crate) breakpoints: Breakpoints,
    pub(crate) watches: Watches,
    pub(crate) findings: findings::Cache,
    pub(crate) routes: routes::Cache,
    pub(crate) modules: origins::Modules,
    pub(crate) browsed: browse::Cache,
    pub(crate) cursor: Cursor,
    /// Where the cursor was before its latest move.
    pub(crate) previous: Option<Cursor>,
    /// The user's tasks in order of start. A task's number is its index here, plus one.
    pub(crate) tasks: Vec<SpanId>,
    pub(crate) preview_length: Option<usize>,
    pub(crate) repetition: Option<String>,
    pub(crate) trail: Option<Trail>,
    /// What `find` last looked for.
    pub(crate) sought: String,
    /// The program that is writing the trace, if it was opened for one.
    pub(crate) live: Option<Box<Live>>,
}

/// Where the user is looking. A movement replaces all of it.
#[derive(Clone, Copy)]
pub struct Cursor {
    pub position: Position,
    /// The selected level of the stack, and its index.
    pub entry: Entry,
    pub level: usize,
    /// The line at which a bare `list` goes on.
    pub listed: Option<(SourceId, u32)>,
}

impl Cursor {
    pub fn at(timeline: &Timeline, position: Position) -> Result<Self> {
        Ok(Self { position, entry: timeline.innermost(position)?, level: 0, listed: None })
    }
}

impl Session {
    /// Opens a trace at its start. Only the index is read.
    pub fn open(path: &Path) -> Result<Self> {
        let timeline = Timeline::new(Trace::open(path)?)?;
        Ok(Self {
            tasks: user_tasks(&timeline.trace),
            cursor: Cursor::at(&timeline, 0)?,
            timeline,
            texts: Texts::default(),
            breakpoints: Breakpoints::default(),
            watches: Watches::default(),
            findings: findings::Cache::default(),
            routes: routes::Cache::default(),
            modules: origins::Modules::default(),
            browsed: browse::Cache::default(),
            previous: None,
            preview_length: None,
            repetition: None,
            trail: None,
            sought: String::new(),
            live: None,
        })
    }

    /// Goes on with another opening of the trace, and forgets what was worked out from the last.
    pub(crate) fn replace_timeline(&mut self, mut timeline: Timeline) {
        (timeline.interrupted, timeline.reached) = (self.interrupter(), self.progress());
        (self.tasks, self.timeline) = (user_tasks(&timeline.trace), timeline);
        (self.texts, self.routes, self.modules, self.browsed, self.trail) = Default::default();
        self.findings.outdate();
    }

    /// Runs one command, as `docs/commands.md` describes them.
    pub fn execute(&mut self, line: &str) -> Result<Reply> {
        self.timeline.begin_request();
        if self.live.is_some() { self.execute_live(line) } else { commands::execute(self, line) }
    }

    /// The command that Enter on an empty line stands for: the last movement or `list`.
    pub fn repetition(&self) -> Option<&str> {
        self.repetition.as_deref()
    }

    /// The ways to go on from the beginning of a command.
    pub fn complete(&self, typed: &str) -> Completions {
        self.timeline.begin_request();
        commands::complete(self, typed)
    }

    /// The path that the trace was opened by.
    pub fn path(&self) -> &Path {
        self.timeline.trace.path()
    }

    /// What the trace holds.
    pub fn info(&self) -> Info {
        Info { is_growing: self.timeline.is_growing, ..Info::of(&self.timeline.trace) }
    }

    /// Cuts each value in a list of values to about this many characters. `print` is never cut.
    pub fn shorten_values(&mut self, length: usize) {
        self.preview_length = Some(length);
    }

    /// A flag that stops the running command when it is set, from any thread or a signal handler.
    pub fn interrupter(&self) -> Arc<AtomicBool> {
        self.timeline.interrupted.clone()
    }

    /// The position that the running command has searched to, for any thread to read. It is 0 if that is not known.
    pub fn progress(&self) -> Arc<AtomicU64> {
        self.timeline.reached.clone()
    }

    /// Leaves the watches out of each stop, for a front end that reads them only while they are in sight.
    pub fn read_watches_on_request(&mut self) {
        self.watches.are_on_request = true;
    }

    pub(crate) fn view(&self) -> View<'_> {
        View::new(&self.timeline, self.cursor.position, self.cursor.entry)
    }

    pub(crate) fn task_number(&self, task: SpanId) -> Option<usize> {
        self.tasks.binary_search(&task).ok().map(|index| index + 1)
    }

    pub(crate) fn locate(&self, place: Option<Place>) -> Result<Location> {
        let Some(place) = place else { return Ok(Location::default()) };
        let code = self.timeline.trace.code(place.code)?;
        let function = Some(code.name.clone());
        Ok(Location { function, ..self.locate_line(code.source, place.line)? })
    }

    pub(crate) fn locate_line(&self, source: SourceId, line: u32) -> Result<Location> {
        let trace = &self.timeline.trace;
        let file = trace.source(source)?;
        Ok(Location {
            file: Some(file.path.clone()),
            short_file: Some(self.texts.short_name(trace, source)?.into()),
            line: Some(line),
            function: None,
            source: self.texts.line(trace, source, line)?,
            modified: file.modified,
        })
    }

    /// The file that is named; by default the one that was last listed, the selected frame's, or the script.
    pub(crate) fn file(&self, name: Option<&str>) -> Result<SourceId> {
        let (timeline, trace) = (&self.timeline, &self.timeline.trace);
        if let Some(name) = name {
            return sources::find(trace, name);
        }
        if let Some((source, _)) = self.cursor.listed {
            return Ok(source);
        }
        let at_the_end = View::new(timeline, trace.end(), Entry::Span(SpanId::PROCESS));
        let place = self.view().place()?.map_or_else(|| at_the_end.place(), |p| Ok(Some(p)))?;
        match place {
            Some(place) => Ok(trace.code(place.code)?.source),
            None => self.script().ok_or_else(|| sources::no_code(trace)),
        }
    }
}

fn user_tasks(trace: &Trace) -> Vec<SpanId> {
    (0..).map(SpanId).zip(trace.spans()).filter(|(_, span)| is_user_task(span)).map(|(id, _)| id).collect()
}

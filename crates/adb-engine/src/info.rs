//! What a trace holds, told from its index.

use std::collections::BTreeMap;

use adb_expr::Heap;
use adb_trace::{Chunk, Dropped, Event, EventKind, FORMAT, Gap, Position, Span, SpanKind, Status, Trace, Value};
use serde::Serialize;

use crate::digest::digest;
use crate::routes::START;
use crate::scope::field;

/// Whether a span is a task of the user's making. The one in which LangGraph writes a run's input is not.
pub(crate) fn is_user_task(span: &Span) -> bool {
    span.kind == SpanKind::Task && span.name != START
}

/// An overview of a trace.
#[derive(Clone, Debug, Serialize)]
pub struct Info {
    /// The trace's file, as it was named when opened.
    pub path: String,
    /// The size of the file.
    pub bytes: u64,
    /// The version of the trace format.
    pub format: i64,
    /// A UUID that tells this recording from all others.
    pub id: String,
    /// Its number among the parts of a long recording, if it continues an earlier one.
    pub part: Option<u64>,
    /// The trace that answered its calls, if it is a rerun.
    pub parent: Option<Parent>,
    /// Whether the recording was closed, and how the program fared.
    pub status: Status,
    /// Whether the session has the program that is writing it.
    #[serde(skip)]
    pub is_growing: bool,
    /// The program's exit status, or minus the signal that killed it.
    pub exit_code: Option<i32>,
    /// The interpreter's command line.
    pub command: Vec<String>,
    /// The program's working directory.
    pub directory: String,
    /// When the recording began, in microseconds since the Unix epoch.
    pub started_micros: u64,
    /// How long it went on.
    pub duration_micros: u64,
    /// The version of adb that wrote it.
    pub adb_version: String,
    /// The version of Python that ran the program.
    pub python_version: String,
    /// The operating system and processor.
    pub platform: String,
    /// Whether lines were recorded, or graph events alone.
    pub lines: bool,
    /// Whether the whole heap was checked at every step.
    pub exact: bool,
    /// The last position.
    pub end: Position,
    /// From this position on, changes to objects may have gone unseen.
    pub unverified_from: Option<Position>,
    /// How many times a line of user code ran.
    pub line_steps: u64,
    /// How many events there are.
    pub events: u64,
    /// How many times a graph or a subgraph was invoked.
    pub runs: usize,
    /// How many tasks ran.
    pub tasks: usize,
    /// How many times a model was called.
    pub model_calls: usize,
    /// How many times a tool was called.
    pub tool_calls: usize,
    /// The files of user code.
    pub sources: Vec<SourceInfo>,
    /// The versions of the packages that the program imported.
    pub packages: BTreeMap<String, String>,
    /// How many secrets were replaced by placeholders; none if redaction was off.
    pub redactions: Option<u32>,
    /// Whether a secret may remain in what was written before it was recognised.
    pub unscrubbed: bool,
    /// What could not be recorded.
    pub gaps: Vec<Gap>,
    /// What a debugger did to the program, up to the first hundred.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub interventions: Vec<Intervention>,
    /// What `adb share` left out.
    pub dropped: Dropped,
    /// The notes that its sender put at positions.
    pub bookmarks: BTreeMap<Position, String>,
}

/// A file of user code.
#[derive(Clone, Debug, Serialize)]
pub struct SourceInfo {
    /// Where it was on the recording machine.
    pub path: String,
    /// Whether it was saved after the program started, and so may differ from the code that ran.
    pub modified: bool,
}

/// What a rerun was made from.
#[derive(Clone, Debug, Serialize)]
pub struct Parent {
    /// The trace's file, as it was named.
    pub trace: String,
    /// Its [`Info::id`].
    pub id: String,
    /// For a fork, what was changed and where.
    pub edit: Option<String>,
}

impl Parent {
    /// Damage is left for whatever reads the chunk next to report.
    fn of(trace: &Trace) -> Option<Self> {
        let has_it = |chunk: &Chunk<'_>| chunk.summary().events.iter().any(|&(kind, _)| kind == EventKind::Rerun);
        let events = trace.chunks(0..trace.end()).find(has_it)?.events().ok()?;
        let event = events.iter().find(|event| event.kind == EventKind::Rerun)?;
        let text = |field| match event.field(field)? {
            Value::Short(_, bytes) => Some(String::from_utf8_lossy(bytes).into_owned()),
            Value::Long(id) => Some(String::from_utf8_lossy(&trace.text(*id).ok()?.bytes).into_owned()),
            _ => None,
        };
        Some(Self { trace: text("parent")?, id: text("id")?, edit: text("edit") })
    }
}

/// An `eval` or a `set`.
#[derive(Clone, Debug, Serialize)]
pub struct Intervention {
    /// Where it is noted.
    pub position: Position,
    /// What was done.
    pub command: String,
}

impl Intervention {
    /// Damage is left for whatever reads the chunk next to report.
    fn all(trace: &Trace) -> Vec<Self> {
        const MOST: usize = 100;
        const LENGTH: usize = 200;
        let is_one = |kind| matches!(kind, EventKind::Eval | EventKind::Edit);
        let chunks =
            trace.chunks(0..trace.end()).filter(|it| it.summary().events.iter().any(|&(kind, _)| is_one(kind)));
        let events = chunks.take(MOST).filter_map(|chunk| chunk.events().ok());
        let events = events.flat_map(|events| Vec::from_iter(events.iter().filter(|it| is_one(it.kind)).cloned()));
        let describe = |event: Event| {
            let (heap, (word, name)) =
                (Heap::new(trace), if event.kind == EventKind::Eval { ("eval", "source") } else { ("set", "values") });
            let what = digest(&heap, &field(&heap, &event, name, 0).ok()??, LENGTH).ok()?;
            Some(Self { position: event.position, command: format!("{word} {what}") })
        };
        events.filter_map(describe).take(MOST).collect()
    }
}

impl Info {
    /// Describes a trace. It unpacks nothing but a rerun's first events, and a debugger's.
    pub fn of(trace: &Trace) -> Self {
        let metadata = trace.metadata().clone();
        let count = |kind| trace.spans().iter().filter(|span| span.kind == kind).count();
        let events = trace.chunks(0..trace.end()).flat_map(|chunk| &chunk.summary().events);
        let sources = trace.sources().iter();
        Self {
            path: trace.path().display().to_string(),
            bytes: trace.path().metadata().map_or(0, |file| file.len()),
            format: FORMAT,
            id: metadata.id,
            part: metadata.part,
            parent: Parent::of(trace),
            status: metadata.status,
            is_growing: false,
            exit_code: metadata.exit_code,
            command: metadata.command,
            directory: metadata.directory,
            started_micros: metadata.started_micros,
            duration_micros: metadata.duration_micros,
            adb_version: metadata.adb_version,
            python_version: metadata.python_version,
            platform: metadata.platform,
            lines: metadata.lines,
            exact: metadata.exact,
            end: trace.end(),
            unverified_from: Some(metadata.verified_until).filter(|&from| from < trace.end()),
            line_steps: trace.line_steps(),
            events: events.map(|&(_, count)| u64::from(count)).sum(),
            runs: count(SpanKind::Run),
            tasks: trace.spans().iter().filter(|span| is_user_task(span)).count(),
            model_calls: count(SpanKind::Model),
            tool_calls: count(SpanKind::Tool),
            sources: sources
                .map(|source| SourceInfo { path: source.path.clone(), modified: source.modified })
                .collect(),
            packages: metadata.packages,
            redactions: metadata.redactions,
            unscrubbed: metadata.unscrubbed,
            gaps: metadata.gaps,
            interventions: Intervention::all(trace),
            dropped: metadata.dropped,
            bookmarks: metadata.bookmarks.into_iter().filter(|&(position, _)| position <= trace.end()).collect(),
        }
    }
}

//! The code at the cursor: its file, the lines that its call ran, and its variables beside them.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Range, RangeInclusive};
use std::rc::Rc;

use adb_expr::flow::{Shape, WordClass};
use adb_trace::{EventKind, Place, Position, SourceId, SpanId, Step, StepKind, Value};

use crate::scope::is_definition;
use crate::sources::{self, Lines, line_counts};
use crate::timeline::{Direction, Entry};
use crate::{Result, Session, Shown};

/// How much of a value is read for its place beside a line.
const INLINE_LENGTH: usize = 80;

/// The lines that one call ran, from its start to its end.
pub(super) type LinesRun = BTreeSet<u32>;

/// A file of user code.
pub struct SourceFile {
    /// Its path on the recording machine.
    pub path: String,
    /// The shortest end of that which no other file has.
    pub short_name: String,
    /// Whether it was saved after the program started, and so may differ from the code that ran.
    pub modified: bool,
    lines: Rc<Lines>,
    shape: Shape,
    counts: BTreeMap<u32, u64>,
}

impl SourceFile {
    /// How many lines it has.
    pub fn count(&self) -> usize {
        self.lines.count()
    }

    /// All its text.
    pub fn whole_text(&self) -> &str {
        self.lines.text()
    }

    /// A line, counted from 1.
    pub fn text(&self, line: u32) -> &str {
        self.lines.from(line).next().unwrap_or_default()
    }

    /// The bytes of a line that have a class, in order.
    pub fn words(&self, line: u32) -> &[(Range<usize>, WordClass)] {
        self.shape.words(line)
    }

    /// The line at which a breakpoint for this one can stop: itself, or else the first of its statement or body.
    pub fn stopping_line(&self, line: u32) -> u32 {
        let statement = self.shape.deciding_statement(line);
        let nearby = statement.and_then(|first| self.counts.range(first..).next()).map(|(&line, _)| line);
        let nearby = nearby.filter(|&nearby| self.shape.deciding_statement(nearby) == statement);
        let stop = nearby.or(statement.filter(|&first| first > line));
        stop.filter(|_| !self.counts.contains_key(&line)).unwrap_or(line)
    }
}

/// A file, as one call sees it.
pub struct SourceView {
    /// The file.
    pub file: Rc<SourceFile>,
    /// The name of the function.
    pub function: Option<String>,
    /// The line to look at.
    pub line: u32,
    /// Whether the selected frame is on that line. Otherwise the call has yet to begin, or has ended.
    pub is_current: bool,
    body: Option<RangeInclusive<u32>>,
    statements_run: BTreeSet<u32>,
    /// The lines that can have values beside them.
    lines_in_use: LinesRun,
    values: BTreeMap<u32, Vec<(String, Shown)>>,
}

impl SourceView {
    /// Whether a line is in the function, and does not run at any time in this call.
    pub fn is_skipped(&self, line: u32) -> bool {
        self.body.as_ref().is_some_and(|body| body.contains(&line))
            && self.file.shape.deciding_statement(line).is_some_and(|first| !self.statements_run.contains(&first))
    }

    /// The variables that are shown beside a line, with their values at the cursor.
    pub fn values(&self, line: u32) -> &[(String, Shown)] {
        self.values.get(&line).map_or(&[], Vec::as_slice)
    }

    /// The stretches of lines that are [skipped](Self::is_skipped).
    pub fn skipped(&self) -> Vec<[u32; 2]> {
        let body = self.body.clone().into_iter().flatten().take_while(|&line| line as usize <= self.file.count());
        let lines = Vec::from_iter(body.filter(|&line| self.is_skipped(line)));
        lines.chunk_by(|a, b| a + 1 == *b).map(|run| [run[0], run[run.len() - 1]]).collect()
    }

    /// The names near the current line, each with the line that its value goes beside: the nearest above that has
    /// the name, or else the nearest below.
    pub fn names(&self) -> Vec<(u32, &str)> {
        /// How many lines on each side of the current one get values.
        const REACH: usize = 60;
        let above = self.lines_in_use.range(..=self.line).rev().take(REACH);
        let below = self.lines_in_use.range(self.line..).filter(|&&line| line > self.line).take(REACH);
        let names = above.chain(below).flat_map(|&line| {
            let words = self.file.words(line).iter().filter(|(_, class)| *class == WordClass::Variable);
            words.filter_map(move |(bytes, _)| Some((line, self.file.text(line).get(bytes.clone())?)))
        });
        let mut placed = BTreeSet::new();
        names.filter(|&(_, name)| placed.insert(name)).collect()
    }

    fn of_file(file: Rc<SourceFile>, line: u32) -> Self {
        let (function, is_current, body, statements_run, lines_in_use, values) = Default::default();
        Self { file, function, line, is_current, body, statements_run, lines_in_use, values }
    }
}

impl Session {
    /// The code of the selected frame, or of the task or call at the cursor. None if that has no user code.
    pub fn source(&self) -> Result<Option<SourceView>> {
        let Some(mut view) = self.source_without_values()? else { return Ok(None) };
        if view.is_current {
            view.values = self.inline_values(&view)?;
        }
        Ok(Some(view))
    }

    /// The same, for a front end that has the variables already.
    pub fn source_without_values(&self) -> Result<Option<SourceView>> {
        self.begin_query()?;
        let Some((place, is_current)) = self.place_to_show()? else {
            return self.script().map(|script| Ok(SourceView::of_file(self.source_file(script)?, 1))).transpose();
        };
        let code = self.timeline.trace.code(place.code)?;
        let (file, run) = (self.source_file(code.source)?, self.lines_of_call(place)?);
        let body = match code.name.as_str() {
            "<module>" => Some(1..=u32::MAX),
            name if name.starts_with('<') => None,
            _ => file.shape.body(code.first_line),
        };
        let statements_run = run.iter().filter_map(|&line| file.shape.deciding_statement(line)).collect();
        let (function, file_view) = (Some(code.name.clone()), SourceView::of_file(file, place.line));
        let mut view = SourceView { function, is_current, body, statements_run, ..file_view };
        if is_current {
            let header = code.first_line..view.body.as_ref().map_or(0, |body| *body.start());
            view.lines_in_use = run.iter().copied().chain(header).collect();
        }
        Ok(Some(view))
    }

    /// The paths of all the files of user code.
    pub fn source_paths(&self) -> impl Iterator<Item = &str> {
        self.timeline.trace.sources().iter().map(|source| source.path.as_str())
    }

    /// The file whose path ends in a name, at a line.
    pub fn source_named(&self, name: &str, line: u32) -> Result<SourceView> {
        self.begin_query()?;
        Ok(SourceView::of_file(self.source_file(sources::find(&self.timeline.trace, name)?)?, line))
    }

    fn source_file(&self, source: SourceId) -> Result<Rc<SourceFile>> {
        let trace = &self.timeline.trace;
        self.browsed.files.get_or(source, || {
            let (file, lines) = (trace.source(source)?, self.texts.lines(trace, source)?);
            let (path, short_name) = (file.path.clone(), self.texts.short_name(trace, source)?.into());
            let (shape, counts) = (Shape::of(lines.text()), line_counts(trace, source));
            Ok(SourceFile { path, short_name, modified: file.modified, lines, shape, counts }.into())
        })
    }

    /// With whether a frame is there now.
    fn place_to_show(&self) -> Result<Option<(Place, bool)>> {
        let (timeline, position, entry) = (&self.timeline, self.cursor.position, self.cursor.entry);
        if let Some(place) = timeline.working_frame(entry, position)?.and_then(Entry::place) {
            return Ok(Some((place, true)));
        }
        if let Some(work) = timeline.strands.call(entry.span()).max(timeline.strands.task(entry.span()))
            && self.timeline.trace.span(work)?.name != crate::routes::START
        {
            return Ok(self.own_code(work)?.map(|place| (place, false)));
        }
        if let Some(place) = timeline.nearest_frame(entry, position)? {
            return Ok(Some((place, true)));
        }
        let place = match self.view().place()? {
            None if timeline.has_lines => {
                self.find_place(timeline.whole(), Direction::Forward, |_| true)?.map(|it| it.1)
            }
            last => last,
        };
        Ok(place.map(|place| (place, false)))
    }

    /// Where a task's or a call's own function begins, or where it ended if it has.
    ///
    /// That is the last to end before a node returns. A library's node may call user code too, such as a model's
    /// `bind_tools`, but does not return what that did.
    fn own_code(&self, work: SpanId) -> Result<Option<Place>> {
        let (timeline, strands) = (&self.timeline, &self.timeline.strands);
        if !timeline.has_lines {
            return Ok(None);
        }
        let span = timeline.trace.span(work)?;
        let end = span.end.unwrap_or(timeline.trace.end());
        let returned = timeline.last_event(EventKind::NodeReturn, span.start..end, |event| event.span == work)?;
        let within = span.start..returned.as_ref().map_or(end, |event| event.position);
        let is_own = |span| strands.call(span).max(strands.task(span)).max(strands.run(span)) == Some(work);
        let Some((ended, last)) = self.find_place(within.clone(), Direction::Backward, is_own)? else {
            return Ok(None);
        };
        let frame = timeline.trace.frame(last.frame, ended)?;
        if returned.is_some_and(|event| event.field("output").unwrap_or(&Value::None) != frame.result()) {
            return Ok(None);
        }
        let find = |within, direction| {
            let is_its = |_, step: &Step| step.place.is_some_and(|place| place.frame == last.frame);
            timeline.find_step(within, direction, |it| it.may_have_frame(last.frame), is_its)
        };
        let latest = find(within.start..within.end.min(self.cursor.position), Direction::Backward)?;
        Ok(latest.or(find(within, Direction::Forward)?).and_then(|(_, step)| step.place))
    }

    fn find_place(
        &self,
        within: Range<Position>,
        direction: Direction,
        is_own: impl Fn(SpanId) -> bool,
    ) -> Result<Option<(Position, Place)>> {
        let found = self.timeline.find_step(
            within,
            direction,
            |chunk| chunk.summary().spans.iter().copied().any(&is_own),
            |_, step| step.place.is_some() && is_own(step.span),
        )?;
        Ok(found.and_then(|(position, step)| Some((position, step.place?))))
    }

    fn lines_of_call(&self, Place { frame, code, .. }: Place) -> Result<Rc<LinesRun>> {
        self.browsed.lines_run.get_or(frame, || {
            let mut run = LinesRun::new();
            for chunk in self.timeline.trace.chunks(self.timeline.whole()) {
                // A long loop has nothing new in most of its chunks.
                let is_new = |&(other, line, _): &(_, u32, _)| other == code && !run.contains(&line);
                if chunk.may_have_frame(frame) && chunk.summary().lines.iter().any(is_new) {
                    self.timeline.pass(chunk.summary().first_position)?;
                    let steps = chunk.steps()?;
                    let places = steps.iter().filter(|step| step.kind == StepKind::Line).filter_map(|step| step.place);
                    run.extend(places.filter(|place| place.frame == frame).map(|place| place.line));
                }
            }
            Ok(run.into())
        })
    }

    fn inline_values(&self, view: &SourceView) -> Result<BTreeMap<u32, Vec<(String, Shown)>>> {
        let heap = self.heap();
        let mut locals = BTreeMap::from_iter(self.view().locals(&heap)?.into_iter().map(|it| (it.name.clone(), it)));
        let mut values = BTreeMap::<_, Vec<_>>::new();
        for (line, name) in view.names() {
            if let Some(local) = locals.remove(name)
                && !is_definition(&heap, &local.value)?
            {
                let shown = self.show_within(&local.value, local.doubt, Some(INLINE_LENGTH))?;
                values.entry(line).or_default().push((local.name, shown));
            }
        }
        Ok(values)
    }
}

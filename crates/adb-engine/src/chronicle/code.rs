//! The user's code behind an activity.

use adb_expr::Datum;
use adb_trace::{Chunk, Code, EventKind, Frame, Place, Position, SpanId, Step, StepKind};
use rustc_hash::FxHashSet;

use super::{Activity, ActivityKind, Chronicle, Json, state};
use crate::Result;
use crate::scope::View;
use crate::shown::text_of;
use crate::timeline::{Direction, Entry};

/// A line of user code.
pub struct Site<'s> {
    /// The path of its file.
    pub file: &'s str,
    /// Its number.
    pub line: u32,
    /// The qualified name of its function.
    pub function: &'s str,
}

/// The call of the user's function that a node or a tool is.
pub struct Function<'s> {
    /// Where the function is defined.
    pub site: Site<'s>,
    /// The name of its module.
    pub module: Option<String>,
    /// Where it returned or raised; or else the last position that the trace has in it.
    pub position: Position,
    entry: Entry,
}

impl<'s> Chronicle<'s> {
    /// The line that invoked a graph or made a call, unless that was in a library or lines were not recorded.
    pub fn caller(&self, activity: &Activity) -> Result<Option<Site<'s>>> {
        let trace = &self.session.timeline.trace;
        let called_at = activity.span.map(|span| trace.span(span)).transpose()?.and_then(|span| span.called_at);
        let step = called_at.map(|position| trace.step(position)).transpose()?.flatten();
        step.and_then(|step| step.place).map(|place| self.site(trace.code(place.code)?, place.line)).transpose()
    }

    /// A node's or a tool's function, unless it is a library's or lines were not recorded.
    pub fn function(&self, activity: &Activity) -> Result<Option<Function<'s>>> {
        let trace = &self.session.timeline.trace;
        let Some(span) = activity.span.filter(|_| self.session.timeline.has_lines) else { return Ok(None) };
        let Some((position, step)) = self.last_step(activity, span)? else { return Ok(None) };
        let (position, step) = self.unwrapped(activity, span, position, step)?.unwrap_or((position, step));
        let Some(Place { frame, code, .. }) = step.place else { return Ok(None) };
        let (code, globals) = (trace.code(code)?, Datum::object(trace.frame(frame, position)?.globals, position));
        let module = text_of(&self.session.heap(), &globals, "__name__")?;
        Ok(Some(Function { site: self.site(code, code.first_line)?, module, position, entry: step.into() }))
    }

    /// A function's variables as it ended.
    pub fn locals(&self, function: &Function) -> Result<Json> {
        self.variables(function.position, function.entry, |_| true)
    }

    /// What the parameters of an activity's function were as it first began, if the trace has that.
    pub(super) fn arguments(&self, activity: &Activity) -> Result<Option<Json>> {
        let timeline = &self.session.timeline;
        let Some((function, span)) = self.function(activity)?.zip(activity.span) else { return Ok(None) };
        let Some(Place { code, .. }) = function.entry.place() else { return Ok(None) };
        let is_own = |other| timeline.strands.task(other) == Some(span);
        let call = timeline.find_step(
            activity.position..function.position + 1,
            Direction::Forward,
            |chunk: Chunk<'_>| chunk.summary().spans.iter().copied().any(is_own),
            |_, step| step.kind == StepKind::Call && is_own(step.span) && step.place.is_some_and(|it| it.code == code),
        )?;
        let code = timeline.trace.code(code)?;
        let parameters = FxHashSet::from_iter(code.variables.iter().take(code.parameters as usize).map(String::as_str));
        call.map(|(position, step)| self.variables(position, step.into(), |name| parameters.contains(name))).transpose()
    }

    fn variables(&self, position: Position, entry: Entry, is_wanted: impl Fn(&str) -> bool) -> Result<Json> {
        let (heap, mut seen) = (self.session.heap(), FxHashSet::default());
        let locals = View::new(&self.session.timeline, position, entry).locals(&heap)?;
        // An inlined comprehension's variable can share its name with a closure variable.
        let locals = locals.iter().filter(|local| is_wanted(&local.name) && seen.insert(&local.name));
        let locals = locals.map(|local| Ok((local.name.as_str(), state::json(&heap, local)?)));
        Ok(Json::object(locals.collect::<Result<Vec<_>>>()?))
    }

    /// The last step of the outermost frame. A library's node may call the user's code for something else, so a frame
    /// counts only if its result is the node's.
    fn last_step(&self, activity: &Activity, span: SpanId) -> Result<Option<(Position, Step)>> {
        let timeline = &self.session.timeline;
        let result = timeline.result_event(span)?;
        let until = result.as_ref().map(|event| event.position).or(activity.end);
        let returned = result.filter(|event| event.kind == EventKind::NodeReturn);
        let output = returned.as_ref().and_then(|event| event.field("output"));
        self.find_last(span, until, |step, frame| {
            frame.caller.is_none()
                && match (output, step.kind) {
                    (Some(output), kind) => kind == StepKind::Return && frame.result() == output,
                    (None, StepKind::Unwind) => true,
                    (None, StepKind::Return) => activity.kind != ActivityKind::Node,
                    (None, _) => until.is_none(),
                }
        })
    }

    /// The function that has the activity's own name, if the outermost is a decorator's wrapper around it.
    fn unwrapped(
        &self,
        activity: &Activity,
        span: SpanId,
        at: Position,
        step: Step,
    ) -> Result<Option<(Position, Step)>> {
        let trace = &self.session.timeline.trace;
        let is_named = |code| trace.code(code).is_ok_and(|code| code.name == activity.name);
        let Some(outer) = step.place.filter(|outer| !is_named(outer.code)) else { return Ok(None) };
        if !trace.code(outer.code)?.qualified_name.contains(".<locals>.") {
            return Ok(None);
        }
        let is_wrapped = |step: &Step, frame: &Frame| is_named(frame.code) && step.kind != StepKind::Event;
        self.find_last(span, activity.end.map(|_| at), is_wrapped)
    }

    /// The last step that passes a test and is a span's own, not that of a task or a call in it.
    fn find_last(
        &self,
        span: SpanId,
        until: Option<Position>,
        test: impl Fn(&Step, &Frame) -> bool,
    ) -> Result<Option<(Position, Step)>> {
        let (timeline, trace) = (&self.session.timeline, &self.session.timeline.trace);
        let around = |span| (timeline.strands.run(span), timeline.strands.task(span), timeline.strands.call(span));
        let is_own = |other| around(other) == around(span);
        // Reading a frame is what costs, and in a span that ended only the way out of one matters.
        let is_candidate = |step: &Step| until.is_none() || matches!(step.kind, StepKind::Return | StepKind::Unwind);
        timeline.find_step(
            trace.span(span)?.start..until.unwrap_or(trace.end()),
            Direction::Backward,
            |chunk: Chunk<'_>| chunk.summary().spans.iter().copied().any(is_own),
            |position, step| {
                let place = step.place.filter(|_| is_candidate(step) && is_own(step.span));
                place.is_some_and(|place| trace.frame(place.frame, position).is_ok_and(|frame| test(step, &frame)))
            },
        )
    }

    fn site(&self, code: &'s Code, line: u32) -> Result<Site<'s>> {
        let file = &self.session.timeline.trace.source(code.source)?.path;
        Ok(Site { file, line, function: &code.qualified_name })
    }
}

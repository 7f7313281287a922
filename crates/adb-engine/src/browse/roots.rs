//! What stands at the top of each tree of values, and what each was at the previous stop.

use adb_expr::Scope;
use adb_trace::{EventKind, SpanId, StepKind, Value};
use rustc_hash::FxHashMap;

use super::tree::{Before, Content, Node};
use crate::changes::{state_expression, state_keys};
use crate::scope::{Binding, View, field, is_definition};
use crate::{Error, Result, Session};

/// The trees of values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TreeKind {
    /// The selected frame's variables, and what the current task, call or event has.
    Variables,
    /// Those without the task's input and the globals.
    Locals,
    /// The globals of the selected frame's module.
    Globals,
    /// The current task's input.
    Input,
    /// The innermost graph's state.
    State,
    /// What the stores hold.
    Store,
    /// The watches.
    Watches,
    /// The input and the output of the current call, task or run.
    Work,
}

impl Session {
    pub(super) fn roots(&self, kind: TreeKind) -> Result<Vec<Node>> {
        match kind {
            TreeKind::Variables => {
                let globals = self.global_roots()?.map(|globals| Node::group("globals", globals));
                Ok(self.local_roots(true)?.into_iter().chain(globals).collect())
            }
            TreeKind::Locals => self.local_roots(false),
            TreeKind::Globals => Ok(self.global_roots()?.unwrap_or_default()),
            TreeKind::Input => Ok(Vec::from_iter(self.graph_value("$input")?)),
            TreeKind::State => self.state_roots(),
            TreeKind::Store => self.store_roots(),
            TreeKind::Watches => self.watch_roots(),
            TreeKind::Work => self.work_roots(),
        }
    }

    pub(super) fn previous_view(&self) -> Option<View<'_>> {
        self.previous.map(|cursor| View::new(&self.timeline, cursor.position, cursor.entry))
    }

    /// The script that waits for a graph has nothing to tell of a node.
    fn has_locals(&self) -> Result<bool> {
        let View { entry, position, .. } = self.view();
        Ok(self.timeline.working_frame(entry, position)?.is_some() || entry.span() == SpanId::PROCESS)
    }

    fn local_roots(&self, has_input: bool) -> Result<Vec<Node>> {
        let (timeline, view, heap) = (&self.timeline, self.view(), self.heap());
        let (span, earlier) = (view.entry.span(), self.same_frame_before()?);
        let locals = if self.has_locals()? { view.locals(&heap)? } else { Vec::new() };
        let old_locals = earlier.map(|earlier| earlier.locals(&heap)).transpose()?;

        let mut roots = Vec::from_iter(self.result_here()?);
        roots.extend(self.definitions_apart(compared(locals, old_locals, |name| Some(name.into())))?);
        let has_ended = |work: Option<SpanId>| -> Result<bool> {
            let result = work.map(|work| timeline.result_event(work)).transpose()?.flatten();
            Ok(result.is_some_and(|event| event.position <= view.position))
        };
        let event = timeline.trace.event(view.position)?;
        let is_raised = timeline
            .trace
            .step(view.position)?
            .is_some_and(|it| it.kind == StepKind::Raise || it.kind == StepKind::Unwind);
        for (name, is_wanted) in [
            ("$error", is_raised || event.as_ref().is_some_and(|event| event.field("error").is_some())),
            ("$args", true),
            ("$result", has_ended(timeline.strands.call(span))?),
            ("$input", has_input),
            ("$output", has_ended(timeline.strands.task(span))?),
            ("$event", event.is_some_and(|event| !event.fields.is_empty() && event.kind != EventKind::NodeStart)),
        ] {
            roots.extend(is_wanted.then(|| self.graph_value(name)).transpose()?.flatten());
        }
        Ok(roots)
    }

    /// None where they are the locals.
    fn global_roots(&self) -> Result<Option<Vec<Node>>> {
        let (view, heap, has_locals) = (self.view(), self.heap(), self.has_locals()?);
        let frame = view.frame()?.filter(|(frame, _)| !has_locals || frame.namespace != Some(frame.globals));
        let Some((_, code)) = frame else { return Ok(None) };
        let old_globals = self.same_frame_before()?.map(|earlier| earlier.globals(&heap)).transpose()?;
        let expression = |name: &str| (!code.variables.iter().any(|local| local == name)).then(|| name.into());
        self.definitions_apart(compared(view.globals(&heap)?, old_globals, expression)).map(Some)
    }

    /// The selected frame at the previous stop, if it was on the stack there.
    fn same_frame_before(&self) -> Result<Option<View<'_>>> {
        let (Some(earlier), Some(now)) = (self.previous_view(), self.view().place()?) else { return Ok(None) };
        for entry in self.timeline.stack(self.timeline.innermost(earlier.position)?, earlier.position) {
            let entry = entry?;
            if entry.place().is_some_and(|place| place.frame == now.frame) {
                return Ok(Some(View { entry, ..earlier }));
            }
        }
        Ok(None)
    }

    /// What the selected frame returns or yields at the cursor.
    fn result_here(&self) -> Result<Option<Node>> {
        let (trace, position) = (&self.timeline.trace, self.cursor.position);
        let step = trace.step(position)?.filter(|step| matches!(step.kind, StepKind::Return | StepKind::Yield));
        let Some(place) = step.and_then(|step| step.place).filter(|_| self.cursor.level == 0) else { return Ok(None) };
        let (frame, heap) = (trace.frame(place.frame, position)?, self.heap());
        let value = (*frame.result() != Value::Unbound).then(|| heap.load(frame.result(), position)).transpose()?;
        Ok(value.map(|value| Node::value("(result)", None, value, heap.doubt())))
    }

    /// A `$` name, if it has a value here.
    fn graph_value(&self, name: &str) -> Result<Option<Node>> {
        let heap = self.heap();
        match self.view().look_up(&heap, name).map_err(Error::from) {
            Err(error) if error.is_about_a_value() => Ok(None),
            value => Ok(value?.map(|value| Node::value(name, Some(name.into()), value, heap.doubt()))),
        }
    }

    /// Folds functions, classes and modules away, so that they do not bury the data.
    fn definitions_apart(&self, nodes: Vec<Node>) -> Result<Vec<Node>> {
        let (heap, mut data, mut definitions) = (self.heap(), Vec::new(), Vec::new());
        for node in nodes {
            match &node.content {
                Content::Value(value) if is_definition(&heap, value)? => definitions.push(node),
                _ => data.push(node),
            }
        }
        match definitions.len() {
            ..3 => data.extend(definitions),
            _ => data.push(Node::group("functions, classes and modules", definitions)),
        }
        Ok(data)
    }

    fn state_roots(&self) -> Result<Vec<Node>> {
        let (timeline, checkpoint) = (&self.timeline, self.view().checkpoint()?);
        let graph = |run| Ok::<_, Error>((&timeline.trace.span(run)?.name, timeline.strands.depth(run)));
        let mut old_keys = None;
        if let Some(earlier) = self.previous_view()
            && let Ok(old) = earlier.checkpoint()
            && graph(old.span)? == graph(checkpoint.span)?
        {
            old_keys = Some(state_keys(&self.heap(), &old, earlier.position)?);
        }
        let keys = state_keys(&self.heap(), &checkpoint, self.cursor.position)?;
        Ok(compared(keys, old_keys, |key| state_expression(&self.heap(), key).ok()))
    }

    fn watch_roots(&self) -> Result<Vec<Node>> {
        let roots = self.watches.all.iter().map(|watch| {
            let (heap, text) = (self.heap(), &watch.expression.text);
            let content = match self.view().evaluate(&heap, &watch.expression.parsed) {
                Err(error) if error.is_about_a_value() => Content::Missing(error.to_string()),
                value => Content::Value(value?),
            };
            let old = self.previous_view().and_then(|it| it.evaluate(&self.heap(), &watch.expression.parsed).ok());
            Ok(Node {
                expression: Some(as_operand(text)),
                doubt: heap.doubt(),
                before: old.map_or(Before::Unknown, Before::Was),
                watch: Some(watch.row.id),
                ..Node::new(text, content)
            })
        });
        roots.collect()
    }

    fn work_roots(&self) -> Result<Vec<Node>> {
        let (timeline, span) = (&self.timeline, self.cursor.entry.span());
        let (call, task) = (timeline.strands.call(span), timeline.strands.task(span));
        let Some(work) = call.max(task).max(timeline.strands.run(span)) else { return Ok(Vec::new()) };
        let [input, output] = match Some(work) {
            work if work == call => ["$args", "$result"].map(Some),
            work if work == task => ["$input", "$output"].map(Some),
            _ => [None; 2],
        };
        let mut roots = Vec::from_iter(input.map(|name| self.graph_value(name)).transpose()?.flatten());
        roots.iter_mut().for_each(|root| root.label = "input".into());
        for (event, name, expression) in [
            (timeline.start_event(work)?.filter(|_| input.is_none()), "input", None),
            (timeline.result_event(work)?, "output", output),
            (timeline.end_event(work)?, "interrupts", None),
            (timeline.end_event(work)?, "error", input.and(Some("$error"))),
        ] {
            let (Some(event), heap) = (event, self.heap()) else { continue };
            let Some(value) = field(&heap, &event, name, self.cursor.position)? else { continue };
            let is_to_come = event.position > self.cursor.position;
            let note = is_to_come.then(|| format!("(not until @{})", event.position));
            roots.push(Node { note, ..Node::value(name, expression.map(Into::into), value, heap.doubt()) });
        }
        roots.iter_mut().for_each(|root| root.is_open = true);
        Ok(roots)
    }
}

/// An expression that a subscript or an attribute can follow.
pub(super) fn as_operand(text: &str) -> String {
    let is_one = text.chars().all(|letter| letter.is_alphanumeric() || "_$.".contains(letter));
    if is_one { text.into() } else { format!("({text})") }
}

/// Names with their values, each beside what it had before if that is known.
fn compared(now: Vec<Binding>, old: Option<Vec<Binding>>, expression: impl Fn(&str) -> Option<String>) -> Vec<Node> {
    let mut old = old.map(|old| FxHashMap::from_iter(old.into_iter().map(|binding| (binding.name, binding.value))));
    let nodes = now.into_iter().map(|Binding { name, value, doubt }| Node {
        before: Before::of(old.as_mut().map(|old| old.remove(&name))),
        ..Node::value(&name, expression(&name), value, doubt)
    });
    nodes.collect()
}

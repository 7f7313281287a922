//! Where a name had its value from, and the lines that hand a value out of a frame.

use std::rc::Rc;

use adb_expr::flow::{Binding, Term};
use adb_expr::{Datum, Expr, Scope};
use adb_trace::{EventKind, ObjectId, Position, Step, StepKind, Value};

use super::chain::{Draft, FOLDED_ROUNDS};
use super::execution::Execution;
use super::in_place::Put;
use super::part::{Key, Part, is_same};
use super::{Next, Site, Walker, end, evaluated, known, stop};
use crate::changes::Home;
use crate::scope::View;
use crate::timeline::Direction;
use crate::{LinkKind, Result, SourceKind};

/// How many of a frame's assignments to items and attributes are checked for one that left the value as it was.
const STORES: usize = 32;

impl Walker<'_> {
    pub(super) fn variable(&mut self, execution: &Execution, name: &str, part: Part) -> Result<Next> {
        let view = self.view(execution, name);
        let (position, heap) = (view.position, self.heap());
        if self.key(&heap, execution, name)?.is_some() {
            return Ok(Next::Follow(Site::State(view.checkpoint()?.span, position), part.under(Key::text(name))));
        }
        // Stopped within a comprehension, the user can ask about its variable.
        if let Some(place) = view.place()?.filter(|_| execution.is_question())
            && let Some(running) = self.execution(place.frame, position)?.filter(|it| it.positions.start < position)
            && let Some(alias) = running.statement.any_alias(name).cloned()
        {
            self.chain.push(running.link(LinkKind::Assigned, name, &part).named(name));
            return Ok(Next::Follow(Site::Term(running, alias), part));
        }
        match view.homes(&Expr::parse(name)?)?.pop().map(|(_, home)| home) {
            Some(Home::Variable { frame, .. }) => self.local(frame, name, position, part),
            Some(Home::Entry { dict, .. }) => self.shared(Datum::object(dict, position), Key::text(name), name, part),
            Some(Home::Cell { cell, .. }) => {
                self.shared(Datum::object(cell, position), Key::Attribute("cell_contents".into()), name, part)
            }
            _ => Ok(stop(format!("`{name}` is not in the trace"))),
        }
    }

    /// A frame's own variable, which is followed by its lines, since one may assign the value that it already had.
    fn local(&mut self, frame: ObjectId, name: &str, position: Position, part: Part) -> Result<Next> {
        let code = self.trace.frame(frame, position)?.code;
        // A lambda shares its line with a statement that is not its own.
        let module = Some(self.module(code)?).filter(|_| self.trace.code(code).is_ok_and(|it| it.name != "<lambda>"));
        let (mut before, mut stores_left) = (position, if part.steps.is_empty() { 0 } else { STORES });
        let eval = self.last_eval_of(frame, name, position)?;
        for line in self.lines_back(frame, position)? {
            let (at, place, _) = line?;
            let Some(statement) = module.as_ref().and_then(|module| module.statement(place.line)) else { continue };
            let stores = stores_left > 0 && !statement.stores.is_empty();
            if at < before
                && (stores || statement.binds(name))
                && let Some(execution) = self.execution(frame, at)?
            {
                (before, stores_left) = (execution.positions.start, stores_left - usize::from(stores));
                if eval.is_some_and(|eval| execution.positions.end < eval) {
                    break;
                }
                let Some(next_line) = self.line_after(&execution, position)? else { continue };
                if let Some(value) = self.bound(&execution, name, next_line)? {
                    return self.assigned(execution, name, value, part);
                }
                if stores && let Some(next) = self.rewritten(&execution, &part)? {
                    return Ok(next);
                }
            }
        }
        match eval {
            Some(eval) => Ok(self.altered(&part, eval)?.unwrap_or_else(|| evaluated(eval))),
            None => self.parameter(self.trace.birth(frame)?, name, part),
        }
    }

    /// Where a debugger last bound a frame's variable.
    fn last_eval_of(&self, frame: ObjectId, name: &str, position: Position) -> Result<Option<Position>> {
        let names = &self.trace.code(self.trace.frame(frame, position)?.code)?.variables;
        let Some(index) = names.iter().position(|other| other == name) else { return Ok(None) };
        let value = |at| self.trace.frame(frame, at).map(|frame| frame.variables().get(index).cloned());
        let mut last = None;
        for event in self.timeline.events(self.trace.birth(frame)? + 1..position + 1, |kind| kind == EventKind::Eval) {
            let at = event?.position;
            last = (value(at - 1)? != value(at)?).then_some(at).or(last);
        }
        Ok(last)
    }

    /// A global or a closure's variable, which any frame may set, and so is followed by its changes.
    pub(super) fn shared(&mut self, home: Datum, key: Key, name: &str, part: Part) -> Result<Next> {
        let Some(edit) = self.last_put(&home, &key, 0)? else {
            let birth = home.identity().map(|id| self.trace.birth(id)).transpose()?;
            return self.parameter(birth.unwrap_or(0), name, part);
        };
        if let Some(execution) = self.editor(&edit)?
            && let Some(binding) = execution.statement.bindings.iter().rfind(|binding| binding.name == name)
        {
            let value = binding.value.clone();
            return self.assigned(execution, name, value, part);
        }
        match self.altered(&part, edit.position)? {
            Some(next) => Ok(next),
            None => self.changed(&edit, &part, Put::Variable(name)),
        }
    }

    /// The line that an execution had gone on to by a position, unless it was cut short.
    fn line_after(&self, execution: &Execution, position: Position) -> Result<Option<u32>> {
        let past = self.trace.step(execution.positions.end)?.filter(|_| execution.positions.end <= position);
        let past = past.filter(|step| matches!(step.kind, StepKind::Line | StepKind::Return));
        Ok(past.and_then(|step| step.place).map(|place| place.line))
    }

    /// The term that an execution gave a name, unless its loop had run out or its test failed.
    fn bound(&mut self, execution: &Execution, name: &str, next_line: u32) -> Result<Option<Rc<Term>>> {
        let took_effect = |binding: &&Binding| binding.body.as_ref().is_none_or(|body| body.contains(&next_line));
        let mut bindings = execution.statement.bindings.iter().filter(took_effect);
        let Some(binding) = bindings.rfind(|binding| binding.name == name) else { return Ok(None) };
        // A `:=` is part of the test itself.
        let has_run = execution.statement.any_alias(name).is_some()
            || match self.passed_guard(execution)? {
                Some(passed) => passed,
                None if self.has_changed(execution, name)? => true,
                None => {
                    self.chain.note_guess();
                    false
                }
            };
        Ok(has_run.then(|| binding.value.clone()))
    }

    fn has_changed(&self, execution: &Execution, name: &str) -> Result<bool> {
        let heap = self.heap();
        let value = |at| known(View::new(self.timeline, at, execution.entry).look_up(&heap, name)).map(Option::flatten);
        Ok(match (value(execution.positions.start)?, value(execution.positions.end)?) {
            (Some(old), Some(new)) => old.identity() != new.identity() || !is_same(&heap, &old, &new)?,
            (old, new) => old.is_some() != new.is_some(),
        })
    }

    fn assigned(&mut self, mut execution: Execution, name: &str, value: Rc<Term>, mut part: Part) -> Result<Next> {
        if let Some(next) = self.altered(&part, execution.positions.end)? {
            return Ok(next);
        }
        let (mut times, mut skipped) = (1, 0);
        if part.steps.is_empty() && execution.entry.place().is_some_and(|place| self.chain.is_circling(place)) {
            (execution, skipped) = self.first_round(execution)?;
            let view = View::new(self.timeline, execution.positions.end, execution.entry);
            part = known(view.look_up(&self.heap(), name))?.flatten().map(Part::whole).unwrap_or_default();
        }
        if part.steps.is_empty()
            && execution.statement.builds_on(name)
            && let (rounds, first) = self.repetitions(&execution, name)?
            && rounds > FOLDED_ROUNDS as u64
        {
            (times, execution.accumulator) = (rounds, Some((name.into(), first)));
        }
        execution.round = self.round(&execution)?;
        let mut link = execution.link(LinkKind::Assigned, name, &part).named(name);
        (link.times, link.skipped, link.exact) = (times, skipped, skipped == 0);
        self.chain.push(link);
        Ok(Next::Follow(Site::Term(execution, value), part))
    }

    /// A name of the module that an import statement names, if that is user code.
    pub(super) fn imported(&mut self, position: Position, module: &str, name: &str, part: Part) -> Result<Next> {
        let stem = module.replace('.', "/");
        let is_it = |code| {
            let code = self.trace.code(code).ok().filter(|code| code.name == "<module>");
            let path = code.and_then(|code| self.trace.source(code.source).ok()).map(|it| it.path.replace('\\', "/"));
            path.is_some_and(|path| [".py", "/__init__.py"].iter().any(|end| path.ends_with(&format!("/{stem}{end}"))))
        };
        let ended = self.timeline.find_step(
            0..position,
            Direction::Backward,
            |_| true,
            |_, step| step.kind == StepKind::Return && step.place.is_some_and(|place| is_it(place.code)),
        )?;
        let Some((ended, Step { place: Some(place), .. })) = ended else {
            return Ok(end(SourceKind::Library, format!("{module}.{name}")));
        };
        let globals = self.trace.frame(place.frame, ended)?.globals;
        self.shared(Datum::object(globals, position), Key::text(name), name, part)
    }

    pub(super) fn returned(&mut self, position: Position, part: Part) -> Result<Next> {
        if let Some(next) = self.altered(&part, position)? {
            return Ok(next);
        }
        let Some(Step { kind, span, place: Some(place) }) = self.trace.step(position)? else {
            return Ok(stop("the return was not recorded"));
        };
        let (code, module) = (self.trace.code(place.code)?, self.module(place.code)?);
        let kind = if kind == StepKind::Yield { LinkKind::Yielded } else { LinkKind::Returned };
        let lambdas = module.functions.iter().filter(|it| (&it.name, it.first_line) == (&code.name, code.first_line));
        let bodies: Vec<_> = lambdas.filter_map(|function| function.body.clone()).collect();
        // A `finally` or the end of a `with` runs after the line that returned.
        let is_none = part.root().is_some_and(Datum::is_none);
        for line in self.lines_back(place.frame, position)?.take(if is_none { 1 } else { usize::MAX }) {
            let (at, place, _) = line?;
            let Some(statement) = module.statement(place.line) else { continue };
            let terms = if bodies.is_empty() { &statement.results } else { &bodies };
            if let Some(execution) = terms.first().map(|_| self.execution(place.frame, at)).transpose()?.flatten()
                && !(is_none && bodies.is_empty() && self.passed_guard(&execution)? == Some(false))
            {
                let link = Draft::new(kind, position, span, "", &part).by(Some(&execution));
                self.chain.push(link.named(&code.name));
                return self.one_of(&execution, terms, part);
            }
        }
        self.chain.push(Draft::new(kind, position, span, "", &part).at(Some(place)).named(&code.name));
        Ok(end(SourceKind::Literal, "None"))
    }

    /// Follows an exception that had been raised by a position to the first frame that it was in.
    pub(super) fn raised(&mut self, position: Position, part: Part) -> Result<Next> {
        let exception = part.root().and_then(Datum::identity);
        let birth = exception.map(|id| self.trace.birth(id)).transpose()?.unwrap_or(position);
        let mut first = None;
        for step in self.steps_back(birth..position + 1, |chunk| chunk.summary().raises > 0) {
            if let (at, Step { kind: StepKind::Raise, span, place: Some(place) }) = step?
                && Some(self.trace.frame(place.frame, at)?.result()) == exception.map(Value::Object).as_ref()
            {
                first = Some((at, span, place));
            }
        }
        let Some((at, span, place)) = first else { return Ok(end(SourceKind::Library, "")) };
        self.chain.push(Draft::new(LinkKind::Raised, at, span, "", &part).at(Some(place)));
        let Some(execution) = self.execution(place.frame, at)? else { return Ok(end(SourceKind::Library, "")) };
        let terms = execution.statement.terms.clone();
        self.infer(&execution, &terms, part)
    }

    /// A `$` name.
    pub(super) fn graph_name(&mut self, question: &Execution, name: &str, part: Part) -> Result<Next> {
        let view = self.view(question, name);
        let site = match (name, self.timeline.strands.call(question.entry.span())) {
            ("$state", _) => Site::State(view.checkpoint()?.span, view.position),
            ("$input", _) => Site::Input(view.task()?),
            ("$output", _) => Site::Output(view.task()?),
            ("$args", Some(call)) => Site::Input(call),
            ("$result", Some(call)) => Site::Output(call),
            ("$store", _) => return self.store_contents(view.position, part),
            ("$event", _) if let Some(event) = known(view.event())? => match event.kind {
                EventKind::Checkpoint => {
                    return Ok(Next::Follow(Site::State(event.span, event.position), part.after(1)));
                }
                _ if self.trace.span(event.span)?.start == event.position => Site::Input(event.span),
                _ => Site::Inside(event.span, event.position),
            },
            _ => return Ok(end(SourceKind::Library, "LangGraph")),
        };
        Ok(Next::Follow(site, part))
    }
}

//! From a parameter to the argument that filled it.

use std::rc::Rc;

use adb_expr::Datum;
use adb_expr::flow::{Entry, Form, Function, Label, Parameter, Statement, Takes, Term};
use adb_trace::{CodeId, Place, Position, SpanId, SpanKind, Step, StepKind};

use super::chain::Draft;
use super::execution::Execution;
use super::part::{Key, Part};
use super::results::{INVOKERS, is_beside};
use super::{Next, Site, Walker, end};
use crate::changes::is_identical;
use crate::{LinkKind, Result, SourceKind};

/// The arguments of all the calls in a statement.
pub fn arguments(statement: &Statement) -> Vec<Rc<Term>> {
    calls(statement).flat_map(|(_, arguments)| arguments).map(|argument| argument.value.clone()).collect()
}

/// What a statement calls, and with what, outermost first.
pub fn calls(statement: &Statement) -> impl Iterator<Item = (&Rc<Term>, &[Entry])> {
    statement.all_terms().into_iter().filter_map(|term| match &term.form {
        Form::Call(callee, arguments) => Some((callee, &arguments[..])),
        _ => None,
    })
}

/// How a call filled a parameter.
enum Filled {
    By(Rc<Term>, Part),
    ByDefault,
    Unknown,
}

impl Walker<'_> {
    /// A variable that no line has bound since the step at `birth`, at which its frame first shows.
    pub(super) fn parameter(&mut self, birth: Position, name: &str, part: Part) -> Result<Next> {
        if let Some(next) = self.altered(&part, birth)? {
            return Ok(next);
        }
        let Some(Step { kind: StepKind::Call, span, place: Some(place) }) = self.trace.step(birth)? else {
            return Ok(end(SourceKind::BeforeRecording, name));
        };
        let (code, module) = (self.trace.code(place.code)?, self.module(place.code)?);
        let is_it = |it: &&Function| (&it.name, it.first_line) == (&code.name, code.first_line);
        let mut parameters = module.functions.iter().filter(is_it).flat_map(|function| &function.parameters);
        let Some(parameter) = parameters.find(|parameter| parameter.name == name) else {
            return Ok(end(SourceKind::BeforeRecording, name));
        };
        let link = |kind, execution: &Execution| execution.link(kind, name, &part).named(&code.name);
        let details = self.trace.span(span)?;
        let caller = match self.trace.frame(place.frame, birth)?.caller {
            Some(caller) => self.execution(caller.frame, birth)?.map(|caller| caller.until(birth)),
            None if is_beside(details) || details.kind == SpanKind::Task => self.starter(span)?,
            None => None,
        };
        let Some(caller) = caller else { return self.given_by_library(span, birth, parameter, part) };
        match self.filled(&caller, place.code, parameter, &part)? {
            Filled::By(term, inner) => {
                self.chain.push(link(LinkKind::Argument, &caller));
                Ok(Next::Follow(Site::Term(caller, term), inner))
            }
            Filled::ByDefault => Ok(self.default(span, birth, place, parameter, &part)),
            // A library called the function, or the call is on another line, as that of a generator is.
            Filled::Unknown => {
                let receivers = calls(&caller.statement).filter_map(|(callee, _)| callee.children().first().copied());
                let terms: Vec<_> = arguments(&caller.statement).into_iter().chain(receivers.cloned()).collect();
                let given = self.best(&part, self.operands(&caller, &terms, false)?.known)?;
                let given = given.filter(|(_, found)| found.is_whole());
                let earlier = self.produced(&caller)?.to_vec();
                if given.is_none() {
                    self.chain.note_guess();
                }
                self.chain.push(link(LinkKind::Argument, &caller));
                match given {
                    Some((term, found)) => Ok(Next::Follow(Site::Term(caller, term), self.accept(found))),
                    None if let Some(next) = self.holding(earlier, &part)? => Ok(next),
                    None if terms.is_empty() => self.infer(&caller, &caller.statement.terms, part),
                    None => self.infer(&caller, &terms, part),
                }
            }
        }
    }

    fn default(&mut self, span: SpanId, birth: Position, place: Place, parameter: &Parameter, part: &Part) -> Next {
        let link = Draft::new(LinkKind::Default, birth, span, &parameter.name, part);
        self.chain.push(link.at(Some(Place { line: parameter.line, ..place })));
        let Some(default) = &parameter.default else { return end(SourceKind::Library, "") };
        // A name in a default is read where the function is defined, which is mostly among the globals.
        Next::Follow(Site::Term(Execution::of_default(birth, place, span), default.clone()), part.clone())
    }

    /// A parameter of a function that no line of user code called.
    fn given_by_library(&mut self, span: SpanId, birth: Position, parameter: &Parameter, part: Part) -> Result<Next> {
        // A thread or a coroutine works for the span around it.
        let is_beside = |&span: &SpanId| self.trace.span(span).is_ok_and(is_beside);
        let span = self.timeline.strands.lineage(span).find(|span| !is_beside(span)).unwrap_or(span);
        let has_returned = self.timeline.result_event(span)?.is_some_and(|event| event.position < birth);
        match self.trace.span(span)?.kind {
            _ if let Some(next) = self.configured(span, &parameter.name, &part)? => Ok(next),
            SpanKind::Run => self.given_between_steps(span, None, birth, part),
            SpanKind::Task if has_returned && let Some(run) = self.timeline.strands.run(span) => {
                self.given_between_steps(run, Some(span), birth, part)
            }
            SpanKind::Tool if let Some(given) = self.given(span)? => {
                let named = part.clone().under(Key::text(&parameter.name));
                let place = self.trace.step(birth)?.and_then(|step| step.place);
                match (named.in_value(&self.heap(), &given)?, place.filter(|_| parameter.default.is_some())) {
                    // The tool's schema may have converted it.
                    (Some(named), _) => Ok(Next::Follow(Site::Input(span), named)),
                    (None, Some(place)) if self.find(&part, &given)?.is_none() => {
                        Ok(self.default(span, birth, place, parameter, &part))
                    }
                    _ => Ok(Next::Follow(Site::Inside(span, birth), part)),
                }
            }
            _ => Ok(Next::Follow(Site::Inside(span, birth), part)),
        }
    }

    /// A part of `config` or of `runtime.context`, which LangGraph hands down from the call that began a run.
    fn configured(&mut self, span: SpanId, name: &str, part: &Part) -> Result<Option<Next>> {
        let (keys, inner) = match (name, part.first_key().map(|key| key.as_name(&self.heap())).transpose()?.flatten()) {
            ("config", _) => (vec![Key::index(1), Key::text("config")], part.clone()),
            ("runtime", Some(key)) if key == "context" => (vec![Key::text("context")], part.after(1)),
            _ => return Ok(None),
        };
        for run in self.timeline.strands.lineage(span).filter(|&span| self.timeline.strands.run(span) == Some(span)) {
            let Some(starter) = self.starter(run)? else { continue };
            let invocations =
                calls(&starter.statement).filter(|(it, _)| it.last_name().is_some_and(|it| INVOKERS.contains(&it)));
            for (key, (_, arguments)) in invocations.flat_map(|call| keys.iter().map(move |key| (key, call))) {
                if let Some((term, None)) = self.entry(&starter, arguments, key, 0)?
                    && self.may_have(&starter, &term, &inner)?
                {
                    self.chain.push(starter.link(LinkKind::Argument, name, part).named(&self.trace.span(run)?.name));
                    return Ok(Some(Next::Follow(Site::Term(starter.clone(), term), inner)));
                }
            }
        }
        Ok(None)
    }

    /// The argument for a parameter, in the call of a statement that ran a function.
    fn filled(&mut self, caller: &Execution, code: CodeId, parameter: &Parameter, part: &Part) -> Result<Filled> {
        let (mut sure, mut possible, mut has_default) = (Vec::new(), Vec::new(), false);
        let name = &self.trace.code(code)?.name;
        for (callee, arguments) in calls(&caller.statement) {
            let value = self.value(caller, callee)?;
            let constructs = matches!(value, Some(Datum::Class(..))) && name == "__init__";
            if !constructs && !self.is_called(caller, code, callee.last_name().unwrap_or_default(), value.as_ref())? {
                continue;
            }
            // A method that is looked up on its object is no value of its own, and takes that object first.
            let is_bound = constructs || !value.map_or(Ok(false), |it| self.is_code(&it))? && self.is_method(code)?;
            let receiver = callee.children().first().copied().filter(|_| !constructs).unwrap_or(callee);
            let filled = match parameter.takes {
                Takes::Position(0) if is_bound => Filled::By(receiver.clone(), part.clone()),
                _ => self.argument(caller, arguments, usize::from(is_bound), parameter, part)?,
            };
            match filled {
                Filled::By(term, inner) => match self.value(caller, &term)? {
                    Some(value) if self.at_same_keys(&inner, &value)?.is_some() => sure.push((term, inner)),
                    Some(_) => {}
                    None => possible.push((term, inner)),
                },
                Filled::ByDefault => has_default = true,
                Filled::Unknown => {}
            }
        }
        let fitting = if sure.is_empty() { possible } else { sure };
        if fitting.iter().zip(fitting.iter().skip(1)).any(|(one, other)| one.0.text() != other.0.text()) {
            self.chain.note_guess();
        }
        Ok(match fitting.into_iter().next() {
            Some((term, inner)) => Filled::By(term, inner),
            None if has_default => Filled::ByDefault,
            None if parameter.takes == Takes::Position(0) => self.accessed(caller, name, part)?,
            None => Filled::Unknown,
        })
    }

    /// The object on which a statement ran a property or `__getitem__`, which no call shows.
    fn accessed(&self, caller: &Execution, function: &str, part: &Part) -> Result<Filled> {
        for term in caller.statement.all_terms() {
            let owner = match &term.form {
                Form::Attribute(owner, name) if name == function => owner,
                Form::Item(owner, _) if function == "__getitem__" => owner,
                _ => continue,
            };
            if self.value(caller, owner)?.zip(part.root()).is_some_and(|(owner, whole)| is_identical(&owner, whole)) {
                return Ok(Filled::By(owner.clone(), part.clone()));
            }
        }
        Ok(Filled::Unknown)
    }

    fn is_method(&self, code: CodeId) -> Result<bool> {
        let code = self.trace.code(code)?;
        let is_in_class = code.qualified_name.rsplit('.').nth(1).is_some_and(|outer| outer != "<locals>");
        Ok(is_in_class && code.variables.first().is_some_and(|first| first == "self" || first == "cls"))
    }

    /// The one of a call's arguments that went to a parameter, when the first went to the one at index `first`.
    fn argument(
        &self,
        caller: &Execution,
        arguments: &[Entry],
        first: usize,
        parameter: &Parameter,
        part: &Part,
    ) -> Result<Filled> {
        let (name, inner) = (Some(Key::text(&parameter.name)), part.first_key());
        let (keys, part) = match parameter.takes {
            Takes::Position(index) => ([Some(Key::index(index)), name], part.clone()),
            Takes::Keyword => ([None, name], part.clone()),
            Takes::Positions(start) => {
                let index = inner.and_then(Key::as_index).map(|index| start.saturating_add(index));
                ([index.map(Key::index), None], part.after(1))
            }
            Takes::Keywords => ([None, inner.cloned()], part.after(1)),
        };
        for key in keys.iter().flatten() {
            if let Some((term, key)) = self.entry(caller, arguments, key, first)? {
                return Ok(Filled::By(term, key.into_iter().fold(part, Part::under)));
            }
        }
        for Entry { value, .. } in arguments.iter().filter(|it| matches!(it.label, Label::Items | Label::Entries)) {
            if self.value(caller, value)?.is_none() {
                return Ok(Filled::Unknown);
            }
        }
        Ok(if parameter.default.is_some() { Filled::ByDefault } else { Filled::Unknown })
    }
}

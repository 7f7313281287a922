//! One run of one statement: its positions, and what its terms gave.

use std::cell::OnceCell;
use std::ops::Range;
use std::rc::Rc;

use adb_expr::flow::{Form, Module, Statement, Term};
use adb_expr::{Datum, Expr, Heap, Scope};
use adb_trace::{CallSite, Chunk, CodeId, EventKind, ObjectId, Place, Position, SpanId, Step, StepKind};

use super::chain::Draft;
use super::part::{Key, Part};
use super::results::Produced;
use super::{Walker, known};
use crate::changes::Edit;
use crate::scope::{View, field};
use crate::session::Cursor;
use crate::timeline::{Direction, Entry};
use crate::{Error, LinkKind, Result};

/// How deep one term's value may lean on those of others.
const DEPTH_LIMIT: usize = 48;

/// What it costs to evaluate a term, apart from the values that it reads.
const TERM_WORK: usize = 4096;

#[derive(Clone)]
pub struct Execution {
    pub statement: Rc<Statement>,
    /// Its frame, at its first line.
    pub entry: Entry,
    /// From its first step up to its frame's next step outside it. Empty for the user's question.
    pub positions: Range<Position>,
    /// Where it read its names: at its first step, or after what a debugger evaluated at a stop there.
    pub reads_at: Position,
    /// Which round of its comprehension is meant, if that is known.
    pub round: Option<usize>,
    /// A variable that it has been building on in a loop, and where it began to.
    pub accumulator: Option<(String, Position)>,
    pub produced: Rc<OnceCell<Vec<Produced>>>,
}

impl Execution {
    fn new(statement: Rc<Statement>, entry: Entry, positions: Range<Position>) -> Self {
        Self {
            statement,
            entry,
            reads_at: positions.start,
            positions,
            round: None,
            accumulator: None,
            produced: Rc::default(),
        }
    }

    pub fn of_question(statement: Statement, cursor: Cursor) -> Self {
        Self::new(statement.into(), cursor.entry, cursor.position..cursor.position)
    }

    /// Stands in for the definition of the function that is called at a position.
    pub fn of_default(call: Position, place: Place, span: SpanId) -> Self {
        Self::new(Rc::default(), Entry::Frame(place, span), call..call + 1)
    }

    /// Only so much of it as came before a position, at which it handed a value on.
    pub fn until(&self, position: Position) -> Self {
        let Range { start, end } = self.positions;
        let positions = start..end.min(position).max(start + 1);
        Self { reads_at: self.reads_at, ..Self::new(self.statement.clone(), self.entry, positions) }
    }

    pub fn is_question(&self) -> bool {
        self.positions.is_empty()
    }

    /// Where it read a name.
    pub fn position_of(&self, name: &str) -> Position {
        self.accumulator.as_ref().filter(|(it, _)| it == name).map_or(self.reads_at, |&(_, first)| first)
    }

    pub fn link(&self, kind: LinkKind, subject: &str, part: &Part) -> Draft {
        Draft::new(kind, self.positions.start, self.entry.span(), subject, part).by(Some(self))
    }
}

/// Names as one term of a statement had them.
struct Names<'a> {
    walker: &'a Walker<'a>,
    execution: &'a Execution,
    term: Option<&'a Term>,
}

impl Scope for Names<'_> {
    fn look_up(&self, heap: &Heap<'_>, name: &str) -> Result<Option<Datum>, adb_expr::Error> {
        let Self { walker, execution, term } = *self;
        if let Some(alias) = term.and_then(|term| execution.statement.alias(name, term)) {
            return walker.value(execution, alias)?.map(Some).ok_or_else(|| adb_expr::Error::Name(name.into()));
        }
        match walker.key(heap, execution, name)? {
            None => walker.view(execution, name).look_up(heap, name),
            value => Ok(value),
        }
    }
}

impl<'s> Walker<'s> {
    pub(super) fn view(&self, execution: &Execution, name: &str) -> View<'s> {
        View::new(self.timeline, execution.position_of(name), execution.entry)
    }

    /// The value of the user's question, or the reason that it has none.
    pub(super) fn answer(&self, heap: &Heap<'_>, question: &Execution, expression: &Expr) -> Result<Datum> {
        match expression.evaluate(heap, &Names { walker: self, execution: question, term: None }) {
            // The view knows the nearest names.
            Err(adb_expr::Error::Name(_)) => self.session.view().evaluate(heap, expression),
            value => Ok(value?),
        }
    }

    /// What the state has under a bare name in a question, unless a variable has that name.
    /// A function does not count, since a node is often named after the key that it writes.
    pub(super) fn key(&self, heap: &Heap<'_>, execution: &Execution, name: &str) -> Result<Option<Datum>> {
        if !execution.is_question() || name.starts_with('$') {
            return Ok(None);
        }
        let view = self.view(execution, name);
        let variable = known(view.look_up(&self.heap(), name))?.flatten();
        let is_free = variable.map_or(Ok(true), |variable| self.is_code(&variable))?;
        let Some(checkpoint) = is_free.then(|| known(view.checkpoint())).transpose()?.flatten() else {
            return Ok(None);
        };
        let state = field(heap, &checkpoint, "state", execution.positions.start)?;
        state.map_or(Ok(None), |state| Key::text(name).of(heap, &state))
    }

    /// What a term gave, if the trace tells.
    pub(super) fn value(&self, execution: &Execution, term: &Term) -> Result<Option<Datum>> {
        self.trace.spend(TERM_WORK + term.text().len())?;
        let depth = self.depth.replace(self.depth.get() + 1);
        let value = if depth < DEPTH_LIMIT { self.evaluate(execution, term) } else { Ok(None) };
        self.depth.set(depth);
        value
    }

    /// What a term's text evaluates to, if it does. The heap then has any doubt about that.
    pub(super) fn read(&self, heap: &Heap<'_>, execution: &Execution, term: &Term) -> Result<Option<Datum>> {
        let names = Names { walker: self, execution, term: Some(term) };
        match &term.form {
            // A builtin is no value of the program's.
            Form::Name(name) => Ok(known(names.look_up(heap, name))?.flatten()),
            _ => term.expression().map_or(Ok(None), |expression| known(expression.evaluate(heap, &names))),
        }
    }

    fn evaluate(&self, execution: &Execution, term: &Term) -> Result<Option<Datum>> {
        let heap = self.heap();
        match self.read(&heap, execution, term)? {
            // The evaluator's own iterators, views and methods have no parts to follow.
            Some(Datum::Lazy(_) | Datum::Listing(_) | Datum::Callable(_) | Datum::Type(_)) => return Ok(None),
            Some(value) => return Ok(Some(value)),
            None => {}
        }
        if let Form::Call(callee, _) = &term.form {
            return self.only_result(execution, callee);
        }
        let Some((owner, key)) = self.access(execution, term)? else { return Ok(None) };
        self.value(execution, owner)?.map_or(Ok(None), |owner| key.of(&heap, &owner))
    }

    /// What a term takes a part of, and which part.
    pub(super) fn access<'t>(&self, execution: &Execution, term: &'t Term) -> Result<Option<(&'t Rc<Term>, Key)>> {
        Ok(Some(match &term.form {
            Form::Attribute(owner, name) => (owner, Key::Attribute(name.clone())),
            Form::Item(owner, key) => (owner, self.value(execution, key)?.map_or(Key::Any, Key::Item)),
            Form::Nth(owner, index) => (owner, Key::Item(Datum::int(*index))),
            Form::Each(owner) => (owner, execution.round.map_or(Key::Any, Key::index)),
            _ => return Ok(None),
        }))
    }

    /// The file of a function.
    pub(super) fn module(&self, code: CodeId) -> Result<Rc<Module>> {
        let source = self.trace.code(code)?.source;
        let mut modules = self.session.modules.borrow_mut();
        let module = match modules.get(&source) {
            Some(module) => module.clone(),
            None => {
                let text = self.trace.source_text(source)?;
                self.trace.spend(text.as_ref().map_or(0, String::len) * size_of::<Term>())?;
                let parsed = text.map(|text| Module::parse(&text).map(Rc::new).map_err(|error| error.to_string()));
                modules.entry(source).or_insert(parsed.unwrap_or_else(|| Err("it was not recorded".into()))).clone()
            }
        };
        let name = self.session.texts.short_name(self.trace, source)?;
        module.map_err(|reason| Error::NotFound(format!("the source of {name} cannot be read: {reason}")))
    }

    /// The statement that a frame was running at a position.
    pub(super) fn execution(&self, frame: ObjectId, position: Position) -> Result<Option<Execution>> {
        let frame = self.host(frame, position)?;
        let mut lines = self.lines_back(frame, position + 1)?;
        let Some((mut start, place, span)) = lines.next().transpose()? else { return Ok(None) };
        let Some(statement) = self.module(place.code)?.statement(place.line).cloned() else { return Ok(None) };
        // A statement takes a step for each of its lines, but a loop on one line takes one for each round.
        let is_loop = statement.is_loop();
        let goes_on = |line| !is_loop && statement.has(line);
        let is_past = |_, step: &Step| {
            step.place.is_some_and(|place| match step.kind {
                _ if place.frame != frame => false,
                StepKind::Line => !goes_on(place.line),
                kind => matches!(kind, StepKind::Return | StepKind::Raise | StepKind::Unwind),
            })
        };
        let ahead = start + 1..self.trace.end();
        let past = self.timeline.find_step(ahead, Direction::Forward, |chunk| chunk.may_have_frame(frame), is_past)?;
        while let Some((earlier, ..)) = lines.next().transpose()?.filter(|(_, place, _)| goes_on(place.line)) {
            start = earlier;
        }
        let entry = Entry::Frame(Place { line: statement.first_line, ..place }, span);
        let positions = start..past.map_or(self.trace.end(), |(past, _)| past);
        Ok(Some(Execution { reads_at: self.after_evals(&positions)?, ..Execution::new(statement, entry, positions) }))
    }

    /// The last `eval` at a stop on the first of some positions, or else that position. An `eval` may print.
    fn after_evals(&self, positions: &Range<Position>) -> Result<Position> {
        let mut last = positions.start;
        for position in positions.clone().skip(1) {
            match self.trace.event(position)?.map(|event| event.kind) {
                Some(EventKind::Eval) => last = position,
                Some(EventKind::Output) => {}
                _ => break,
            }
        }
        Ok(last)
    }

    /// The statement that was running at the step at a position.
    pub(super) fn execution_at(&self, position: Position) -> Result<Option<Execution>> {
        let place = self.trace.step(position)?.and_then(|step| step.place);
        place.map_or(Ok(None), |place| self.execution(place.frame, position))
    }

    /// The statement that made an edit.
    pub(super) fn editor(&self, edit: &Edit) -> Result<Option<Execution>> {
        self.timeline.author(edit)?.line.map_or(Ok(None), |line| self.execution_at(line))
    }

    /// The statement that started a span.
    pub(super) fn starter(&self, span: SpanId) -> Result<Option<Execution>> {
        let span = self.trace.span(span)?;
        let position = span.called_at.filter(|&at| at > 0).unwrap_or(span.start);
        let execution = span.caller.map(|caller| self.execution(caller.frame, position)).transpose()?;
        Ok(execution.flatten().map(|execution| execution.until(span.start)))
    }

    /// The frame itself; or for a comprehension, which only some Pythons give a frame, the one that it is written in.
    pub(super) fn host(&self, mut id: ObjectId, position: Position) -> Result<ObjectId> {
        for _ in 0..DEPTH_LIMIT {
            let frame = self.trace.frame(id, position)?;
            let name = self.trace.code(frame.code)?.name.as_str();
            match frame.caller {
                Some(CallSite { frame: caller, line })
                    if matches!(name, "<listcomp>" | "<setcomp>" | "<dictcomp>" | "<genexpr>")
                        && let module = self.module(frame.code)?
                        && let statement = module.statement(self.trace.code(frame.code)?.first_line)
                        && statement.is_some_and(|statement| statement.has(line)) =>
                {
                    id = caller;
                }
                _ => break,
            }
        }
        Ok(id)
    }

    /// The lines that a frame ran before a position, newest first.
    pub(super) fn lines_back(
        &self,
        frame: ObjectId,
        before: Position,
    ) -> Result<impl Iterator<Item = Result<(Position, Place, SpanId)>> + use<'s>> {
        let steps = self.steps_back(self.trace.birth(frame)?..before, move |chunk| chunk.may_have_frame(frame));
        Ok(steps.filter_map(move |step| match step {
            Ok((position, Step { kind: StepKind::Line, place: Some(place), span })) if place.frame == frame => {
                Some(Ok((position, place, span)))
            }
            Ok(_) => None,
            Err(error) => Some(Err(error)),
        }))
    }

    /// The steps of the chunks that pass a test, newest first.
    pub(super) fn steps_back<F: Fn(Chunk<'_>) -> bool>(
        &self,
        within: Range<Position>,
        may_have: F,
    ) -> impl Iterator<Item = Result<(Position, Step)>> + use<'s, F> {
        let timeline = self.timeline;
        timeline.trace.chunks(within.clone()).rev().filter(move |&chunk| may_have(chunk)).flat_map(move |chunk| {
            let all = chunk.summary().positions();
            let (steps, error) = match timeline.check_interrupt().and_then(|()| Ok(chunk.steps()?)) {
                Ok(steps) => (steps, None),
                Err(error) => (Default::default(), Some(Err(error))),
            };
            let positions = (within.start.max(all.start)..within.end.min(all.end)).rev();
            error
                .into_iter()
                .chain(positions.filter_map(move |at| Some(Ok((at, *steps.get((at - all.start) as usize)?)))))
        })
    }
}

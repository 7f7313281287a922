//! Following a value back to where it entered.
//!
//! A [`Walker`] holds one [`Part`] of a value at one [`Site`], and asks the site where it had that part from. The source
//! says which sites are possible, and the recorded values choose among them and confirm the choice. A link is exact
//! only if the structure of the code or of the graph leaves no choice, or an object's identity makes it.

mod arguments;
mod calls;
mod chain;
mod execution;
mod in_place;
mod likeness;
mod loops;
mod operands;
mod part;
mod reducers;
mod results;
mod rewrites;
mod spans;
mod state;
mod store;
mod terms;
mod variables;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use adb_expr::flow::{Module, Statement, Term};
use adb_expr::{Datum, Expr, Heap};
use adb_trace::{Position, SourceId, SpanId, Trace};
use rustc_hash::FxHashMap;

use self::chain::{Branch, Chain, Other};
use self::execution::Execution;
use self::part::Part;
use crate::changes::{Commit, Write};
use crate::session::Cursor;
use crate::timeline::Timeline;
use crate::{Error, LinkKind, Origin, Result, Session, Source, SourceKind};

/// How many sites one chain may visit. A counter that a graph raises at each step takes about ten for a step.
const SITE_LIMIT: usize = 20_000;

/// How many other values that went into the one asked about are followed, and through how many sites each.
const BRANCHES: usize = 16;
const BRANCH_SITE_LIMIT: usize = 2_000;

/// Enough to get from an item of the state to a write.
const WRITER_SITE_LIMIT: usize = 16;

/// Each file that was needed, or why it cannot be read.
pub type Modules = RefCell<FxHashMap<SourceId, Result<Rc<Module>, String>>>;

/// Somewhere that held a value.
#[derive(Clone)]
enum Site {
    /// An expression, in one run of its statement.
    Term(Execution, Rc<Term>),
    /// The result of the return or the yield at a position.
    Return(Position),
    /// What a run, a task or a call was given.
    Input(SpanId),
    /// What it gave back.
    Output(SpanId),
    /// Whatever a span had in hand before a position, where no line of user code says what it did with that.
    Inside(SpanId, Position),
    /// A run's state at a position.
    State(SpanId, Position),
    /// What was handed to a key's channel.
    Write(Write),
    /// The output of the `store_read` at a position.
    StoreRead(Position),
    /// The piece of a reply that a model streamed at a position.
    Token(Position),
}

/// What a site answers.
enum Next {
    Follow(Site, Part),
    End(Source),
}

struct Walker<'s> {
    session: &'s Session,
    timeline: &'s Timeline,
    trace: &'s Trace,
    chain: Chain,
    /// Where the other branches begin, in the order of their numbers.
    forks: Vec<(Site, Part)>,
    /// For each run that was met, the commits of its thread.
    commits: FxHashMap<SpanId, Rc<[Commit]>>,
    /// How many evaluations are under way, each within the one before.
    depth: Cell<usize>,
}

pub fn explain(session: &Session, text: &str) -> Result<Origin> {
    if text.is_empty() {
        return Err(Error::usage("the expression is missing"));
    }
    let (expression, heap) = (Expr::parse(text)?, session.heap());
    let question = Execution::of_question(Statement::of_expression(text)?, session.cursor);
    let mut walker = Walker::new(session);
    let value = walker.answer(&heap, &question, &expression)?;
    let shown = session.show(&value, heap.doubt())?;

    let term = question.statement.results.first().cloned();
    let start = term.map(|term| Next::Follow(Site::Term(question, term), Part::whole(value)));
    let main = walker.branch(start.unwrap_or_else(|| stop("the expression is empty")), SITE_LIMIT)?;
    let mut rest = Vec::new();
    while let Some((site, part)) = walker.forks.get(rest.len()).cloned() {
        rest.push(walker.branch(Next::Follow(site, part), BRANCH_SITE_LIMIT)?);
    }
    chain::reply(session, text, shown, main, rest)
}

/// Which of a step's writes gave an expression the value that it has at the step's checkpoint, if `why` can tell.
/// `commits` are the one before and the step's own.
pub fn writer(
    session: &Session,
    text: &str,
    value: &Datum,
    commits: &[Commit],
    writes: &[&Write],
) -> Result<Option<usize>> {
    let Some(checkpoint) = commits.last().and_then(|commit| commit.checkpoint.as_ref()) else { return Ok(None) };
    let mut walker = Walker::new(session);
    walker.commits.insert(checkpoint.span, commits.into());
    let cursor = Cursor::at(&session.timeline, checkpoint.position)?;
    let question = Execution::of_question(Statement::of_expression(text)?, cursor);
    if let Some(term) = question.statement.results.first().cloned() {
        walker.walk(Next::Follow(Site::Term(question, term), Part::whole(value.clone())), WRITER_SITE_LIMIT)?;
    }
    let (followed, mut candidates) = (walker.chain.first_of(LinkKind::Written), Vec::new());
    for (index, write) in writes.iter().enumerate().rev() {
        if Some(walker.written_at(write)?) == followed {
            return Ok(Some(index));
        }
        candidates.push((index, session.timeline.written(&session.heap(), write)?));
    }
    // The expression's variables may mean nothing at the checkpoint.
    Ok(walker.best(&Part::whole(value.clone()), candidates)?.filter(|(_, it)| it.is_whole()).map(|(index, _)| index))
}

impl<'s> Walker<'s> {
    fn new(session: &'s Session) -> Self {
        let (chain, forks, commits, depth) = Default::default();
        Self { session, timeline: &session.timeline, trace: &session.timeline.trace, chain, forks, commits, depth }
    }

    fn branch(&mut self, start: Next, limit: usize) -> Result<Branch> {
        let source = self.walk(start, limit)?;
        Ok(std::mem::take(&mut self.chain).close(self.timeline, source))
    }

    /// Names something else that went into the last link's value, and follows it later if there is room.
    fn fork(&mut self, other: Other, site: Site, part: Part) {
        let branch = Some(self.forks.len() + 1).filter(|&branch| branch <= BRANCHES);
        if self.chain.note_other(Other { branch, ..other }) && branch.is_some() {
            self.forks.push((site, part));
        }
    }

    fn walk(&mut self, mut next: Next, limit: usize) -> Result<Source> {
        for _ in 0..limit {
            self.timeline.check_interrupt()?;
            next = match next {
                Next::End(source) => return Ok(source),
                Next::Follow(site, part) => match self.visit(site, part) {
                    // What has been found so far still stands.
                    Err(error) if error.is_about_a_value() => stop(error.to_string()),
                    next => next?,
                },
            };
        }
        let detail = "the chain is too long; `goto` its last link and ask again".into();
        Ok(Source { kind: SourceKind::Stopped, detail, missing: None })
    }

    fn visit(&mut self, site: Site, part: Part) -> Result<Next> {
        match site {
            Site::Term(execution, term) => self.term(&execution, &term, part),
            Site::Return(position) => self.returned(position, part),
            Site::Input(span) => self.input(span, part),
            Site::Output(span) => self.output(span, part),
            Site::Inside(span, before) => self.inside(span, before, part),
            Site::State(run, position) => self.state(run, position, part),
            Site::Write(write) => self.written(&write, part),
            Site::StoreRead(position) => self.store_read(position, part),
            Site::Token(position) => self.token(position, &part),
        }
    }

    /// A new one each time, since a heap's budget is meant for one operation.
    fn heap(&self) -> Heap<'_> {
        self.session.heap()
    }
}

fn end(kind: SourceKind, detail: impl Into<String>) -> Next {
    Next::End(Source { kind, detail: detail.into(), missing: None })
}

fn stop(reason: impl Into<String>) -> Next {
    end(SourceKind::Stopped, reason)
}

fn evaluated(position: Position) -> Next {
    stop(format!("a debugger's `eval` put it there, at @{position}"))
}

/// What a reading gives, or nothing if the trace does not tell. A fault of the trace itself is still an error.
fn known<T>(reading: Result<T, impl Into<Error>>) -> Result<Option<T>> {
    match reading.map_err(Into::into) {
        Ok(value) => Ok(Some(value)),
        Err(error) if error.is_about_a_value() => Ok(None),
        Err(error) => Err(error),
    }
}

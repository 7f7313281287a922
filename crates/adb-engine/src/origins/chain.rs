//! The links that were found, and how they become a reply.

use std::cmp::Reverse;

use adb_expr::{Datum, Doubt};
use adb_trace::{CodeId, ObjectId, Place, Position, SpanId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::execution::Execution;
use super::known;
use super::part::Part;
use crate::timeline::Timeline;
use crate::{Link, LinkKind, Origin, OtherRead, Result, Session, Shown, Source, SourceKind};

/// The longest cycle of links that is folded, and how often it must come round.
const LONGEST_CYCLE: usize = 40;
pub const FOLDED_ROUNDS: usize = 3;

/// How many links are kept from each end of a chain that is long even when folded.
const KEPT: usize = 100;

/// How many of a line's other reads are named.
const OTHERS: usize = 8;

/// How many lines of a statement are shown.
const STATEMENT_LINES: u32 = 20;

/// A link whose values have not been turned into text, which most of a long chain's never are.
pub struct Draft {
    pub kind: LinkKind,
    pub position: Position,
    pub span: SpanId,
    pub place: Option<Place>,
    last_line: u32,
    pub name: Option<String>,
    /// What the whole is called, and the part of it that is followed.
    pub subject: (String, Part),
    pub times: u64,
    pub skipped: u64,
    pub exact: bool,
    from: Option<String>,
    others: Vec<Other>,
    omitted: usize,
}

pub struct Other {
    pub expression: String,
    pub position: Option<Position>,
    pub value: Option<Datum>,
    pub doubt: Option<Doubt>,
    pub branch: Option<usize>,
}

impl Draft {
    pub fn new(kind: LinkKind, position: Position, span: SpanId, subject: &str, part: &Part) -> Self {
        let (place, last_line, name, from, others, omitted) = Default::default();
        let subject = (subject.into(), part.clone());
        Self {
            kind,
            position,
            span,
            place,
            last_line,
            name,
            subject,
            times: 1,
            skipped: 0,
            exact: true,
            from,
            others,
            omitted,
        }
    }

    pub fn at(self, place: Option<Place>) -> Self {
        Self { place, ..self }
    }

    /// Places it at the statement that did it, if there is one.
    pub fn by(self, execution: Option<&Execution>) -> Self {
        let last_line = execution.map_or(0, |execution| execution.statement.last_line);
        Self { last_line, ..self.at(execution.and_then(|execution| execution.entry.place())) }
    }

    pub fn named(self, name: &str) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// Whether it is a line's own doing. The others hand a value on, which is certain whatever expression made it.
    fn is_a_line(&self) -> bool {
        matches!(self.kind, LinkKind::Assigned | LinkKind::Changed)
    }

    fn line(&self) -> Option<(CodeId, u32)> {
        self.place.map(|place| (place.code, place.line))
    }

    fn repeats(&self, other: &Self) -> bool {
        (self.kind, self.line(), &self.name, self.skipped) == (other.kind, other.line(), &other.name, other.skipped)
    }

    fn link(self, session: &Session, branch: usize, sources: &[Source]) -> Result<Link> {
        let (timeline, heap, (whole, part)) = (&session.timeline, session.heap(), &self.subject);
        // The way to a value can be in doubt when the value itself is not.
        part.root().map(|root| known(part.in_value(&heap, root))).transpose()?;
        let task = timeline.strands.task(self.span).map(|task| timeline.trace.span(task)).transpose()?;
        let location = session.locate(self.place)?;
        Ok(Link {
            position: self.position,
            branch,
            kind: self.kind,
            statement: self.statement(session)?,
            node: task.map(|task| task.name.clone()),
            step: task.and_then(|task| task.step),
            // Source that was saved after the program started may not be what ran.
            exact: self.exact && !location.modified,
            location,
            value: part.value.as_ref().map(|value| session.show(value, heap.doubt())).transpose()?,
            part: part.spell(&heap, whole)?,
            name: self.name,
            from: self.from,
            others: show(session, self.others, sources)?,
            times: self.times,
            skipped: self.skipped,
            omitted: self.omitted,
        })
    }

    fn statement(&self, session: &Session) -> Result<Option<String>> {
        let Some(place) = self.place.filter(|place| place.line < self.last_line) else { return Ok(None) };
        let trace = &session.timeline.trace;
        let lines = session.texts.lines(trace, trace.code(place.code)?.source)?;
        let count = (self.last_line - place.line + 1).min(STATEMENT_LINES) as usize;
        let text = lines.from(place.line).take(count).collect::<Vec<_>>().join("\n");
        trace.spend(text.len())?;
        Ok(Some(text))
    }
}

#[derive(Default)]
pub struct Chain {
    drafts: Vec<Draft>,
    /// Those of the question itself.
    others: Vec<Other>,
    /// Whether the way from the last link was inferred, and that link could not say so.
    is_inferred: bool,
    /// Whether something else would have fitted as well as what is now followed.
    is_guess: bool,
    missing: Option<String>,
    /// How often each line of each frame has been come by.
    visits: FxHashMap<(ObjectId, u32), usize>,
}

impl Chain {
    pub fn push(&mut self, mut draft: Draft) {
        draft.exact &= !(self.is_guess || (self.is_inferred && draft.is_a_line()));
        (self.is_guess, self.is_inferred, self.missing) = (false, false, None);
        self.drafts.push(draft);
    }

    /// The last link's line only read what is followed next.
    pub fn note_inference(&mut self, from: &str) {
        match self.drafts.last_mut() {
            Some(last) if last.is_a_line() => (last.exact, last.from) = (false, Some(from.into())),
            Some(last) => (self.is_inferred, last.from) = (true, Some(from.into())),
            None => self.is_inferred = true,
        }
    }

    pub fn note_guess(&mut self) {
        self.is_guess = true;
    }

    pub fn note_missing(&mut self, look_up: String) {
        self.missing = Some(look_up);
    }

    /// Says whether there was room for it.
    pub fn note_other(&mut self, other: Other) -> bool {
        let others = self.drafts.last_mut().map_or(&mut self.others, |last| &mut last.others);
        // What a test only read may also have gone into the value.
        if other.branch.is_some() {
            others.retain(|known| known.branch.is_some() || known.expression != other.expression);
        }
        let has_room = others.len() < OTHERS && others.iter().all(|known| known.expression != other.expression);
        others.extend(has_room.then_some(other));
        has_room
    }

    /// Counts a visit to a line, and says whether the chain is going round a loop.
    pub fn is_circling(&mut self, place: Place) -> bool {
        let visits = self.visits.entry((place.frame, place.line)).or_default();
        *visits += 1;
        *visits == FOLDED_ROUNDS
    }

    pub fn first_of(&self, kind: LinkKind) -> Option<Position> {
        self.drafts.iter().find(|draft| draft.kind == kind).map(|draft| draft.position)
    }

    pub fn last_kind(&self) -> Option<LinkKind> {
        self.drafts.last().map(|draft| draft.kind)
    }

    /// Ends it at a source.
    pub fn close(mut self, timeline: &Timeline, mut source: Source) -> Branch {
        // What is written out in the call that starts a run has entered as that run's input.
        source.kind = match (source.kind, self.drafts.last()) {
            (kind @ (SourceKind::Literal | SourceKind::Constant), Some(last))
                if timeline.strands.depth(last.span) == 0 =>
            {
                match last.kind {
                    LinkKind::Input if timeline.strands.task(last.span).is_none() => SourceKind::Input,
                    LinkKind::Resumed => SourceKind::Resume,
                    LinkKind::Updated => SourceKind::Update,
                    _ => kind,
                }
            }
            (kind, _) => kind,
        };
        source.missing = self.missing;
        if let Some(last) = self.drafts.last_mut().filter(|last| self.is_guess && last.is_a_line()) {
            last.exact = false;
        }
        // A line begins before the calls that it waits for, and has their results only after them.
        let mut earliest = 0;
        for draft in self.drafts.iter_mut().rev() {
            earliest = earliest.max(draft.position);
            draft.position = earliest;
        }
        Branch { drafts: fold(self.drafts), others: self.others, source }
    }
}

/// The way of one value, to its end.
pub struct Branch {
    drafts: Vec<Draft>,
    others: Vec<Other>,
    source: Source,
}

/// The reply for the main branch and the others, in the order of their numbers.
pub fn reply(session: &Session, expression: &str, value: Shown, main: Branch, rest: Vec<Branch>) -> Result<Origin> {
    let sources: Vec<_> = [&main].into_iter().chain(&rest).map(|branch| branch.source.clone()).collect();
    let (mut chain, mut seen) = (Vec::new(), FxHashSet::default());
    for (branch, drafts) in [main.drafts].into_iter().chain(rest.into_iter().map(|it| it.drafts)).enumerate() {
        for draft in drafts {
            // Branches may join again.
            if seen.insert((draft.position, draft.kind, draft.line())) || branch == 0 {
                chain.push(draft.link(session, branch, &sources)?);
            }
        }
    }
    chain.sort_by_key(|link| Reverse(link.position));
    let others = show(session, main.others, &sources)?;
    Ok(Origin { expression: expression.into(), value, others, chain, source: main.source })
}

fn show(session: &Session, others: Vec<Other>, sources: &[Source]) -> Result<Vec<OtherRead>> {
    let show = |Other { expression, position, value, doubt, branch }| {
        let value = value.map(|value| session.show(&value, doubt)).transpose()?;
        let source = branch.and_then(|branch| sources.get(branch)).cloned();
        Ok(OtherRead { expression, position, value, branch, source })
    };
    others.into_iter().map(show).collect()
}

/// Keeps the first round of each cycle, and the two ends of what is left.
fn fold(drafts: Vec<Draft>) -> Vec<Draft> {
    let mut is_kept = Vec::with_capacity(drafts.len());
    while let Some(rest) = drafts.get(is_kept.len()..).filter(|rest| !rest.is_empty()) {
        let rounds =
            |period| 1 + rest.iter().zip(rest.iter().skip(period)).take_while(|(a, b)| a.repeats(b)).count() / period;
        let mut cycles = (1..=LONGEST_CYCLE).map(|period| (period, rounds(period)));
        let (period, rounds) = cycles.find(|&(_, rounds)| rounds >= FOLDED_ROUNDS).unwrap_or((1, 1));
        is_kept.extend((0..period * rounds).map(|index| index < period));
    }
    let count = is_kept.iter().filter(|&&is_kept| is_kept).count();
    let middle = is_kept.iter_mut().filter(|is_kept| **is_kept).skip(KEPT).take(count.saturating_sub(2 * KEPT));
    middle.for_each(|is_kept| *is_kept = false);
    let mut kept = Vec::<Draft>::new();
    for (draft, is_kept) in drafts.into_iter().zip(is_kept) {
        match kept.last_mut() {
            Some(last) if !is_kept => last.omitted += 1,
            _ => kept.push(draft),
        }
    }
    kept
}

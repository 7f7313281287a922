//! The links that were found, and how they become a reply.

use adb_expr::Datum;
use adb_trace::{Place, Position, SpanId};

use super::known;
use super::part::Part;
use crate::{Link, LinkKind, Origin, OtherRead, Result, Session, Shown, Source, SourceKind};

/// The longest cycle of links that is folded, and how often it must come round.
const LONGEST_CYCLE: usize = 40;
const FOLDED_ROUNDS: usize = 3;

/// How many links are kept from each end of a chain that is long even when folded.
const KEPT: usize = 100;

/// How many of a line's other reads are named.
const OTHERS: usize = 4;

/// A link whose values have not been turned into text, which most of a long chain's never are.
pub struct Draft {
    pub kind: LinkKind,
    pub position: Position,
    pub span: SpanId,
    pub place: Option<Place>,
    pub name: Option<String>,
    /// What the whole is called, and the part of it that is followed.
    pub subject: (String, Part),
    pub times: u64,
    pub exact: bool,
    from: Option<String>,
    others: Vec<Other>,
    omitted: usize,
}

pub struct Other {
    pub expression: String,
    pub position: Position,
    pub value: Datum,
}

impl Draft {
    pub fn new(kind: LinkKind, position: Position, span: SpanId, subject: &str, part: &Part) -> Self {
        let (place, name, from, others, omitted) = Default::default();
        let subject = (subject.into(), part.clone());
        Self { kind, position, span, place, name, subject, times: 1, exact: true, from, others, omitted }
    }

    pub fn at(self, place: Option<Place>) -> Self {
        Self { place, ..self }
    }

    pub fn named(self, name: &str) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// Whether it is a line's own doing. The others hand a value on, which is certain whatever expression made it.
    fn is_a_line(&self) -> bool {
        matches!(self.kind, LinkKind::Assigned | LinkKind::Changed)
    }

    fn repeats(&self, other: &Self) -> bool {
        let line = |draft: &Self| draft.place.map(|place| (place.code, place.line));
        (self.kind, line(self), &self.name) == (other.kind, line(other), &other.name)
    }

    fn link(self, session: &Session) -> Result<Link> {
        let Self { kind, position, span, place, name, subject: (whole, part), times, exact, from, others, omitted } =
            self;
        let (timeline, heap) = (&session.timeline, session.heap());
        // The way to a value can be in doubt when the value itself is not.
        part.root().map(|root| known(part.in_value(&heap, root))).transpose()?;
        let value = part.value.as_ref().map(|value| session.show(value, heap.doubt())).transpose()?;
        let task = timeline.strands.task(span).map(|task| timeline.trace.span(task)).transpose()?;
        let (node, step) = (task.map(|task| task.name.clone()), task.and_then(|task| task.step));
        let (location, part, others) = (session.locate(place)?, part.spell(&heap, &whole)?, show(session, others)?);
        Ok(Link { position, kind, name, location, node, step, exact, part, value, from, others, times, omitted })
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

    pub fn note_other(&mut self, other: Other) {
        let others = self.drafts.last_mut().map_or(&mut self.others, |last| &mut last.others);
        if others.len() < OTHERS && others.iter().all(|known| known.expression != other.expression) {
            others.push(other);
        }
    }

    pub fn last_kind(&self) -> Option<LinkKind> {
        self.drafts.last().map(|draft| draft.kind)
    }

    pub fn finish(mut self, session: &Session, expression: &str, value: Shown, mut source: Source) -> Result<Origin> {
        // What is written out in the call that starts a run has entered as that run's input.
        source.kind = match (source.kind, self.drafts.last()) {
            (SourceKind::Literal, Some(last)) if session.timeline.strands.depth(last.span) == 0 => match last.kind {
                LinkKind::Input => SourceKind::Input,
                LinkKind::Resumed => SourceKind::Resume,
                LinkKind::Updated => SourceKind::Update,
                _ => SourceKind::Literal,
            },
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
        let chain = fold(self.drafts).into_iter().map(|draft| draft.link(session)).collect::<Result<_>>()?;
        Ok(Origin { expression: expression.into(), value, others: show(session, self.others)?, chain, source })
    }
}

fn show(session: &Session, others: Vec<Other>) -> Result<Vec<OtherRead>> {
    let show = |Other { expression, position, value }| {
        Ok(OtherRead { expression, position, value: session.show(&value, None)? })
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

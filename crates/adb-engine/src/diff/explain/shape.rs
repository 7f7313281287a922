//! Differences in the course of a run: routes, endings, and what only one side has.

use std::ops::Range;

use adb_expr::Datum;
use adb_trace::{Event, EventKind, Outcome, Position, SpanId, SpanKind};

use super::{Explainer, LETTERS};
use crate::Result;
use crate::diff::pairing::Suspect;
use crate::diff::values::{Found, Held};
use crate::diff::{Difference, DifferenceKind};
use crate::routes::{END, START, Turn, Way};

/// How many nodes are named in one sentence.
const NAMED: usize = 6;

impl<'a> Explainer<'a, '_> {
    pub(super) fn route(&mut self, suspect: &Suspect<'a>, turns: [&Turn; 2]) -> Result<()> {
        let node = &turns[0].node;
        let targets = turns.map(|turn| Vec::from_iter(turn.departures.iter().map(|it| it.to.as_str())));
        let [ours, theirs] = targets.each_ref().map(|targets| in_words(targets, " and "));
        let message = format!("After {}, A went to {ours} and B to {theirs}.", in_words(&[node], ""));
        let mut draft = self.draft(suspect, DifferenceKind::Route, node, message)?;
        [draft.a, draft.b] = [Some(self.list(&targets[0])?), Some(self.list(&targets[1])?)];
        // A router's branch is its route, so the two are told as one.
        let routers = Vec::from_iter(turns[0].departures.iter().filter_map(|it| self.router_of(it.way)));
        let is_the_routers = |it: &Difference| {
            it.kind == DifferenceKind::Branch
                && it.node == draft.node
                && it.steps == draft.steps
                && routers.iter().any(|router| router.contains(&it.position_a))
        };
        match self.differences.iter().position(is_the_routers).map(|index| self.differences.remove(index)) {
            Some(branch) => {
                let Difference { position_a, position_b, locations, because, .. } = branch;
                draft = Difference { position_a, position_b, locations, because, ..draft };
            }
            None => draft.because = self.reasons(suspect.sites)?,
        }
        self.differences.push(draft);
        Ok(())
    }

    fn router_of(&self, way: Way) -> Option<Range<Position>> {
        let (Way::Router(router) | Way::Send(Some(router))) = way else { return None };
        Some(self.sides[0].span(router).start..self.sides[0].span(router).end?)
    }

    pub(super) fn ending(&mut self, suspect: &Suspect<'a>) -> Result<()> {
        let spans = [0, 1].map(|side| self.sides[side].span(suspect.units[side]));
        if spans[0].kind == SpanKind::Process {
            return self.exit(suspect);
        }
        let error = |side: usize| -> Result<_> {
            let end = self.sides[side].session.timeline.end_event(suspect.units[side])?;
            Ok(end.and_then(|end| Some(Held { value: end.field("error")?.clone(), position: end.position })))
        };
        let errors = [error(0)?, error(1)?];
        let found = self.contrast_exceptions(&errors)?;
        if spans[0].kind == SpanKind::Run && !found.is_empty() && self.is_echo(&found) {
            return Ok(());
        }
        let [ours, theirs] = spans.map(|span| match span.outcome.map(<&str>::from) {
            Some("done") => "succeeded".into(),
            Some("failed") => "failed".into(),
            outcome => format!("was {}", outcome.unwrap_or("unfinished")),
        });
        let message = format!("`{}` {ours} in A and {theirs} in B.", spans[0].name);
        let draft = self.draft(suspect, DifferenceKind::Error, &spans[0].name, message)?;
        self.tell(draft, errors.each_ref().map(Option::as_ref), &found)
    }

    pub(super) fn contrast_exceptions(&mut self, exceptions: &[Option<Held>; 2]) -> Result<Vec<Found>> {
        self.contrast_either(exceptions.each_ref().map(Option::as_ref), b"")
    }

    pub(super) fn lone_turns(&mut self, suspect: &Suspect<'a>, side: usize, turns: &[&Turn]) -> Result<()> {
        let nodes = Vec::from_iter(turns.iter().map(|turn| turn.node.as_str()));
        let (first, last) = (turns[0].step, turns[turns.len() - 1].step);
        let steps = if first == last { format!("step {first}") } else { format!("steps {first} to {last}") };
        let (other, ran) = (self.sides[1 - side].span(suspect.units[1 - side]), in_words(&nodes, ", "));
        let message = match (other.outcome, other.end == Some(suspect.positions[1 - side])) {
            (Some(Outcome::Interrupted), true) => {
                format!("{} paused where {} went on to {ran}, in its {steps}.", LETTERS[1 - side], LETTERS[side])
            }
            _ => format!("Only {} ran {ran}, in its {steps}.", LETTERS[side]),
        };
        let mut draft = self.insertion(suspect, side, nodes[0], message, self.list(&nodes)?)?;
        draft.steps[side] = Some(first);
        self.differences.push(draft);
        Ok(())
    }

    pub(super) fn lone_units(&mut self, suspect: &Suspect<'a>, side: usize, first: SpanId, count: usize) -> Result<()> {
        let span = self.sides[side].span(first);
        let what = if span.kind == SpanKind::Run { "graph" } else { span.kind.into() };
        let message = format!("{} made {} of the {what} `{}`.", LETTERS[side], extra(count, "call"), span.name);
        let draft = self.insertion(suspect, side, &span.name, message, self.quoted(&span.name)?)?;
        self.differences.push(draft);
        Ok(())
    }

    pub(super) fn order(&mut self, suspect: &Suspect<'a>, units: [SpanId; 2], indexes: [usize; 2]) -> Result<()> {
        let (name, [ours, theirs]) = (&self.sides[0].span(units[0]).name, indexes.map(|index| index + 1));
        let message = format!("The calls came in another order: `{name}` is number {ours} in A and {theirs} in B.");
        let draft = self.draft(suspect, DifferenceKind::Branch, name, message)?;
        self.differences.push(draft);
        Ok(())
    }

    pub(super) fn lone_side_effects(&mut self, suspect: &Suspect<'a>, side: usize, count: usize) -> Result<()> {
        let Some(Event { kind, name, .. }) = self.sides[side].trace.event(suspect.positions[side])? else {
            return Ok(());
        };
        let (name, deed) = match kind {
            EventKind::NodeRetry => (&*name, format!("{} at `{name}`", extra(count, "attempt"))),
            EventKind::UpdateState => ("update_state", format!("{} of `update_state`", extra(count, "call"))),
            EventKind::CustomStream => ("stream", format!("{} to the custom stream", extra(count, "write"))),
            EventKind::CustomEvent => (&*name, format!("{}, beginning with `{name}`", extra(count, "custom event"))),
            EventKind::StoreRead => {
                (&*name, format!("{} of the store, beginning with a `{name}`", extra(count, "read")))
            }
            _ => (&*name, format!("{} to the store, beginning with a `{name}`", extra(count, "write"))),
        };
        let message = format!("{} made {deed}.", LETTERS[side]);
        let draft = self.insertion(suspect, side, name, message, self.quoted(name)?)?;
        self.differences.push(draft);
        Ok(())
    }

    fn insertion(
        &self,
        suspect: &Suspect<'a>,
        side: usize,
        name: &str,
        message: String,
        repr: String,
    ) -> Result<Difference> {
        let mut draft = self.draft(suspect, DifferenceKind::Insertion, name, message)?;
        draft.locations[1 - side] = Default::default();
        *[&mut draft.a, &mut draft.b][side] = Some(repr);
        Ok(draft)
    }

    fn list(&self, names: &[&str]) -> Result<String> {
        Ok(self.sides[0].session.heap().repr(&Datum::list(names.iter().map(|name| Datum::str(name)).collect()))?)
    }
}

fn extra(count: usize, noun: &str) -> String {
    if count == 1 { format!("an extra {noun}") } else { format!("{count} extra {noun}s") }
}

/// Some nodes, with a count for each that repeats.
pub fn in_words(nodes: &[&str], separator: &str) -> String {
    let groups = Vec::from_iter(nodes.chunk_by(PartialEq::eq));
    let words = groups.iter().take(NAMED).map(|group| match (group[0], group.len()) {
        (START, _) => "START".into(),
        (END, _) => "END".into(),
        (node, 1) => format!("`{node}`"),
        (node, count) => format!("`{node}` ×{count}"),
    });
    match (Vec::from_iter(words).join(separator), groups.len()) {
        (_, 0) => "no node".into(),
        (words, ..=NAMED) => words,
        (words, count) => format!("{words} and {} more", count - NAMED),
    }
}

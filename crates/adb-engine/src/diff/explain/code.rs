//! Differences within a function: its variables, its branches, its exceptions and its text.

use adb_trace::{Code, Position};

use super::{Explainer, LETTERS, PARTS};
use crate::diff::align::in_order;
use crate::diff::pairing::{Edge, Suspect, What, paired_statements};
use crate::diff::script::{Item, Sort, Statement, Variables};
use crate::diff::values::{Contrast, Found, Held, hash, word_diff};
use crate::diff::{Difference, DifferenceKind, Part};
use crate::{Change, Result, Shown};

impl<'a> Explainer<'a, '_> {
    fn code_of(&self, side: usize, calls: [usize; 2]) -> Result<&'a Code> {
        Ok(self.sides[side].trace.code(self.sides[side].script.calls[calls[side]].code)?)
    }

    fn variables_at(&self, side: usize, position: Position) -> Result<Variables> {
        let (trace, mut variables) = (self.sides[side].trace, Variables::default());
        if let Some(place) = trace.step(position)?.and_then(|step| step.place) {
            variables.read(trace, &trace.frame(place.frame, position)?, trace.code(place.code)?, position)?;
        }
        Ok(variables)
    }

    /// A variable in both calls with the parts in which it differs, if it does.
    fn variable(
        &mut self,
        codes: [&Code; 2],
        positions: [Position; 2],
        name: &[u8],
    ) -> Result<Option<([Held; 2], Vec<Found>)>> {
        let held = |side: usize| -> Result<_> {
            let variables = self.variables_at(side, positions[side])?;
            let value = variables.bound(codes[side]).find(|(other, _)| *other == name).map(|(_, value)| value.clone());
            Ok(value.map(|value| Held { value, position: positions[side] }))
        };
        let (Some(ours), Some(theirs)) = (held(0)?, held(1)?) else { return Ok(None) };
        let found = Contrast::of_variable(self.readers, [&ours, &theirs], name, PARTS)?.found;
        Ok((!found.is_empty()).then_some(([ours, theirs], found)))
    }

    pub(super) fn variables(&mut self, suspect: &Suspect<'a>, calls: [usize; 2], edge: Option<Edge>) -> Result<()> {
        let (codes, mut names) = ([self.code_of(0, calls)?, self.code_of(1, calls)?], Vec::<Box<[u8]>>::new());
        let key = |name: &[u8]| (suspect.units[0], self.sides[0].script.calls[calls[0]].code, name.into());
        for (side, code) in codes.into_iter().enumerate() {
            let earlier = edge.is_none().then(|| self.variables_at(side, suspect.sites[side])).transpose()?;
            for (name, _) in self.variables_at(side, suspect.positions[side])?.since(code, earlier.as_ref()) {
                let is_known = self.variables.contains(&key(name)) || self.readers[0].noise.ignores(name);
                names.extend((!is_known && !names.iter().any(|it| **it == *name)).then(|| name.into()));
            }
        }
        for key in Vec::from_iter(names.iter().map(|name| key(name))) {
            let name = &key.2.clone();
            let Some(mut difference) = self.variable(codes, suspect.positions, name)? else { continue };
            self.variables.insert(key);
            if edge.is_some() && self.is_echo(&difference.1) {
                continue;
            }
            let Suspect { mut positions, mut sites, units, .. } = *suspect;
            if edge == Some(Edge::End) {
                [sites, positions] = self.first_to_differ(calls, codes, name)?;
                difference = self.variable(codes, positions, name)?.unwrap_or(difference);
            }
            let (name, ([ours, theirs], found)) = (String::from_utf8_lossy(name), difference);
            let (kind, message) = match (codes[0].name.as_str(), edge) {
                ("<module>", _) => (DifferenceKind::Global, format!("The global `{name}` has another value.")),
                (function, Some(Edge::Beginning)) if self.has_another_default(codes, &name) => {
                    (DifferenceKind::Code, format!("`{function}` was edited, and has another default for `{name}`."))
                }
                // These carry what the graph was invoked with, beside its input.
                (function, Some(Edge::Beginning)) if matches!(&*name, "config" | "runtime") => {
                    (DifferenceKind::Input, format!("`{function}` was given another `{name}`."))
                }
                (function, Some(Edge::Beginning)) => {
                    (DifferenceKind::Local, format!("`{function}` was given another `{name}`."))
                }
                (function, _) => (DifferenceKind::Local, format!("`{name}` has another value in `{function}`.")),
            };
            let mut draft = self.draft(
                &Suspect { positions, sites, units, what: What::Variables { calls, edge } },
                kind,
                &name,
                message,
            )?;
            if edge != Some(Edge::Beginning) {
                draft.because = self.reasons(sites)?;
            }
            self.tell(draft, [Some(&ours), Some(&theirs)], &found)?;
        }
        Ok(())
    }

    fn has_another_default(&self, codes: [&Code; 2], parameter: &str) -> bool {
        let defaults = [0, 1].map(|side| {
            let words = self.sides[side].source.parameter(codes[side], parameter)?;
            Some(&words[words.iter().position(|word| word == "=")?..])
        });
        matches!(defaults, [Some(ours), Some(theirs)] if ours != theirs)
    }

    /// A change in place shows only at a call's end. This halves its way back to the statement that made it, and
    /// gives that one's positions and the next one's.
    fn first_to_differ(&mut self, calls: [usize; 2], codes: [&Code; 2], name: &[u8]) -> Result<[[Position; 2]; 2]> {
        let pairs = paired_statements(self.sides, calls);
        let (mut same, mut different) = (0, pairs.len() - 1);
        while different - same > 1 {
            let middle = same.midpoint(different);
            match self.variable(codes, pairs[middle], name)? {
                Some(_) => different = middle,
                None => same = middle,
            }
        }
        Ok([pairs[same], pairs[different]])
    }

    pub(super) fn parting(&mut self, suspect: &Suspect<'a>, calls: [usize; 2], items: [Option<Item>; 2]) -> Result<()> {
        let codes = [self.code_of(0, calls)?, self.code_of(1, calls)?];
        if !self.partings.insert((suspect.units[0], items.map(|item| Some(item?.key)))) {
            return Ok(());
        } else if items.iter().flatten().any(|item| item.sort() == Sort::Raise) {
            return self.raised(suspect, &codes[0].name, items);
        }
        let (function, doings) = (&codes[0].name, [self.doing(0, items[0])?, self.doing(1, items[1])?]);
        let is_edited = self.edited(codes, items)?;
        let mut draft = match is_edited {
            [false, false] => {
                let message = format!("`{function}` went another way.");
                let draft = self.draft(suspect, DifferenceKind::Branch, function, message)?;
                Difference { because: self.reasons(suspect.sites)?, ..draft }
            }
            _ => {
                let message = match is_edited {
                    [true, true] => format!("`{function}` was edited, and ran another statement."),
                    [_, is_in_b] => format!(
                        "`{function}` was edited, and ran a statement that only {} has at that place.",
                        LETTERS[usize::from(is_in_b)]
                    ),
                };
                let Suspect { positions, units, .. } = *suspect;
                self.draft(
                    &Suspect { positions, sites: positions, units, what: What::Ending },
                    DifferenceKind::Code,
                    function,
                    message,
                )?
            }
        };
        let is_told = |side: usize| is_edited[side] || !is_edited[1 - side];
        [draft.a, draft.b] = [
            is_told(0).then(|| self.quoted(&doings[0])).transpose()?,
            is_told(1).then(|| self.quoted(&doings[1])).transpose()?,
        ];
        if let (Some(ours), Some(theirs), [true, true]) = (&draft.a, &draft.b, is_edited) {
            let [a, b] = [ours, theirs].map(|repr| Some(Shown { repr: repr.clone(), certainty: None.into() }));
            let words = word_diff([&doings[0], &doings[1]], |_, word| word.to_owned());
            let is_reworded = words.iter().any(|stretch| stretch.change.is_some());
            draft.parts.extend(is_reworded.then(|| Part { path: String::new(), change: Change::Changed, a, b, words }));
        }
        self.differences.push(draft);
        Ok(())
    }

    fn raised(&mut self, suspect: &Suspect<'a>, function: &str, items: [Option<Item>; 2]) -> Result<()> {
        let raised = |side: usize| -> Result<_> {
            let (trace, raise) = (self.sides[side].trace, items[side].filter(|item| item.sort() == Sort::Raise));
            let Some(Item { position, .. }) = raise else { return Ok(None) };
            let Some(place) = trace.step(position)?.and_then(|step| step.place) else { return Ok(None) };
            Ok(Some(Held { value: trace.frame(place.frame, position)?.result().clone(), position }))
        };
        let exceptions = [raised(0)?, raised(1)?];
        let found = self.contrast_exceptions(&exceptions)?;
        // It reaches each caller in turn.
        if self.is_echo(&found) {
            return Ok(());
        }
        let interrupt = Item::new(0, Sort::Raise, hash("GraphInterrupt"), 0).key;
        let pauses = items.iter().flatten().all(|item| item.sort() != Sort::Raise || item.key == interrupt);
        let message = match &exceptions {
            // The node's end has the values.
            [Some(_), Some(_)] if pauses => return Ok(()),
            [_, theirs] if pauses => format!("`{function}` paused only in {}.", LETTERS[usize::from(theirs.is_some())]),
            [Some(_), Some(_)] => format!("`{function}` raised another exception."),
            [_, theirs] => format!("`{function}` raised only in {}.", LETTERS[usize::from(theirs.is_some())]),
        };
        let mut draft = self.draft(suspect, DifferenceKind::Error, function, message)?;
        draft.because = self.reasons(suspect.sites)?;
        self.tell(draft, exceptions.each_ref().map(Option::as_ref), &found)
    }

    /// What a call does next, as code where there is some.
    fn doing(&self, side: usize, item: Option<Item>) -> Result<String> {
        let (session, trace) = (self.sides[side].session, self.sides[side].trace);
        let place = item.map(|item| trace.step(item.position)).transpose()?.flatten().and_then(|step| step.place);
        let Some((item, place)) = item.zip(place) else { return Ok("<nothing more is recorded>".into()) };
        let code = trace.code(place.code)?;
        Ok(match (item.sort(), self.statement_of(side, Some(item))?) {
            (Sort::Call, _) => format!("<a call of {}>", code.name),
            (Sort::Edge, _) => "<the end of the call>".into(),
            (_, Some(statement)) => {
                let (lines, text) = (&statement.phrase.lines, session.texts.lines(trace, code.source)?);
                Vec::from_iter(text.from(*lines.start()).take(lines.clone().count()).map(str::trim)).join(" ")
            }
            (_, None) => format!("<line {}>", place.line),
        })
    }

    fn statement_of(&self, side: usize, item: Option<Item>) -> Result<Option<&'a Statement>> {
        let (side, item) = (self.sides[side], item.filter(|item| item.sort() == Sort::Statement));
        let place = item.map(|item| side.trace.step(item.position)).transpose()?.flatten().and_then(|step| step.place);
        let Some(place) = place else { return Ok(None) };
        Ok(side.source.statement(side.trace.code(place.code)?, place.line))
    }

    /// For each side, whether the statement that it runs next has no twin in the other's text of the function.
    fn edited(&self, codes: [&Code; 2], items: [Option<Item>; 2]) -> Result<[bool; 2]> {
        let next = [self.statement_of(0, items[0])?, self.statement_of(1, items[1])?];
        let bodies = [0, 1].map(|side| self.sides[side].source.body(codes[side]));
        let keys = [0, 1].map(|side| {
            let depth = bodies[side].first().map_or(0, |first| first.phrase.depth);
            Vec::from_iter(
                bodies[side].iter().map(|it| (it.key_in(codes[side]), it.phrase.depth.saturating_sub(depth))),
            )
        });
        let mut is_edited = [false; 2];
        for gap in in_order([&keys[0], &keys[1]], |&key| key).filter(|it| !it.is_shared && self.scope.source) {
            for (side, range) in gap.ranges.into_iter().enumerate() {
                is_edited[side] |=
                    bodies[side][range].iter().any(|it| next[side].is_some_and(|next| std::ptr::eq(it, next)));
            }
        }
        Ok(is_edited)
    }
}

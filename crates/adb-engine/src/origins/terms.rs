//! Following a part down through an expression, to the name or the call that it came from.

use std::rc::Rc;

use adb_expr::Datum;
use adb_expr::flow::{Comprehension, Entry, Form, Label, Term};
use adb_trace::Kind;

use super::execution::Execution;
use super::operands::is_constant;
use super::part::{Key, Part};
use super::{Next, Site, Walker, end, known, stop};
use crate::{Result, SourceKind};

/// How many rounds of a comprehension are tried in search of the one that made an item.
const ROUNDS: usize = 5_000;

impl Walker<'_> {
    pub(super) fn term(&mut self, execution: &Execution, term: &Rc<Term>, mut part: Part) -> Result<Next> {
        if is_constant(term) && (part.steps.is_empty() || !matches!(term.form, Form::Display(_))) {
            return Ok(end(SourceKind::Literal, term.text()));
        }
        match self.value(execution, term)? {
            // An iterator or a future does not show what it holds.
            None | Some(Datum::Opaque { .. }) => {}

            Some(value) => part = self.settle(part, &value)?,
        }
        let follow = |term: &Rc<Term>, part| Ok(Next::Follow(Site::Term(execution.clone(), term.clone()), part));
        match &term.form {
            Form::Name(name) if let Some(alias) = execution.statement.alias(name, term) => follow(alias, part),
            Form::Name(name) if name.starts_with('$') => self.graph_name(execution, name, part),
            Form::Name(name) => self.variable(execution, name, part),
            Form::Each(_) if let Some(next) = self.handed_out(execution, &part)? => Ok(next),
            Form::Attribute(..) | Form::Item(..) | Form::Nth(..) | Form::Each(_) => self.taken(execution, term, part),
            Form::Display(entries) => self.display(execution, entries, part),
            Form::Call(callee, arguments) => self.call(execution, term, callee, arguments, part),
            Form::Conditional([then, test, otherwise]) => {
                self.note_reads(execution, test)?;
                match self.truth(execution, test)? {
                    Some(truth) => follow(if truth { then } else { otherwise }, part),
                    None => self.one_of(execution, &[then.clone(), otherwise.clone()], part),
                }
            }
            Form::FirstThatIs(wanted, operands) => {
                let mut rest = &operands[..];
                while let [first, others @ ..] = rest
                    && !others.is_empty()
                    && let Some(truth) = self.truth(execution, first)?
                {
                    if truth == *wanted {
                        return follow(first, part);
                    }
                    self.note_reads(execution, first)?;
                    rest = others;
                }
                self.one_of(execution, rest, part)
            }
            Form::Comprehension(comprehension) => self.comprehension(execution, comprehension, part),
            Form::Computed(operands) => self.infer(execution, operands, part),
            Form::Import(module, Some(name)) => self.imported(execution.positions.end, module, name, part),
            Form::Import(..) | Form::Definition(_) => Ok(end(SourceKind::Definition, term.text())),
            Form::Caught => self.raised(execution.positions.start, part),
            Form::Literal | Form::Unknown => Ok(stop(format!("adb cannot follow `{}`", term.text()))),
        }
    }

    /// Whether the body of a statement such as `if found: best = found` ran, if the trace tells.
    pub(super) fn passed_guard(&self, execution: &Execution) -> Result<Option<bool>> {
        execution.statement.guard.as_ref().map_or(Ok(Some(true)), |guard| self.truth(execution, guard))
    }

    fn truth(&self, execution: &Execution, term: &Term) -> Result<Option<bool>> {
        self.value(execution, term)?.map_or(Ok(None), |value| known(self.heap().truth(&value)))
    }

    /// An item or an attribute.
    fn taken(&mut self, execution: &Execution, term: &Term, part: Part) -> Result<Next> {
        let Some((owner, key)) = self.access(execution, term)? else { return Ok(stop("it has no owner")) };
        if let Form::Item(_, key) = &term.form {
            self.note_reads(execution, key)?;
        }
        match self.value(execution, owner)? {
            Some(Datum::Opaque { class, position, .. })
                if let class = self.trace.class(class)?
                    && class.kind == Kind::Module =>
            {
                match class.namespaces.first() {
                    Some(&globals) => {
                        self.shared(Datum::object(globals, position), key, term.last_name().unwrap_or_default(), part)
                    }
                    None => Ok(end(SourceKind::Library, term.text())),
                }
            }
            Some(Datum::Str(_) | Datum::Bytes(_)) => self.infer(execution, std::slice::from_ref(owner), part),
            // A property, or `__getitem__`.
            _ if let Some(next) = self.result_of(execution, term.last_name().unwrap_or("__getitem__"), &part)? => {
                Ok(next)
            }
            value => {
                // A library's property makes its value of the object in its own way.
                if let (Some(value), Key::Attribute(_)) = (value, &key)
                    && key.of(&self.heap(), &value)?.is_none()
                {
                    self.chain.note_inference(owner.text());
                }
                Ok(Next::Follow(Site::Term(execution.clone(), owner.clone()), part.under(key)))
            }
        }
    }

    fn display(&mut self, execution: &Execution, entries: &[Entry], part: Part) -> Result<Next> {
        let entry = part.first_key().map(|key| self.entry(execution, entries, key, 0)).transpose()?.flatten();
        match entry {
            Some((term, key)) => {
                let inner = part.after(1);
                Ok(Next::Follow(Site::Term(execution.clone(), term), key.into_iter().fold(inner, Part::under)))
            }
            None => self.among(execution, &entries.iter().map(|it| it.value.clone()).collect::<Vec<_>>(), part),
        }
    }

    /// The entry of a display or a call that has a key, where the first is at index `first`.
    /// For one that is unpacked, also the key within that.
    pub(super) fn entry(
        &self,
        execution: &Execution,
        entries: &[Entry],
        key: &Key,
        first: usize,
    ) -> Result<Option<(Rc<Term>, Option<Key>)>> {
        let (heap, mut next, mut found) = (self.heap(), Some(first), None);
        for Entry { label, value } in entries {
            let offset = key.as_index().zip(next).and_then(|(index, next)| index.checked_sub(next));
            let (has_it, inner) = match label {
                Label::Next => {
                    next = next.map(|next| next.saturating_add(1));
                    (offset == Some(0), None)
                }
                Label::Items => {
                    let length = self.value(execution, value)?.map(|it| known(heap.len(&it))).transpose()?.flatten();
                    next = next.zip(length).map(|(next, length)| next.saturating_add(length));
                    (offset.zip(length).is_some_and(|(offset, length)| offset < length), offset.map(Key::index))
                }
                Label::Keyword(name) => (key.as_name(&heap)?.as_ref() == Some(name), None),
                Label::Key(other) => {
                    let other = self.value(execution, other)?.map_or(Key::Any, Key::Item);
                    (key.matches(&heap, &other)?, None)
                }
                Label::Entries => {
                    let inner = self.value(execution, value)?.map(|it| key.of(&heap, &it)).transpose()?;
                    // What is not known may have replaced an earlier entry, which only the values can tell.
                    found = found.filter(|_| inner.is_some());
                    (inner.flatten().is_some(), Some(key.clone()))
                }
            };
            if has_it {
                found = Some((value.clone(), inner));
            }
        }
        Ok(found)
    }

    fn comprehension(&mut self, execution: &Execution, comprehension: &Comprehension, part: Part) -> Result<Next> {
        let is_whole = part.steps.is_empty();
        let part = part.or_last_item(&self.heap())?;
        if part.steps.is_empty() {
            return self.infer(execution, &comprehension.iterables, part);
        }
        // The other items were made of the rest of what it went through.
        if is_whole && part.first_key().and_then(Key::as_index) != Some(0) {
            for (iterable, value) in self.operands(execution, &comprehension.iterables, false)?.known {
                self.fork_at(execution, &iterable, Part::whole(value))?;
            }
        }
        let round = part.first_key().map(|key| self.round_of(execution, comprehension, key)).transpose()?.flatten();
        let (element, part) = (&comprehension.element, part.after(1));
        let mut execution = Execution { round, ..execution.clone() };
        // A set has its own order.
        if !self.may_have(&execution, element, &part)? {
            execution.round = None;
        }
        Ok(Next::Follow(Site::Term(execution, element.clone()), part))
    }

    /// The round in which a comprehension made what it has under a key.
    fn round_of(&self, execution: &Execution, comprehension: &Comprehension, key: &Key) -> Result<Option<usize>> {
        let (heap, Comprehension { key: key_term, conditions, iterables, .. }) = (self.heap(), comprehension);
        let [iterable] = &iterables[..] else { return Ok(None) };
        if key_term.is_none() && conditions.is_empty() {
            return Ok(key.as_index());
        }
        let length = self.value(execution, iterable)?.map(|it| known(heap.len(&it))).transpose()?.flatten();
        let (mut made, mut found) = (0, None);
        'rounds: for round in 0..length.filter(|&length| length <= ROUNDS).unwrap_or(0) {
            let execution = Execution { round: Some(round), ..execution.clone() };
            for condition in conditions {
                match self.truth(&execution, condition)? {
                    Some(true) => {}
                    Some(false) => continue 'rounds,
                    None => return Ok(None),
                }
            }
            let own = match key_term {
                Some(term) => self.value(&execution, term)?.map_or(Key::Any, Key::Item),
                None => Key::index(made),
            };
            made += 1;
            found = if key.matches(&heap, &own)? { Some(round) } else { found };
        }
        Ok(found)
    }
}

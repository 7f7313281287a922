//! Choosing among the things that a line read.

use std::rc::Rc;

use adb_expr::Datum;
use adb_expr::flow::{Form, Term};
use adb_trace::Kind;

use super::chain::Other;
use super::execution::Execution;
use super::likeness::{Found, Likeness};
use super::part::{Key, Part};
use super::{Next, Site, Walker, end};
use crate::{Result, SourceKind};

/// The terms that may have contributed to a value, apart from constants, functions and modules.
#[derive(Default)]
pub struct Operands {
    pub known: Vec<(Rc<Term>, Datum)>,
    /// Those whose values the trace does not tell, because they rest on a call. The least telling come last.
    pub unknown: Vec<Rc<Term>>,
}

/// Whether a term reads nothing.
pub fn is_constant(term: &Term) -> bool {
    use Form::*;
    matches!(term.form, Literal | Display(_) | Computed(_)) && term.children().into_iter().all(|it| is_constant(it))
}

impl Walker<'_> {
    /// Follows the one of some terms that gave the whole.
    pub(super) fn one_of(&mut self, execution: &Execution, terms: &[Rc<Term>], part: Part) -> Result<Next> {
        let follow = |term: &Rc<Term>, part| Ok(Next::Follow(Site::Term(execution.clone(), term.clone()), part));
        if let [only] = terms {
            return follow(only, part);
        }
        let (mut known, mut unknown) = (Vec::new(), Vec::new());
        for term in terms {
            match self.value(execution, term)? {
                Some(value) => known.push((term, value)),
                None => unknown.push(term),
            }
        }
        match (self.best(&part, known)?.filter(|(_, found)| found.is_whole()), &unknown[..]) {
            (Some((term, found)), _) => follow(term, self.accept(found)),
            (None, [only]) => follow(only, part),
            (None, _) => self.infer(execution, terms, part),
        }
    }

    /// Follows the entry of a display that has the part, or else most of it.
    pub(super) fn among(&mut self, execution: &Execution, terms: &[Rc<Term>], part: Part) -> Result<Next> {
        let operands = self.operands(execution, terms, false)?;
        let is_sure = part.steps.is_empty() || terms.len() == 1;
        self.choose(execution, terms, operands, part, is_sure)
    }

    /// Follows the operand that contributes most to something computed.
    pub(super) fn infer(&mut self, execution: &Execution, terms: &[Rc<Term>], part: Part) -> Result<Next> {
        let operands = self.operands(execution, terms, true)?;
        self.choose(execution, terms, operands, part, false)
    }

    fn choose(
        &mut self,
        execution: &Execution,
        terms: &[Rc<Term>],
        Operands { known, unknown }: Operands,
        part: Part,
        is_sure: bool,
    ) -> Result<Next> {
        // A part of `['a'] + rest` may be written out.
        let mut written = Vec::new();
        for term in terms.iter().filter(|term| is_constant(term) && !part.steps.is_empty()) {
            written.extend(self.value(execution, term)?.map(|value| (term.clone(), value)));
        }
        let written = self.best(&part, written)?.filter(|(_, found)| found.is_whole());
        let best = self.best(&part, known.iter().cloned())?;
        let best = if best.as_ref().is_some_and(|(_, found)| found.is_whole()) { best } else { written.or(best) };
        let largest = known.iter().rev().max_by(|(_, one), (_, other)| size(one).total_cmp(&size(other)));
        let is_within_one = !part.steps.is_empty() && best.as_ref().is_some_and(|(_, it)| it.is_whole() && !it.is_tied);
        let (term, part, is_exact) = match (best, unknown.first(), largest) {
            (Some((term, found)), unknown, _) if found.is_whole() || found.is_telling() || unknown.is_none() => {
                let is_exact = found.likeness == Likeness::Identical || is_constant(&term);
                (term, if found.is_whole() { self.accept(found) } else { found.part }, is_exact)
            }
            (_, Some(term), _) if is_sure && part.steps.is_empty() => (term.clone(), Part::default(), false),
            (_, Some(term), _) | (_, _, Some((term, Datum::Opaque { .. }))) => {
                (term.clone(), part.under(Key::Any), false)
            }
            (_, _, Some((term, value))) => (term.clone(), Part::whole(value.clone()), false),
            _ => return Ok(end(SourceKind::Literal, terms.first().map_or("", |term| term.text()))),
        };
        if !(is_exact || is_sure) {
            self.chain.note_inference(term.text());
        }
        // What lies whole in one operand owes nothing to the others.
        let is_alone = is_within_one || (is_exact && !is_sure);
        let known = known.into_iter().map(|(term, value)| (term, Part::whole(value)));
        for (other, part) in known.chain(unknown.into_iter().map(|term| (term, Part::default()))) {
            if !is_alone && other.text() != term.text() {
                self.fork_at(execution, &other, part)?;
            }
        }
        Ok(Next::Follow(Site::Term(execution.clone(), term), part))
    }

    /// Whether a term has a part under the same keys, for all that the trace tells.
    pub(super) fn may_have(&self, execution: &Execution, term: &Term, part: &Part) -> Result<bool> {
        self.value(execution, term)?.map_or(Ok(true), |value| Ok(self.at_same_keys(part, &value)?.is_some()))
    }

    /// Takes a find, and remembers if it was a guess.
    pub(super) fn accept(&mut self, found: Found) -> Part {
        if found.is_tied {
            self.chain.note_guess();
        }
        found.part
    }

    pub(super) fn operands(&self, execution: &Execution, terms: &[Rc<Term>], opens: bool) -> Result<Operands> {
        let (mut operands, mut pending) = (Operands::default(), Vec::from_iter(terms.iter().rev()));
        let mut written_out = Vec::new();
        while let Some(term) = pending.pop() {
            match &term.form {
                _ if is_constant(term) => {}
                Form::Computed(inner) if opens => pending.extend(inner.iter().rev()),
                Form::Definition(_) => {}
                _ => match self.value(execution, term)? {
                    Some(value) if self.is_code(&value)? => {}
                    Some(value) => operands.known.push((term.clone(), value)),
                    None if self.is_builtin(execution, term) => {}
                    None if self.is_written_out(execution, term)? => written_out.push(term.clone()),
                    None => operands.unknown.push(term.clone()),
                },
            }
        }
        operands.unknown.extend(written_out);
        Ok(operands)
    }

    /// Whether a term makes an object of constants, as `SystemMessage("Be brief")` does.
    fn is_written_out(&self, execution: &Execution, term: &Term) -> Result<bool> {
        let Form::Call(callee, arguments) = &term.form else { return Ok(false) };
        Ok(arguments.iter().all(|argument| is_constant(&argument.value))
            && matches!(self.value(execution, callee)?, Some(Datum::Class(..))))
    }

    /// Whether a term that has no value is a name such as `int`, or an attribute of one.
    fn is_builtin(&self, execution: &Execution, mut term: &Term) -> bool {
        while let Form::Attribute(owner, _) = &term.form {
            term = owner;
        }
        let Form::Name(name) = &term.form else { return false };
        execution.statement.alias(name, term).is_none() && self.value(execution, term).is_ok_and(|it| it.is_none())
    }

    pub(super) fn is_code(&self, value: &Datum) -> Result<bool> {
        Ok(match *value {
            Datum::Class(..) => true,
            Datum::Opaque { class, .. } => matches!(self.trace.class(class)?.kind, Kind::Function | Kind::Module),
            _ => false,
        })
    }

    /// Follows a term too, as a branch of its own.
    pub(super) fn fork_at(&mut self, execution: &Execution, term: &Rc<Term>, part: Part) -> Result<()> {
        let other = self.other(execution, term)?;
        let other = Other { value: other.value.or_else(|| part.value.clone()), ..other };
        self.fork(other, Site::Term(execution.clone(), term.clone()), part);
        Ok(())
    }

    /// Names what a term read, on the last link, as expressions that `why` takes.
    pub(super) fn note_reads(&mut self, execution: &Execution, term: &Rc<Term>) -> Result<()> {
        let mut pending = vec![term];
        while let Some(term) = pending.pop() {
            match self.other(execution, term)? {
                Other { value: Some(value), .. } if self.is_code(&value)? => {}
                other @ Other { position: Some(_), .. } => _ = self.chain.note_other(other),
                _ if matches!(term.form, Form::Definition(_)) => {}
                _ => pending.extend(term.children().into_iter().rev()),
            }
        }
        Ok(())
    }

    /// `why` takes a term if it is a variable or a part of one.
    fn other(&self, execution: &Execution, term: &Term) -> Result<Other> {
        let (heap, mut root) = (self.heap(), term);
        while let Form::Attribute(owner, _) | Form::Item(owner, _) = &root.form {
            root = owner;
        }
        let name = if let Form::Name(name) = &root.form { Some(name) } else { None };
        let name = name.filter(|name| execution.statement.alias(name, root).is_none());
        let value = name.map(|_| self.read(&heap, execution, term)).transpose()?.flatten();
        let position = name.filter(|_| value.is_some()).map(|name| execution.position_of(name));
        Ok(Other { expression: term.text().into(), position, value, doubt: heap.doubt(), branch: None })
    }
}

/// Of numbers, the largest has counted most.
fn size(value: &Datum) -> f64 {
    match *value {
        Datum::Int(value) => value.unsigned_abs() as f64,
        Datum::Float(value) => value.abs(),
        _ => 0.0,
    }
}

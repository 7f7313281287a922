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
    /// Those whose values the trace does not tell, because they rest on a call.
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
        let others = known.iter().map(|(term, _)| term).chain(&unknown).filter(|other| other.text() != term.text());
        others.filter(|_| !is_exact || is_sure).try_for_each(|other| self.note_reads(execution, other))?;
        Ok(Next::Follow(Site::Term(execution.clone(), term), part))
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
        while let Some(term) = pending.pop() {
            match &term.form {
                _ if is_constant(term) => {}
                Form::Computed(inner) if opens => pending.extend(inner.iter().rev()),
                Form::Definition(_) => {}
                _ => match self.value(execution, term)? {
                    Some(value) if self.is_code(&value)? => {}
                    Some(value) => operands.known.push((term.clone(), value)),
                    None if self.is_builtin(execution, term) => {}
                    None => operands.unknown.push(term.clone()),
                },
            }
        }
        Ok(operands)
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

    /// Names what a term read, on the last link, as expressions that `why` takes.
    pub(super) fn note_reads(&mut self, execution: &Execution, term: &Rc<Term>) -> Result<()> {
        let mut pending = vec![term];
        while let Some(term) = pending.pop() {
            let mut root = term;
            while let Form::Attribute(owner, _) | Form::Item(owner, _) = &root.form {
                root = owner;
            }
            let name = if let Form::Name(name) = &root.form { Some(name) } else { None };
            let name = name.filter(|name| execution.statement.alias(name, root).is_none());
            match (name, name.map(|_| self.value(execution, term)).transpose()?.flatten(), &term.form) {
                (_, Some(value), _) if self.is_code(&value)? => {}
                (Some(name), Some(value), _) => {
                    let position = execution.position_of(name);
                    self.chain.note_other(Other { expression: term.text().into(), position, value });
                }
                (.., Form::Definition(_)) => {}
                _ => pending.extend(term.children().into_iter().rev()),
            }
        }
        Ok(())
    }
}

/// Of numbers that have no digits in common with their result, the largest has counted most.
fn size(value: &Datum) -> f64 {
    match *value {
        Datum::Int(value) => value.unsigned_abs() as f64,
        Datum::Float(value) => value.abs(),
        _ => 0.0,
    }
}

//! Following the result of a call: into what was called if that was recorded, and else to what it was given.

use std::rc::Rc;

use adb_expr::Datum;
use adb_expr::flow::{Entry, Form, Term};
use adb_trace::{Kind, SpanKind};

use super::execution::Execution;
use super::likeness::Likeness;
use super::operands::is_constant;
use super::part::{Key, Part, children};
use super::results::{Produced, Producer};
use super::{Next, Site, Walker, end};
use crate::{Result, SourceKind};

/// The modules whose functions make their results of their arguments alone.
const PURE_MODULES: [&str; 13] = [
    "ast",
    "base64",
    "collections",
    "copy",
    "dataclasses",
    "decimal",
    "functools",
    "itertools",
    "json",
    "math",
    "operator",
    "re",
    "statistics",
];

/// The builtins that bring something in from outside.
const IMPURE_BUILTINS: [&str; 4] = ["id", "input", "open", "object"];

/// The types whose methods make their results of the object and their arguments alone.
const PLAIN_TYPES: [&str; 10] = ["str", "bytes", "int", "float", "list", "tuple", "dict", "set", "deque", "Match"];

impl Walker<'_> {
    pub(super) fn call(
        &mut self,
        execution: &Execution,
        call: &Term,
        callee: &Rc<Term>,
        arguments: &[Entry],
        part: Part,
    ) -> Result<Next> {
        let results = self.results(execution, callee)?;
        if !results.is_empty() {
            return self.one_result(results, part);
        }
        // A constructor of the program's own fills its object in place.
        if let Some(next) = self.altered(&part, execution.positions.start)? {
            return Ok(next);
        }
        if let Some(next) = self.passed_through(execution, callee, arguments, &part)? {
            return Ok(next);
        }
        let receiver = if let Form::Attribute(receiver, _) = &callee.form { Some(receiver) } else { None };
        let terms: Vec<_> = receiver.into_iter().chain(arguments.iter().map(|it| &it.value)).cloned().collect();
        let operands = self.operands(execution, &terms, true)?;
        let given = self.best(&part, operands.known.iter().cloned())?.map(|(_, found)| found);
        let rival = given.as_ref().filter(|found| found.is_whole()).map(|found| found.likeness);
        if let Some(next) = self.called_back(execution, &part, rival, !operands.known.is_empty())? {
            return Ok(next);
        }
        if callee.last_name() == Some("len") {
            return self.infer(execution, &terms, Part::default());
        }
        let is_unknown = |term: &Rc<Term>| operands.unknown.iter().any(|other| Rc::ptr_eq(term, other));
        let continues_a_call = receiver.is_some_and(is_unknown) || callee.last_name() == Some("result");
        if !continues_a_call && !given.is_some_and(|found| found.is_telling()) && !self.is_pure(execution, callee)? {
            arguments.iter().try_for_each(|argument| self.note_reads(execution, &argument.value))?;
            return Ok(end(SourceKind::Library, format!("{}(…)", callee.text())));
        }
        match terms.iter().all(|term| is_constant(term)) || operands.known.len() + operands.unknown.len() == 0 {
            true => Ok(end(SourceKind::Constant, call.text())),
            false => self.infer(execution, &terms, part),
        }
    }

    /// A library may hand on what it had called back, as `map`, `gather` and a middleware's handler do.
    /// `rival` is how the call's own arguments have the part, if they do.
    fn called_back(
        &mut self,
        execution: &Execution,
        part: &Part,
        rival: Option<Likeness>,
        has_operands: bool,
    ) -> Result<Option<Next>> {
        let is_reply = |it: &Produced| match it.site {
            Site::Output(span) => self.trace.span(span).is_ok_and(|span| span.kind == SpanKind::Model),
            _ => false,
        };
        // Only a model makes its own what it was given: a fake one is passed in with its replies inside it.
        let is_candidate = |it: &&Produced| {
            (it.by != Producer::Earlier || has_operands) && (rival != Some(Likeness::Identical) || is_reply(it))
        };
        let produced = self.produced(execution)?.iter().filter(is_candidate);
        let best = self
            .best(&part.clone().or_last_item(&self.heap())?, produced.map(|it| (it.site.clone(), it.value.clone())))?;
        let best =
            best.filter(|(_, it)| if rival.is_some() { it.likeness == Likeness::Identical } else { it.is_whole() });
        Ok(best.map(|(site, found)| Next::Follow(site, self.accept(found))))
    }

    /// Follows the one of a call's possible results that has the part.
    fn one_result(&mut self, results: Vec<Produced>, part: Part) -> Result<Next> {
        let best = self.best(&part, results.iter().map(|it| (&it.site, it.value.clone())))?;
        if let Some((site, found)) = best {
            return Ok(Next::Follow(site.clone(), self.accept(found)));
        }
        // The end of a generator is none of its items.
        let yielded = results.iter().find(|it| matches!(it.by, Producer::Generator(_)));
        let Some(Produced { site, value, .. }) = yielded.or(results.first()) else {
            return Ok(end(SourceKind::Library, ""));
        };
        if results.len() > 1 {
            self.chain.note_guess();
        }
        Ok(Next::Follow(
            site.clone(),
            part.in_value(&self.heap(), value)?.unwrap_or_else(|| Part::whole(value.clone())),
        ))
    }

    /// The calls that are known to give one of their arguments, or a part of one, as it is.
    fn passed_through(
        &mut self,
        execution: &Execution,
        callee: &Term,
        arguments: &[Entry],
        part: &Part,
    ) -> Result<Option<Next>> {
        let values: Vec<_> = arguments.iter().map(|argument| &argument.value).collect();
        match (&callee.form, callee.last_name(), &values[..]) {
            (_, Some("interrupt"), _) => self.resumed(execution, part.clone()).map(Some),
            (Form::Attribute(owner, _), Some("get" | "pop" | "setdefault"), [key, default @ ..]) => {
                self.looked_up(execution, [owner, key], default.first().copied(), part)
            }
            (Form::Name(_), Some("getattr"), [owner, key, default @ ..]) => {
                self.looked_up(execution, [owner, key], default.first().copied(), part)
            }
            (_, Some("get_state" | "aget_state"), _) => self.snapshot(execution.positions.start, part),
            _ if let Some((term, part)) = self.rearranged(execution, callee, &values, part)?
                && self.may_have(execution, term, &part)? =>
            {
                Ok(Some(Next::Follow(Site::Term(execution.clone(), term.clone()), part)))
            }
            _ => self.constructed(execution, callee, arguments, part),
        }
    }

    /// Where the builtins that copy a container, or go through one, had a part from.
    fn rearranged<'t>(
        &self,
        execution: &Execution,
        callee: &'t Term,
        arguments: &[&'t Rc<Term>],
        part: &Part,
    ) -> Result<Option<(&'t Rc<Term>, Part)>> {
        let index = |depth: usize| part.steps.get(depth).and_then(|step| step.key.as_index());
        let nth_key = |owner: &Term, round: usize| -> Result<Option<Key>> {
            let entries = self.value(execution, owner)?.map(|it| children(&self.heap(), &it)).transpose()?;
            Ok(entries.into_iter().flatten().nth(round).map(|(key, _)| key))
        };
        let (source, key, depth) = match (&callee.form, callee.last_name(), arguments, index(0), index(1)) {
            (Form::Attribute(owner, _), Some("copy"), [], ..) => (owner, part.first_key().cloned(), 1),
            (_, Some("list" | "tuple" | "dict" | "copy" | "deepcopy"), [only], ..) => {
                (*only, part.first_key().cloned(), 1)
            }
            (_, Some("enumerate"), [first, ..], Some(round), Some(1)) => (*first, Some(Key::index(round)), 2),
            (_, Some("zip"), _, Some(round), Some(nth)) if let Some(nth) = arguments.get(nth) => {
                (*nth, Some(Key::index(round)), 2)
            }
            (Form::Attribute(owner, _), Some("values"), [], Some(round), _) => (owner, nth_key(owner, round)?, 1),
            (Form::Attribute(owner, _), Some("items"), [], Some(round), Some(1)) => (owner, nth_key(owner, round)?, 2),
            _ => return Ok(None),
        };
        Ok(key.map(|key| (source, part.after(depth).under(key))))
    }

    /// `owner.get(key, default)` and its like.
    fn looked_up(
        &mut self,
        execution: &Execution,
        [owner, key]: [&Rc<Term>; 2],
        default: Option<&Rc<Term>>,
        part: &Part,
    ) -> Result<Option<Next>> {
        let follow = |term: &Rc<Term>, part| Ok(Some(Next::Follow(Site::Term(execution.clone(), term.clone()), part)));
        let (Some(whole), Some(name)) = (self.value(execution, owner)?, self.value(execution, key)?) else {
            return Ok(None);
        };
        let heap = self.heap();
        let (is_dict, key_text) = (heap.is_instance(&whole, "dict")?, heap.preview(&name, 40)?);
        if Key::Item(name.clone()).of(&heap, &whole)?.is_some() {
            self.note_reads(execution, key)?;
            return follow(owner, part.clone().under(Key::Item(name)));
        }
        if !is_dict && default.is_none() {
            return Ok(None);
        }
        [owner, key].into_iter().try_for_each(|term| self.note_reads(execution, term))?;
        self.chain.note_missing(format!("{} has no {key_text}", owner.text()));
        default.map_or(Ok(Some(end(SourceKind::Literal, "None"))), |default| follow(default, part.clone()))
    }

    /// The argument that a constructor kept as the attribute that the part lies in.
    fn constructed(
        &mut self,
        execution: &Execution,
        callee: &Term,
        arguments: &[Entry],
        part: &Part,
    ) -> Result<Option<Next>> {
        let Some(key) = part.first_key() else { return Ok(None) };
        let class = match self.value(execution, callee)? {
            Some(Datum::Class(class, _)) => Some(self.trace.class(class)?),
            _ => None,
        };
        let Some(name) = key.as_name(&self.heap())? else { return Ok(None) };
        let mut entry = self.entry(execution, arguments, key, 0)?;
        if let Some(class) = class.filter(|_| entry.is_none()) {
            let is_message = class.bases.iter().any(|base| base.ends_with(".BaseMessage"));
            let index = match &class.name[..] {
                "Send" => ["node", "arg"].iter().position(|field| *field == name),
                _ if is_message => (name == "content").then_some(0),
                _ => class.declared.iter().position(|field| *field == name).filter(|_| class.kind != Kind::Model),
            };
            entry = index.map_or(Ok(None), |index| self.entry(execution, arguments, &Key::index(index), 0))?;
        }
        let Some((term, key)) = entry else { return Ok(None) };
        let inner = key.into_iter().fold(part.after(1), Part::under);
        // Any other function's keyword may have the attribute's name by chance, unless it has its value too.
        let is_kept = class.is_some() || callee.last_name() == Some("dict") || self.value(execution, &term)?.is_some();
        let agrees = is_kept && self.may_have(execution, &term, &inner)?;
        Ok(agrees.then(|| Next::Follow(Site::Term(execution.clone(), term), inner)))
    }

    /// Whether a call brings in nothing but what it is given.
    fn is_pure(&self, execution: &Execution, callee: &Term) -> Result<bool> {
        let receiver = if let Form::Attribute(receiver, _) = &callee.form { Some(&**receiver) } else { None };
        Ok(match self.value(execution, receiver.unwrap_or(callee))? {
            None => callee.last_name().is_some_and(|name| !IMPURE_BUILTINS.contains(&name)),
            Some(Datum::Class(..)) => receiver.is_none(),
            Some(Datum::Opaque { class, .. }) => {
                let class = self.trace.class(class)?;
                let module = if class.kind == Kind::Module { &class.name } else { &class.module };
                PURE_MODULES.contains(&module.trim_start_matches('_').split('.').next().unwrap_or_default())
            }
            Some(value) => PLAIN_TYPES.iter().any(|name| self.heap().is_instance(&value, name).unwrap_or(false)),
        })
    }
}

//! The parts in which two values differ.

use std::collections::BTreeMap;

use adb_expr::{Datum, Heap};
use adb_trace::{Kind, ObjectId, Value};

use super::same;
use crate::Result;
use crate::shown::text_of;
use crate::timeline::Timeline;

/// How many levels are opened. Below that, a part is given whole.
const DEPTH: usize = 8;

/// Texts that share fewer bytes at their start are given whole.
const SHARED_TEXT: usize = 32;

pub struct Part {
    /// As in an expression.
    pub path: String,
    pub before: Option<Datum>,
    pub after: Option<Datum>,
}

pub struct Comparison<'a> {
    pub timeline: &'a Timeline,
    pub heap: &'a Heap<'a>,
    /// The only objects that are not the same in both values, if those are known.
    pub edited: Option<&'a [ObjectId]>,
    /// The search ends when it has found so many parts.
    pub limit: usize,
}

impl Comparison<'_> {
    pub fn parts(&self, before: &Datum, after: &Datum) -> Result<Vec<Part>> {
        let mut parts = Vec::new();
        self.compare(&mut parts, String::new(), [Some(before), Some(after)], DEPTH)?;
        Ok(parts)
    }

    fn compare(&self, parts: &mut Vec<Part>, path: String, pair: [Option<&Datum>; 2], depth: usize) -> Result<()> {
        let (heap, found) = (self.heap, parts.len());
        if found >= self.limit {
            return Ok(());
        }
        if let [Some(old), Some(new)] = pair {
            // A change of the whole is known, and may take long to confirm.
            if depth < DEPTH && self.same(old, new)? {
                return Ok(());
            }
            if depth > 0 && heap.type_name(old)? == heap.type_name(new)? && !self.are_strangers(old, new)? {
                self.open(parts, &path, old, new, depth - 1)?;
            }
        }
        if parts.len() == found {
            let [before, after] = pair.map(Option::<&Datum>::cloned);
            parts.push(Part { path, before, after });
        }
        Ok(())
    }

    fn same(&self, old: &Datum, new: &Datum) -> Result<bool> {
        self.timeline.check_interrupt()?;
        same(self.heap, old, new)
    }

    /// Two objects with different ids, such as two messages, are not one that has changed.
    fn are_strangers(&self, old: &Datum, new: &Datum) -> Result<bool> {
        let ids = text_of(self.heap, old, "id")?.zip(text_of(self.heap, new, "id")?);
        Ok(old.identity() != new.identity() && ids.is_some_and(|(old, new)| old != new))
    }

    fn open(&self, parts: &mut Vec<Part>, path: &str, old: &Datum, new: &Datum, depth: usize) -> Result<()> {
        let heap = self.heap;
        if let Some((old, new)) = heap.as_text(old)?.zip(heap.as_text(new)?) {
            parts.extend(tails(path, &old, &new));
            return Ok(());
        }
        let (skipped, [old, new]) = self.trimmed(old, new)?.unwrap_or_else(|| (0, [old.clone(), new.clone()]));
        let is_set = heap.is_instance(&old, "set")? || heap.is_instance(&old, "frozenset")?;
        if let Some((old, new)) = heap.items(&old)?.zip(heap.items(&new)?).filter(|_| !is_set) {
            return self.compare_items(parts, |index| format!("{path}[{}]", skipped + index), &old, &new, depth);
        }
        let (old, new) = (self.named_parts(&old)?, self.named_parts(&new)?);
        let mut gone: BTreeMap<_, _> = old.iter().map(|(name, value)| (name, value)).collect();
        let label = |name: &str| if is_set { path.into() } else { format!("{path}{name}") };
        for (name, value) in &new {
            self.compare(parts, label(name), [gone.remove(name), Some(value)], depth)?;
        }
        gone.into_iter().try_for_each(|(name, value)| self.compare(parts, label(name), [Some(value), None], depth))
    }

    /// What both lists begin and end with is passed over, so that an insertion does not shift all that follows.
    fn compare_items(
        &self,
        parts: &mut Vec<Part>,
        path: impl Fn(usize) -> String,
        mut old: &[Datum],
        mut new: &[Datum],
        depth: usize,
    ) -> Result<()> {
        let mut first = 0;
        while let ([one, old_rest @ ..], [other, new_rest @ ..]) = (old, new)
            && self.same(one, other)?
        {
            (old, new, first) = (old_rest, new_rest, first + 1);
        }
        while let ([old_rest @ .., one], [new_rest @ .., other]) = (old, new)
            && self.same(one, other)?
        {
            (old, new) = (old_rest, new_rest);
        }
        for index in 0..old.len().max(new.len()) {
            if parts.len() < self.limit {
                self.compare(parts, path(first + index), [old.get(index), new.get(index)], depth)?;
            }
        }
        Ok(())
    }

    /// A mapping's entries, an object's attributes or a set's members, each with what tells it from the others.
    fn named_parts(&self, value: &Datum) -> Result<Vec<(String, Datum)>> {
        let heap = self.heap;
        if let Some(attributes) = heap.attributes(value)? {
            return Ok(attributes.into_iter().map(|(name, value)| (format!(".{name}"), value)).collect());
        }
        let members = heap.items(value)?.into_iter().flatten().map(|member| (member.clone(), member));
        let entries = heap.entries(value)?.into_iter().flatten().chain(members);
        entries.map(|(key, value)| Ok((format!("[{}]", heap.repr(&key)?), value))).collect()
    }

    /// Two recorded lists or dicts without the start that they plainly share, and how many values that is.
    /// It is skipped unread, or each append to a long list would cost a comparison of all the list holds.
    fn trimmed(&self, old: &Datum, new: &Datum) -> Result<Option<(usize, [Datum; 2])>> {
        let (&Datum::Recorded(old_id, then), &Datum::Recorded(new_id, now)) = (old, new) else { return Ok(None) };
        let trace = &self.timeline.trace;
        let (old, new) = (trace.object(old_id, then)?, trace.object(new_id, now)?);
        let class = trace.class(old.class)?;
        if old.class != new.class || !class.fields.is_empty() || !matches!(class.kind, Kind::List | Kind::Dict) {
            return Ok(None);
        }
        let are_parts_unchanged = self.edited.is_some_and(|edited| edited.iter().all(|&id| id == old_id));
        let is_shared = |&(old, new): &(&Value, &Value)| match old {
            Value::Object(_) => are_parts_unchanged && old == new,
            _ => old == new,
        };
        let shared = old.values.iter().zip(new.values.iter()).take_while(is_shared).count();
        let shared = if class.kind == Kind::Dict { shared - shared % 2 } else { shared };
        let rest = |values: &[Value], position| -> Result<Datum> {
            let rest = values.iter().skip(shared).map(|value| self.heap.load(value, position));
            let rest = rest.collect::<Result<Vec<_>, _>>()?;
            Ok(match class.kind {
                Kind::Dict => Datum::dict(rest.as_chunks().0.iter().cloned().map(<_>::from).collect()),
                _ => Datum::list(rest),
            })
        };
        Ok(Some((shared, [rest(&old.values, then)?, rest(&new.values, now)?])))
    }
}

/// Two texts from where they part, unless that is near their start.
fn tails(path: &str, old: &str, new: &str) -> Option<Part> {
    let shared = old.chars().zip(new.chars()).take_while(|(old, new)| old == new);
    let (characters, bytes) = shared.fold((0, 0), |(count, bytes), (letter, _)| (count + 1, bytes + letter.len_utf8()));
    let tail = |text: &str| text.get(bytes..).filter(|tail| !tail.is_empty()).map(Datum::str);
    let (before, after) = (tail(old), tail(new));
    let is_telling = bytes >= SHARED_TEXT && (before.is_some() || after.is_some());
    is_telling.then(|| Part { path: format!("{path}[{characters}:]"), before, after })
}

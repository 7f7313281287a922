//! The values in a difference, as text.

use adb_expr::{Datum, Doubt};
use adb_trace::{Position, Value};

use super::Explainer;
use crate::diff::pairing::Side;
use crate::diff::values::{Found, Held, word_diff};
use crate::diff::{Difference, Part};
use crate::{Change, Result, Shown};

/// The longest `repr` that a difference has, and that a part has.
const WHOLE_LENGTH: usize = 4_000;
const PART_LENGTH: usize = 400;

/// How many names of one statement are looked at, and how many of their differing parts are given.
const NAMES: usize = 16;
const REASONS: usize = 4;

impl Explainer<'_, '_> {
    /// Adds a difference between two values, in which some parts were found.
    pub(super) fn tell(
        &mut self,
        mut difference: Difference,
        values: [Option<&Held>; 2],
        found: &[Found],
    ) -> Result<()> {
        self.signatures.extend(found.iter().map(|part| part.signature));
        let mut shown = self.reprs(values)?;
        if let Some(first) = found.first().filter(|_| shown.iter().flatten().any(|it| !it.certainty.certain)) {
            (difference.path, shown) = (first.path.clone(), self.reprs(first.sides.each_ref().map(Option::as_ref))?);
        }
        difference.certain = shown.iter().flatten().all(|it| it.certainty.certain);
        [difference.a, difference.b] = shown.map(|it| Some(it?.repr));
        difference.parts = found.iter().map(|part| self.part("", part)).collect::<Result<_>>()?;
        self.differences.push(difference);
        Ok(())
    }

    fn datum(&self, side: usize, held: &Held) -> Result<Datum> {
        match held.value {
            Value::Unbound => Ok(Datum::Ellipsis),
            ref value => Ok(self.sides[side].session.heap().load(value, held.position)?),
        }
    }

    fn reprs(&self, values: [Option<&Held>; 2]) -> Result<[Option<Shown>; 2]> {
        let repr = |side: usize, held| -> Result<Shown> {
            let heap = self.sides[side].session.heap();
            let repr = heap.preview(&self.datum(side, held)?, WHOLE_LENGTH)?;
            let is_cut = repr.ends_with('…') && repr.chars().count() >= WHOLE_LENGTH;
            Ok(Shown { repr, certainty: heap.doubt().or(is_cut.then_some(Doubt::Cut)).into() })
        };
        Ok([values[0].map(|it| repr(0, it)).transpose()?, values[1].map(|it| repr(1, it)).transpose()?])
    }

    pub(super) fn part(&self, name: &str, found: &Found) -> Result<Part> {
        let (mut shown, mut texts) = ([None, None], [None, None]);
        for (side, held) in (0..2).filter_map(|side| Some((side, found.sides[side].as_ref()?))) {
            let (session, datum) = (self.sides[side].session, self.datum(side, held)?);
            shown[side] = Some(session.show_within(&datum, None, Some(PART_LENGTH))?);
            texts[side] = session.heap().as_text(&datum)?;
        }
        let words = match &texts {
            [Some(ours), Some(theirs)]
                if ours.contains(char::is_whitespace) && theirs.contains(char::is_whitespace) =>
            {
                let readers = &self.readers;
                word_diff([ours, theirs], |side, word| {
                    readers[side].noise.mask(&readers[side].measured, word.as_bytes()).into_owned()
                })
            }
            _ => Vec::new(),
        };
        let change = match &shown {
            [None, _] => Change::Added,
            [_, None] => Change::Removed,
            _ => Change::Changed,
        };
        let [a, b] = shown;
        Ok(Part { path: format!("{name}{}", found.path), change, a, b, words })
    }

    /// The differing names in the statements that are about to run at two positions.
    pub(super) fn reasons(&mut self, sites: [Position; 2]) -> Result<Vec<Part>> {
        let views = [self.view(0, sites[0])?, self.view(1, sites[1])?];
        let statement = |side: usize| -> Result<_> {
            let Side { session, trace, source, .. } = self.sides[side];
            let frame = session.timeline.working_frame(views[side].entry, sites[side])?;
            let Some(place) = frame.and_then(|it| it.place()) else { return Ok(None) };
            Ok(source.statement(trace.code(place.code)?, place.line))
        };
        // At two different statements, a name is not at the same point of its life.
        let twins = statement(0)?.zip(statement(1)?).filter(|(ours, theirs)| ours.key == theirs.key);
        let (Some((statement, _)), mut reasons) = (twins, Vec::new()) else { return Ok(Vec::new()) };
        let words = &statement.phrase.words;
        // What a plain assignment overwrites is no reason for anything.
        let target = words.first().filter(|_| words.get(1).is_some_and(|word| word == "="));
        let mut names = Vec::new();
        for name in statement.phrase.names().skip(target.iter().len()) {
            if names.len() < NAMES && !names.contains(&name) && !self.readers[0].noise.ignores(name.as_bytes()) {
                names.push(name);
            }
        }
        for name in names {
            let held = |side: usize| {
                let heap = self.sides[side].session.heap();
                let value = views[side].python_name(&heap, name).ok()??.stored().filter(|_| heap.doubt().is_none());
                value.map(|value: Value| Held { value, position: sites[side] })
            };
            let (Some(ours), Some(theirs)) = (held(0), held(1)) else { continue };
            let mut found = self.contrast([&ours, &theirs], name.as_bytes())?;
            // Of a value such as the state, only the keys or attributes that the statement names.
            let uses = (0..words.len()).filter(|&index| words[index] == name);
            if let Some(keys) = uses.map(|index| named_part(&words[index + 1..])).collect::<Option<Vec<_>>>() {
                found.retain(|part| keys.iter().any(|key| part.path.starts_with(key)));
            }
            for part in found.iter().take(REASONS - reasons.len()) {
                reasons.push(self.part(name, part)?);
            }
        }
        Ok(reasons)
    }
}

/// The path of the `["key"]`, `.get("key")` or `.attribute` that some words begin with.
fn named_part(words: &[String]) -> Option<String> {
    let words = Vec::from_iter(words.iter().take(4).map(String::as_str));
    match words[..] {
        ["[", key, ..] | [".", "get", "(", key] => key.starts_with('\'').then(|| format!("[{key}']")),
        [".", _, "(", ..] => None,
        [".", attribute, ..] => Some(format!(".{attribute}")),
        _ => None,
    }
}

//! The parts in which two values certainly differ.

use adb_expr::{Doubt, Heap};
use adb_trace::{ObjectId, Position, Value};
use rustc_hash::FxHashSet;

use super::digest::DEPTH;
use super::form::{Form, Key, Whole};
use super::{Effort, Reader, hash};
use crate::Result;
use crate::diff::align::{Bags, in_order};

/// How much of a key is named in a path.
const KEY_LENGTH: usize = 60;

/// A value as it was at a position.
#[derive(Clone, Debug)]
pub struct Held {
    pub value: Value,
    pub position: Position,
}

/// A part that differs, or that only one side has.
pub struct Found {
    pub path: String,
    pub sides: [Option<Held>; 2],
    /// The same for any two parts that differ in the same way.
    pub signature: [u64; 2],
}

impl Found {
    pub fn whole(readers: &mut [Reader<'_>; 2], sides: [Option<Held>; 2]) -> Result<Self> {
        let mut hash = |side: usize| match &sides[side] {
            Some(held) => readers[side].digest(&held.value, held.position, b"", Effort::Whole).map(|it| it.hash),
            None => Ok(0),
        };
        Ok(Self { path: String::new(), signature: [hash(0)?, hash(1)?], sides })
    }
}

/// One comparison.
pub struct Contrast<'a, 't> {
    readers: &'a mut [Reader<'t>; 2],
    positions: [Position; 2],
    limit: usize,
    overlooks_races: bool,
    met: FxHashSet<[ObjectId; 2]>,
    depth: usize,
    pub found: Vec<Found>,
    /// Why some part could not be compared.
    pub doubt: Option<Doubt>,
}

impl<'a, 't> Contrast<'a, 't> {
    /// Finds at most `limit` parts. `name` is what the values stand under.
    pub fn of(readers: &'a mut [Reader<'t>; 2], values: [&Held; 2], name: &[u8], limit: usize) -> Result<Self> {
        Self::run(readers, values, name, limit, false)
    }

    /// The same for a variable, through which a task may see how far the others have come.
    pub fn of_variable(
        readers: &'a mut [Reader<'t>; 2],
        values: [&Held; 2],
        name: &[u8],
        limit: usize,
    ) -> Result<Self> {
        let is_strict = readers[0].noise.is_strict;
        Self::run(readers, values, name, limit, !is_strict)
    }

    fn run(
        readers: &'a mut [Reader<'t>; 2],
        [a, b]: [&Held; 2],
        name: &[u8],
        limit: usize,
        overlooks_races: bool,
    ) -> Result<Self> {
        let ((met, depth, found, doubt), positions) = (Default::default(), [a.position, b.position]);
        let mut contrast = Self { readers, positions, limit, overlooks_races, met, depth, found, doubt };
        contrast.compare([&a.value, &b.value], name, &|| Ok(String::new()))?;
        Ok(contrast)
    }

    fn is_raced_for(&mut self, wholes: [&Whole<'t>; 2]) -> Result<bool> {
        for (side, &id) in (0..2).flat_map(|side| wholes[side].read.iter().map(move |id| (side, id))) {
            if self.readers[side].is_raced_for(id)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn hash(&mut self, side: usize, value: &Value, name: &[u8]) -> Result<u64> {
        let digest = self.readers[side].digest(value, self.positions[side], name, Effort::Whole)?;
        self.doubt = self.doubt.or(digest.doubt);
        Ok(digest.hash)
    }

    fn hashes(&mut self, side: usize, values: &[Value]) -> Result<Vec<u64>> {
        values.iter().map(|value| self.hash(side, value, b"")).collect()
    }

    /// A path is spelled out only for what is found.
    fn compare(&mut self, [a, b]: [&Value; 2], name: &[u8], path: &dyn Fn() -> Result<String>) -> Result<()> {
        if self.found.len() >= self.limit || self.hash(0, a, name)? == self.hash(1, b, name)? {
            return Ok(());
        }
        match (a, b) {
            (&Value::Object(a), &Value::Object(b)) if !self.met.insert([a, b]) || self.depth >= DEPTH => return Ok(()),
            _ if are_one_scalar(a, b) => return Ok(()),
            _ => {}
        }
        let ours = self.readers[0].form(a, self.positions[0], name)?;
        match (ours, self.readers[1].form(b, self.positions[1], name)?) {
            (Form::Doubtful(doubt), _) | (_, Form::Doubtful(doubt)) => self.doubt = self.doubt.or(Some(doubt)),
            (Form::Noise, Form::Noise) => {}
            (Form::Text(ours), Form::Text(theirs)) if ours == theirs || self.are_one_text([a, b])? => {}
            (Form::Whole(ours), Form::Whole(theirs))
                if self.overlooks_races && self.is_raced_for([&ours, &theirs])? => {}
            (Form::Whole(ours), Form::Whole(theirs)) if ours.class.short_name() == theirs.class.short_name() => {
                let before = self.found.len();
                self.depth += 1;
                self.compare_items([&ours, &theirs], path)?;
                self.compare_named([&ours, &theirs], path)?;
                self.depth -= 1;
                if !ours.is_container() && self.found.len() > before {
                    self.found.truncate(before);
                    self.report([Some(a), Some(b)], path)?;
                }
            }
            _ => self.report([Some(a), Some(b)], path)?,
        }
        Ok(())
    }

    /// Whether two long texts are the same as they stand, or with the noise that either trace knows of.
    fn are_one_text(&self, values: [&Value; 2]) -> Result<bool> {
        let bytes = |side: usize| match values[side] {
            Value::Long(id) => self.readers[side].trace.text(*id).map(|text| text.bytes),
            Value::Short(_, bytes) => Ok(bytes.clone()),
            _ => Ok(Default::default()),
        };
        let ([ours, theirs], texts) = (&*self.readers, [bytes(0)?, bytes(1)?]);
        let masked = |text| ours.noise.mask(&theirs.measured, &ours.noise.mask(&ours.measured, text)).into_owned();
        Ok(texts[0] == texts[1] || masked(&texts[0]) == masked(&texts[1]))
    }

    fn compare_named(&mut self, wholes: [&Whole<'t>; 2], path: &dyn Fn() -> Result<String>) -> Result<()> {
        let (mut keys, mut has_doubtful_key) = ([Vec::new(), Vec::new()], false);
        for (side, (key, value)) in (0..2).flat_map(|side| wholes[side].named.iter().map(move |it| (side, it))) {
            let digest = self.readers[side].key_digest(key, self.positions[side])?;
            has_doubtful_key |= digest.doubt.is_some();
            if digest.doubt.is_none() {
                let entry = (digest.hash, self.hash(side, value, key.name())?, key, value);
                keys[side].push(entry);
            }
        }
        // Keys that are noise are all alike, so their values pair them first.
        let bags = Bags::of(keys).pair_by(|_, (key, value, ..)| Some((key, value)));
        let bags = Bags::of(bags.rest)
            .pair_by(|_, (_, _, key, _)| if let Key::Entry(key) = key { scalar_key(key) } else { None })
            .pair_by(|_, (key, ..)| Some(key));
        let (traces, positions) = (self.readers.each_ref().map(|reader| reader.trace), self.positions);
        let path_to = |side: usize, key: &Key<'_>| -> Result<String> {
            let heap = Heap::new(traces[side]);
            Ok(match key {
                Key::Entry(key) => {
                    format!("{}[{}]", path()?, heap.preview(&heap.load(key, positions[side])?, KEY_LENGTH)?)
                }
                _ => format!("{}.{}", path()?, String::from_utf8_lossy(key.name())),
            })
        };
        for [(.., key, ours), (.., theirs)] in bags.pairs {
            self.compare([ours, theirs], key.name(), &|| path_to(0, key))?;
        }
        for side in (0..2).filter(|_| !has_doubtful_key) {
            for &(.., key, value) in &bags.rest[side] {
                self.report_lone(side, value, &|| path_to(side, key))?;
            }
        }
        Ok(())
    }

    fn compare_items(&mut self, wholes: [&Whole<'t>; 2], path: &dyn Fn() -> Result<String>) -> Result<()> {
        let items = wholes.map(|whole| &whole.items[..]);
        let earlier_doubt = self.doubt.take();
        let hashes = [self.hashes(0, items[0])?, self.hashes(1, items[1])?];
        let (is_doubtful, is_even) = (self.doubt.is_some(), items[0].len() == items[1].len());
        self.doubt = self.doubt.or(earlier_doubt);
        if wholes[0].is_set() {
            let bags = Bags::of(items.map(|items| Vec::from_iter(0..items.len())));
            let bags = bags.pair_by(|side, index| scalar_key(&items[side][index]));
            let rest = bags.pair_by(|side, index| Some(hashes[side][index])).rest;
            let mut lone =
                (0..2).filter(|_| !is_doubtful).flat_map(|side| rest[side].iter().map(move |&it| (side, it)));
            return lone.try_for_each(|(side, index)| self.report_lone(side, &items[side][index], path));
        }
        let path_to = |index| Ok(format!("{}[{index}]", path()?));
        // An item that cannot be compared would seem to be dropped in one place and added in another.
        let is_unequal = |&it: &usize| hashes[0][it] != hashes[1][it] && !are_one_scalar(&items[0][it], &items[1][it]);
        let unequal = (0..items[0].len().min(items[1].len())).filter(is_unequal).count();
        if is_even && (is_doubtful || unequal * 2 <= items[0].len() || items[0].len() <= 2) {
            let mut indexes = 0..items[0].len();
            return indexes.try_for_each(|index| self.compare(items.map(|it| &it[index]), b"", &|| path_to(index)));
        }
        for gap in in_order([&hashes[0], &hashes[1]], |&hash| hash).filter(|stretch| !stretch.is_shared) {
            let mut sorts = [Vec::new(), Vec::new()];
            for (side, index) in (0..2).flat_map(|side| gap.ranges[side].clone().map(move |index| (side, index))) {
                sorts[side].push(self.sort_of(side, &items[side][index])?);
            }
            for stretch in in_order([&sorts[0], &sorts[1]], |&sort| sort) {
                let [ours, theirs] = [0, 1].map(|side| stretch.ranges[side].clone().map(move |it| (side, it)));
                let index_of = |side: usize, offset| gap.ranges[side].start + offset;
                if stretch.is_shared || (is_doubtful && ours.len() == theirs.len()) {
                    for [i, j] in stretch.pairs().map(|[i, j]| [index_of(0, i), index_of(1, j)]) {
                        self.compare([&items[0][i], &items[1][j]], b"", &|| path_to(i))?;
                    }
                    continue;
                }
                for (side, index) in ours.chain(theirs).map(|(side, offset)| (side, index_of(side, offset))) {
                    self.report_lone(side, &items[side][index], &|| path_to(index))?;
                }
            }
        }
        Ok(())
    }

    /// Only items of one class are taken for two versions of one item.
    fn sort_of(&self, side: usize, value: &Value) -> Result<&'t str> {
        let trace = self.readers[side].trace;
        let &Value::Object(id) = value else { return Ok("") };
        Ok(trace.class(trace.object(id, self.positions[side])?.class)?.short_name())
    }

    fn report_lone(&mut self, side: usize, value: &Value, path: &dyn Fn() -> Result<String>) -> Result<()> {
        self.report([0, 1].map(|it| (it == side).then_some(value)), path)
    }

    fn report(&mut self, values: [Option<&Value>; 2], path: &dyn Fn() -> Result<String>) -> Result<()> {
        if self.found.len() < self.limit {
            let held =
                |side: usize| values[side].map(|value| Held { value: value.clone(), position: self.positions[side] });
            let sides = [held(0), held(1)];
            self.found.push(Found { path: path()?, ..Found::whole(self.readers, sides)? });
        }
        Ok(())
    }
}

/// Equal scalars can have unequal digests, since one trace may know for noise what the other does not.
fn are_one_scalar(ours: &Value, theirs: &Value) -> bool {
    scalar_key(ours).is_some() && ours == theirs
}

fn scalar_key(value: &Value) -> Option<u64> {
    match value {
        Value::Int(number) => Some(hash(number)),
        Value::Float(number) => Some(hash((0_u8, number.to_bits()))),
        Value::Short(kind, bytes) => Some(hash((kind, bytes))),
        _ => None,
    }
}

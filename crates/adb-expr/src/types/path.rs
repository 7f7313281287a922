//! The parts of `pathlib` that need no file system.

use std::cmp::Ordering;

use crate::view::View;
use crate::{Datum, Error, Result, Text};

/// A POSIX path, split as `pathlib` splits it.
pub(crate) struct Path {
    root: &'static [u8],
    names: Vec<Vec<u8>>,
}

impl Path {
    pub const ATTRIBUTES: &[&str] = &["name", "stem", "suffix", "parent", "parts", "root"];

    pub fn of(view: &View) -> Result<Self> {
        if is_windows(view) {
            return Err(Error::not_computed("anything with a Windows path"));
        }
        Ok(Self::parse(view.heap.read(&view.text("__value__")?)))
    }

    pub fn parse(text: &[u8]) -> Self {
        let root: &[u8] = match text.iter().take_while(|&&byte| byte == b'/').count() {
            0 => b"",
            2 => b"//",
            _ => b"/",
        };
        let names = text.split(|&byte| byte == b'/').filter(|name| !matches!(*name, [] | b"."));
        Self { root, names: names.map(Vec::from).collect() }
    }

    fn text(&self) -> Vec<u8> {
        let text = [self.root, &self.names.join(&b'/')].concat();
        if text.is_empty() { b".".into() } else { text }
    }

    /// A path with these parts, of the same class as `model`.
    pub fn like(&self, model: &View) -> Result<Datum> {
        model.rebuilt(&[("__value__", Datum::Str(Text::whole(self.text())))], Vec::new())
    }

    pub fn join(mut self, other: Self) -> Self {
        if !other.root.is_empty() {
            return other;
        }
        self.names.extend(other.names);
        self
    }

    fn parts(&self) -> impl Iterator<Item = &[u8]> {
        let root = Some(self.root).filter(|root| !root.is_empty());
        root.into_iter().chain(self.names.iter().map(Vec::as_slice))
    }

    pub fn order(&self, other: &Self, python: u32) -> Ordering {
        if python < 12 {
            return self.parts().cmp(other.parts());
        }
        let is_separator = |byte: &u8| *byte == b'/';
        self.text().split(is_separator).cmp(other.text().split(is_separator))
    }

    pub fn attribute(view: &View, attribute: &str) -> Result<Option<Datum>> {
        let mut path = Self::of(view)?;
        let string = |bytes: &[u8]| Datum::Str(Text::whole(bytes));
        let name = path.names.last().map_or(&[][..], Vec::as_slice);
        let dot = name.iter().rposition(|&byte| byte == b'.').filter(|&dot| match view.heap.python() {
            ..14 => dot > 0 && dot + 1 < name.len(),
            _ => name[..dot].iter().any(|&byte| byte != b'.'),
        });
        let (stem, suffix) = name.split_at(dot.unwrap_or(name.len()));
        Ok(Some(match attribute {
            "name" => string(name),
            "stem" => string(stem),
            "suffix" => string(suffix),
            "root" => string(path.root),
            "parts" => Datum::tuple(path.parts().map(string).collect()),
            "parent" => {
                path.names.pop();
                path.like(view)?
            }
            _ => return Ok(None),
        }))
    }
}

pub(crate) fn is_windows(view: &View) -> bool {
    let mut lineage = view.class.bases.iter().chain([&view.class.name]);
    lineage.any(|name| name.ends_with("PureWindowsPath"))
}

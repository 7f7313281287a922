//! The methods of `str`, `bytes` and `bytearray`, which differ little but in what a character is.

use adb_trace::{Bytes, Kind};
use memchr::memmem;

use super::containers::from_start;
use super::{codecs, not_computed, template};
use crate::error::raise;
use crate::eval::{Arguments, Evaluator};
use crate::ops::Operand;
use crate::ops::table::Table;
use crate::types::unicode::{Property, Unicode};
use crate::{Datum, Exception, Heap, Result, text};

/// A text whose method was called.
pub(super) struct Subject<'a> {
    pub heap: &'a Heap<'a>,
    pub bytes: &'a [u8],
    /// None for binary data, in which a byte is a character and only ASCII has letters.
    pub unicode: Option<Unicode>,
    is_mutable: bool,
}

pub(super) fn call(evaluator: &Evaluator, receiver: &Datum, arguments: Arguments) -> Result<Datum> {
    let (heap, name) = (evaluator.heap, arguments.function);
    let operand = heap.operand(receiver)?;
    let (bytes, unicode) = match (operand.binary_data()?, &operand) {
        (Some(bytes), _) => (bytes, None),
        (_, Operand::Str(bytes)) => (bytes.clone(), Some(Unicode::of_python(heap.python()))),
        _ => return Err(not_computed(name)),
    };
    let subject = Subject { heap, bytes: &bytes, unicode, is_mutable: operand.kind() == Some(Kind::ByteArray) };
    heap.work(bytes.len())?;
    match name {
        "startswith" | "endswith" => subject.has_affix(arguments),
        "find" | "rfind" | "index" | "rindex" | "count" => subject.search(arguments),
        "split" | "rsplit" => subject.split(arguments),
        "splitlines" => subject.split_lines(arguments),
        "partition" | "rpartition" => subject.partition(arguments),
        "strip" | "lstrip" | "rstrip" => subject.strip(arguments),
        "removeprefix" | "removesuffix" => subject.remove_affix(arguments),
        "replace" => subject.replace(arguments),
        "center" | "ljust" | "rjust" | "zfill" => subject.pad(arguments),
        "expandtabs" => subject.expand_tabs(arguments),
        "join" => arguments.exactly().and_then(|[parts]| subject.join(&evaluator.collect(&parts)?)),
        "lower" | "upper" | "casefold" | "title" | "capitalize" | "swapcase" => {
            arguments.exactly().and_then(|[]| subject.recase(name))
        }
        _ if name.starts_with("is") => arguments.exactly().and_then(|[]| subject.is(name)).map(Datum::Bool),
        "copy" => arguments.exactly().and_then(|[]| subject.like(&bytes)),
        "format" | "format_map" => template::format(heap, &bytes, arguments),
        "translate" if unicode.is_some() => arguments.exactly().and_then(|[table]| subject.translate(&table)),
        "maketrans" if unicode.is_some() => translation(heap, arguments),
        "encode" | "decode" => {
            let ([], [encoding, errors]) = arguments.bind(&["encoding", "errors"])?;
            (if name == "encode" { codecs::encode } else { codecs::decode })(heap, &bytes, encoding, errors)
        }
        "hex" if arguments.positional.is_empty() && arguments.keywords.is_empty() => codecs::to_hex(heap, &bytes),
        "fromhex" => arguments.exactly().and_then(|[hex]| subject.like(&codecs::from_hex(&heap.str_argument(&hex)?)?)),
        _ => Err(not_computed(name)),
    }
}

impl<'a> Subject<'a> {
    /// A new text of its type.
    pub fn like(&self, bytes: &[u8]) -> Result<Datum> {
        match self.unicode {
            Some(_) => self.heap.text(bytes),
            None => self.heap.spend(bytes.len() + 64).map(|()| Datum::binary_data(bytes.into(), self.is_mutable)),
        }
    }

    /// An argument that must be of its type.
    pub fn argument(&self, datum: &Datum) -> Result<Bytes> {
        let bytes =
            if self.unicode.is_some() { self.heap.str_argument(datum) } else { self.heap.binary_argument(datum) }?;
        self.heap.work(bytes.len()).map(|()| bytes)
    }

    pub fn characters<'b>(&self, text: &'b [u8]) -> impl DoubleEndedIterator<Item = &'b [u8]> + use<'b> {
        let is_str = self.unicode.is_some();
        text.chunk_by(move |_, &next| is_str && text::is_continuation(next))
    }

    fn length(&self, text: &[u8]) -> usize {
        if self.unicode.is_some() { text::length(text) } else { text.len() }
    }

    pub fn has(&self, property: Property, character: &[u8]) -> bool {
        match (self.unicode, character) {
            (Some(unicode), _) => unicode.has(property, text::decode(character)),
            (None, [0x1c..0x20 | 0x80..]) => false,
            (None, _) => Unicode::of_python(0).has(property, text::decode(character)),
        }
    }

    /// The part between two bounds, and how many characters come before it. None if they cross.
    fn window(&self, bounds: [Option<Datum>; 2]) -> Result<Option<(usize, &'a [u8])>> {
        let bounds = bounds.map(|it| it.filter(|it| !it.is_none()).map(|it| self.heap.index_argument(&it)).transpose());
        let [start, end] = bounds;
        let (start, end) = match (start?, end?) {
            (None, None) => return Ok(Some((0, self.bytes))),
            bounds => bounds,
        };
        let length = self.length(self.bytes);
        let start = start.map_or(0, |start| from_start(start, length));
        let end = end.map_or(length, |end| from_start(end, length).min(length));
        let offset = |count| self.characters(self.bytes).take(count).map(<[u8]>::len).sum();
        Ok((start <= end).then(|| (start, &self.bytes[offset(start)..offset(end)])))
    }

    fn has_affix(&self, arguments: Arguments) -> Result<Datum> {
        let has = if arguments.function == "startswith" { <[u8]>::starts_with } else { <[u8]>::ends_with };
        let ([affixes], bounds) = arguments.bind(&[])?;
        let window = self.window(bounds)?;
        let affixes = match self.heap.view(&affixes)? {
            Some(tuple) if tuple.kind() == Kind::Tuple => self.heap.iterate(&affixes)?,
            _ => vec![affixes],
        };
        for affix in &affixes {
            let affix = self.argument(affix)?;
            if window.is_some_and(|(_, text)| has(text, &affix)) {
                return Ok(Datum::Bool(true));
            }
        }
        Ok(Datum::Bool(false))
    }

    fn remove_affix(&self, arguments: Arguments) -> Result<Datum> {
        let (name, [affix]) = (arguments.function, arguments.exactly()?);
        let affix = self.argument(&affix)?;
        let rest =
            if name == "removeprefix" { self.bytes.strip_prefix(&*affix) } else { self.bytes.strip_suffix(&*affix) };
        self.like(rest.unwrap_or(self.bytes))
    }

    fn search(&self, arguments: Arguments) -> Result<Datum> {
        let (name, ([part], bounds)) = (arguments.function, arguments.bind(&[])?);
        let window = self.window(bounds)?;
        let part = match self.heap.as_index(&part)?.filter(|_| self.unicode.is_none()).map(u8::try_from) {
            Some(Ok(byte)) => vec![byte].into(),
            Some(Err(_)) => raise!(Value, "byte must be in range(0, 256)"),
            None => self.argument(&part)?,
        };
        if name == "count" {
            return Ok(Datum::count(window.map_or(0, |(_, text)| self.occurrences(text, &part).count())));
        }
        let find = if name.starts_with('r') { memmem::rfind } else { memmem::find };
        match window.and_then(|(before, text)| Some(before + self.length(&text[..find(text, &part)?]))) {
            Some(index) => Ok(Datum::count(index)),
            None if name.ends_with("find") => Ok(Datum::Int(-1)),
            None => raise!(Value, "substring not found"),
        }
    }

    /// Where a part begins, each time after the last one's end. An empty one is between any two characters.
    fn occurrences<'b>(&self, text: &'b [u8], part: &'b [u8]) -> impl Iterator<Item = usize> + use<'b> {
        let is_str = self.unicode.is_some();
        let is_inside = move |&at: &usize| is_str && text.get(at).is_some_and(|&byte| text::is_continuation(byte));
        memmem::find_iter(text, part).filter(move |at| !is_inside(at))
    }

    fn replace(&self, arguments: Arguments) -> Result<Datum> {
        let is_named = self.unicode.is_some() && self.heap.python() >= 13;
        let ([old, new], [limit]) = arguments.bind(if is_named { &["", "", "count"] } else { &[] })?;
        let (old, new) = (self.argument(&old)?, self.argument(&new)?);
        let (mut replaced, mut done) = (Vec::new(), 0);
        for start in self.occurrences(self.bytes, &old).take(self.limit(limit)?) {
            self.heap.spend(new.len())?;
            replaced.extend(&self.bytes[done..start]);
            replaced.extend(&*new);
            done = start + old.len();
        }
        replaced.extend(&self.bytes[done..]);
        self.like(&replaced)
    }

    /// How often to split or to replace. A negative count is no limit.
    pub fn limit(&self, count: Option<Datum>) -> Result<usize> {
        Ok(count.map_or(Ok(-1), |count| self.heap.size_argument(&count))?.try_into().unwrap_or(usize::MAX))
    }

    fn join(&self, parts: &[Datum]) -> Result<Datum> {
        let parts = parts.iter().map(|part| self.argument(part)).collect::<Result<Vec<_>>>()?;
        let parts: Vec<&[u8]> = parts.iter().map(|part| &**part).collect();
        self.heap.transient(|| self.heap.spend(parts.iter().map(|part| part.len() + self.bytes.len()).sum()))?;
        self.like(&parts.join(self.bytes))
    }

    fn pad(&self, arguments: Arguments) -> Result<Datum> {
        let name = arguments.function;
        let ([width], [fill]) = if name == "zfill" { (arguments.exactly()?, [None]) } else { arguments.bind(&[])? };
        let width = self.heap.size_argument(&width)?.max(0).unsigned_abs();
        let fill = fill.map_or(Ok(vec![if name == "zfill" { b'0' } else { b' ' }].into()), |it| self.argument(&it))?;
        if self.length(&fill) != 1 {
            raise!(Type, "The fill character must be exactly one character long");
        }
        let missing = width.saturating_sub(self.length(self.bytes));
        self.heap.transient(|| self.heap.spend(missing.saturating_mul(fill.len())))?;
        let before = match name {
            "ljust" => 0,
            "center" => missing / 2 + (missing & width & 1),
            _ => missing,
        };
        let (sign, rest) = self.bytes.split_at((name == "zfill" && matches!(self.bytes, [b'+' | b'-', ..])).into());
        self.like(&[sign, &fill.repeat(before), rest, &fill.repeat(missing - before)].concat())
    }

    fn expand_tabs(&self, arguments: Arguments) -> Result<Datum> {
        let ([], [size]) = arguments.bind(&["tabsize"])?;
        let size = size.map_or(Ok(8), |size| self.heap.size_argument(&size))?.max(0).unsigned_abs();
        let (mut expanded, mut column) = (Vec::new(), 0_usize);
        for character in self.characters(self.bytes) {
            if character == b"\t" {
                let spaces = column.checked_rem(size).map_or(0, |past| size - past);
                self.heap.spend(spaces)?;
                expanded.extend(std::iter::repeat_n(b' ', spaces));
            } else {
                expanded.extend(character);
            }
            column = if matches!(character, b"\t" | b"\n" | b"\r") { 0 } else { column + 1 };
        }
        self.like(&expanded)
    }

    fn translate(&self, table: &Datum) -> Result<Datum> {
        let (heap, mut translated) = (self.heap, Vec::new());
        for character in self.characters(self.bytes) {
            heap.work(256)?;
            match heap.transient(|| heap.subscript(table, &Datum::Int(text::decode(character).into()))) {
                Err(error) if error.is(Exception::Key) || error.is(Exception::Index) => translated.extend(character),
                Ok(Datum::None) => {}
                Ok(Datum::Int(code @ 0..0x11_0000)) => text::encode(code as u32, &mut translated),
                Ok(Datum::Int(_)) => raise!(Value, "character mapping must be in range(0x110000)"),
                other => {
                    let replacement = self.argument(&other?)?;
                    heap.spend(replacement.len()).map(|()| translated.extend(&*replacement))?;
                }
            }
        }
        self.like(&translated)
    }
}

/// `str.maketrans`.
fn translation(heap: &Heap, arguments: Arguments) -> Result<Datum> {
    let codes = |text: &Datum| -> Result<Vec<Datum>> {
        let text = heap.str_argument(text)?;
        heap.spend_items(text.len())?;
        Ok(text::characters(&text).map(|it| Datum::Int(text::decode(it).into())).collect())
    };
    let mut table = Table::new(heap);
    match arguments.bind(&[])? {
        ([from], [Some(to), dropped]) => {
            let (from, to, dropped) = (codes(&from)?, codes(&to)?, dropped.as_ref().map_or(Ok(Vec::new()), codes)?);
            if from.len() != to.len() {
                raise!(Value, "the first two maketrans arguments must have equal length");
            }
            let mut entries = from.into_iter().zip(to).chain(dropped.into_iter().map(|code| (code, Datum::None)));
            entries.try_for_each(|(code, replacement)| table.add(code, replacement))?;
        }
        ([dict], _) => {
            let Some(entries) = heap.entries(&dict)? else {
                raise!(Type, "maketrans() with one argument takes a dict")
            };
            for (key, replacement) in entries {
                match &if let Datum::Int(_) = key { vec![key] } else { codes(&key)? }[..] {
                    [code] => table.add(code.clone(), replacement)?,
                    _ => raise!(Value, "string keys in translate table must be of length 1"),
                }
            }
        }
    }
    Ok(table.into_dict())
}

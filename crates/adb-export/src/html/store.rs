//! The page's data as JSON: each distinct item once, within a number of bytes, and all text harmless.

use std::io;

use adb_engine::browse::album::{Halt, Pool, Ref};
use adb_trace::visible;
use rustc_hash::FxHashMap;
use serde::Serialize;
use serde_json::ser::{CharEscape, CompactFormatter, Formatter, Serializer};

/// How many bytes may be encoded for each that may be kept. Repeats take time and no room, and this bounds that time.
const EFFORT: usize = 24;

#[derive(Default)]
pub struct Store {
    /// The items, each followed by a comma.
    json: Vec<u8>,
    refs: FxHashMap<Box<[u8]>, Ref>,
    scratch: Vec<u8>,
    /// The bytes that are spoken for outside the items.
    reserved: usize,
    encoded: usize,
    /// How many bytes it may have for now, and how many it may have encoded.
    limit: (usize, usize),
}

/// How much a store held at some time.
#[derive(Clone, Copy)]
pub struct Extent {
    json: usize,
    items: usize,
    reserved: usize,
}

impl Store {
    pub fn extent(&self) -> Extent {
        Extent { json: self.json.len(), items: self.refs.len(), reserved: self.reserved }
    }

    /// Takes back all that was added since. Whoever has a reference to any of that must forget it.
    pub fn shrink_to(&mut self, extent: Extent) {
        self.json.truncate(extent.json);
        self.refs.retain(|_, item| (item.0 as usize) < extent.items);
        self.reserved = extent.reserved;
    }

    pub fn bytes(&self) -> usize {
        self.json.len() + self.reserved
    }

    /// Lets it grow to a size.
    pub fn allow(&mut self, bytes: usize) {
        self.limit = (bytes, self.encoded.saturating_add(bytes.saturating_sub(self.bytes()).saturating_mul(EFFORT)));
    }

    /// Adds an item that the page's index will list, and sets aside the room for that.
    pub fn put_listed(&mut self, item: &impl Serialize) -> Result<Ref, Halt> {
        let item = self.put(item)?;
        self.reserve("1234567,".len()).map(|()| item)
    }

    pub fn reserve(&mut self, bytes: usize) -> Result<(), Halt> {
        self.check(bytes).map(|()| self.reserved += bytes)
    }

    /// The items with commas between them.
    pub fn items(&self) -> &[u8] {
        self.json.strip_suffix(b",").unwrap_or_default()
    }

    fn check(&self, more: usize) -> Result<(), Halt> {
        if self.bytes() + more > self.limit.0 || self.encoded > self.limit.1 { Err(Halt::Full) } else { Ok(()) }
    }
}

impl Pool for Store {
    fn put(&mut self, item: &(impl Serialize + ?Sized)) -> Result<Ref, Halt> {
        self.scratch.clear();
        // Plain data fails to be written to memory only for want of it.
        encode(&mut self.scratch, item).map_err(|_| Halt::Full)?;
        self.encoded += self.scratch.len();
        if let Some(&known) = self.refs.get(&self.scratch[..]) {
            return self.check(0).map(|()| known);
        }
        self.check(self.scratch.len() + 1)?;
        let new = Ref(self.refs.len().try_into().map_err(|_| Halt::Full)?);
        self.refs.insert(self.scratch[..].into(), new);
        self.json.extend_from_slice(&self.scratch);
        self.json.push(b',');
        Ok(new)
    }
}

/// Writes JSON that can stand in a `<script>` element. This is the only way into the page for recorded text.
pub fn encode(output: &mut Vec<u8>, item: &(impl Serialize + ?Sized)) -> serde_json::Result<()> {
    item.serialize(&mut Serializer::with_formatter(output, Inert))
}

/// Leaves no `<` to end the element or begin a comment, and makes control and bidirectional characters visible.
struct Inert;

impl Formatter for Inert {
    fn write_string_fragment<W: io::Write + ?Sized>(&mut self, writer: &mut W, fragment: &str) -> io::Result<()> {
        let bytes = fragment.as_bytes();
        if bytes.is_ascii() && !bytes.contains(&b'<') && !bytes.contains(&0x7f) {
            return writer.write_all(bytes);
        }
        // A fragment has no backslash of its own.
        writer.write_all(visible(fragment).replace('\\', r"\\").replace('<', r"\u003c").as_bytes())
    }

    fn write_char_escape<W: io::Write + ?Sized>(&mut self, writer: &mut W, escape: CharEscape) -> io::Result<()> {
        let control = match escape {
            CharEscape::Backspace => "\x08".into(),
            CharEscape::FormFeed => "\x0c".into(),
            CharEscape::CarriageReturn => "\r".into(),
            CharEscape::AsciiControl(byte) => char::from(byte).to_string(),
            harmless => return CompactFormatter.write_char_escape(writer, harmless),
        };
        write!(writer, "\\{}", visible(&control))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn store(bytes: usize) -> Store {
        let mut store = Store::default();
        store.allow(bytes);
        store
    }

    #[test]
    fn text_arrives_as_visible_shows_it_and_cannot_end_its_element() {
        let text = String::from_iter(('\0'..'\u{2100}').chain("</script><!--".chars()));
        let mut json = Vec::new();
        encode(&mut json, &text).unwrap();
        assert!(!json.contains(&b'<'));
        assert_eq!(serde_json::from_slice::<String>(&json).unwrap(), visible(&text));
    }

    #[test]
    fn every_version_of_a_growing_list_costs_little() {
        let (mut store, items) = (store(usize::MAX), Vec::from_iter(0..2_000));
        (0..items.len()).for_each(|length| _ = store.put_list(&items[..length]).unwrap());
        assert!(store.bytes() < 200 * items.len(), "{}", store.bytes());
    }

    #[test]
    fn it_never_outgrows_its_limit() {
        let mut store = store(100);
        assert!((0..100).any(|number| matches!(store.put_listed(&number), Err(Halt::Full))));
        assert!(store.bytes() <= 100);
    }
}

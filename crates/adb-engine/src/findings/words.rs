//! The phrases that every rule's messages are made of.

use adb_expr::{Datum, Doubt, Heap};

use crate::Result;
use crate::digest::digest;
use crate::shown::{part, text_of};

/// About how many characters of a value or a line a message shows.
pub const VALUE_LENGTH: usize = 120;

/// How many characters of what an error says a message shows.
const ERROR_LENGTH: usize = 320;

/// How many things a message lists before it only counts them.
const LISTED: usize = 3;

/// After their first sentence, these go on to say what a rule's fix says.
const ERRORS_WITH_ADVICE: [&str; 2] = ["GraphRecursionError", "InvalidUpdateError"];

/// LangChain and pydantic end their errors with links.
const LINKS: [&str; 2] = ["For troubleshooting, visit", "For further information visit"];

/// One of the things that a pydantic `ValidationError` lists.
pub struct Complaint {
    /// The field, or none if it is about the whole model.
    pub field: Option<String>,
    /// The field and the way to the part of it that was refused.
    pub path: String,
    pub reason: String,
    /// What was refused; none if the field had no value.
    pub value: Option<Datum>,
}

pub fn show(heap: &Heap<'_>, value: &Datum) -> Result<String> {
    match digest(heap, value, VALUE_LENGTH) {
        Err(error) if error.is_about_a_value() => {
            heap.note(Doubt::Cut);
            Ok("…".into())
        }
        shown => shown,
    }
}

pub fn show_text(heap: &Heap<'_>, text: &str) -> Result<String> {
    show(heap, &Datum::str(text))
}

/// An exception's type and the gist of what it says.
pub fn exception(heap: &Heap<'_>, error: &Datum) -> Result<String> {
    let (class, complaints) = (heap.type_name(error)?, complaints(heap, error)?);
    let gist = match text(heap, error)? {
        Some(text) if ERRORS_WITH_ADVICE.contains(&class.as_str()) => {
            heap.repr(&Datum::str(&gist(text.split_once(". ").map_or(&text, |(first, _)| first))))?
        }
        Some(text) => heap.repr(&Datum::str(&gist(&text)))?,
        None if complaints.is_empty() => return show(heap, error),
        None => listed(&complaints, |complaint| complaint.tell(heap))?,
    };
    Ok(format!("{class}({gist})"))
}

/// An exception's only argument, if that is a text.
pub fn text(heap: &Heap<'_>, error: &Datum) -> Result<Option<String>> {
    let [only] = &items(heap, error, "args")?[..] else { return Ok(None) };
    Ok(heap.as_text(only)?)
}

/// The beginning of what an error says, on one line.
pub fn gist(text: &str) -> String {
    let link = LINKS.iter().filter_map(|link| text.find(link)).min();
    let words = link.and_then(|link| text.get(..link)).unwrap_or(text).split_whitespace();
    cut(&Vec::from_iter(words.take(ERROR_LENGTH)).join(" "), ERROR_LENGTH)
}

pub fn complaints(heap: &Heap<'_>, error: &Datum) -> Result<Vec<Complaint>> {
    let errors = if heap.is_instance(error, "ValidationError")? { items(heap, error, "errors")? } else { Vec::new() };
    let mut complaints = Vec::new();
    for details in &errors {
        let Some(reason) = text_of(heap, details, "msg")? else { continue };
        let (mut field, mut path) = (None, String::new());
        for step in items(heap, details, "loc")? {
            let text = heap.str(&step)?;
            path += &match step {
                _ if field.is_none() => field.insert(text).clone(),
                Datum::Int(_) => format!("[{text}]"),
                _ => format!(".{text}"),
            };
        }
        let is_missing = text_of(heap, details, "type")?.is_some_and(|kind| kind == "missing");
        complaints.push(Complaint { field, path, reason, value: heap.get(details, "input")?.filter(|_| !is_missing) });
    }
    Ok(complaints)
}

impl Complaint {
    fn tell(&self, heap: &Heap<'_>) -> Result<String> {
        let field = self.field.as_ref().map(|_| format!("{}: ", self.path));
        let value = self.value.as_ref().map(|value| show(heap, value).map(|it| format!("; got {it}"))).transpose()?;
        Ok(format!("{}{}{}", field.unwrap_or_default(), self.reason, value.unwrap_or_default()))
    }
}

fn items(heap: &Heap<'_>, whole: &Datum, name: &str) -> Result<Vec<Datum>> {
    Ok(part(heap, whole, name)?.map(|list| heap.items(&list)).transpose()?.flatten().unwrap_or_default())
}

pub fn cut(text: &str, length: usize) -> String {
    match text.char_indices().nth(length) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}

/// The first few of some things, as a sentence lists them.
pub fn listed<T>(things: &[T], tell: impl FnMut(&T) -> Result<String>) -> Result<String> {
    let mut words = things.iter().take(LISTED).map(tell).collect::<Result<Vec<_>>>()?;
    words.extend((things.len() > LISTED).then(|| format!("{} more", things.len() - LISTED)));
    let last = words.pop().unwrap_or_default();
    Ok(if words.is_empty() { last } else { format!("{} and {last}", words.join(", ")) })
}

/// Names, each once, as a sentence lists them.
pub fn quoted<'n>(names: impl IntoIterator<Item = &'n String>) -> Result<String> {
    let mut names = Vec::from_iter(names);
    names.sort_unstable();
    names.dedup();
    listed(&names, |name| Ok(format!("`{name}`")))
}

/// Words that begin a sentence.
pub fn capitalized(words: &str) -> String {
    let mut letters = words.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

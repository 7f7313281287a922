//! An expression, by how its value is made of those of its parts.

use std::cell::OnceCell;
use std::ops::Range;
use std::rc::Rc;

use crate::{Datum, Expr, Heap, Result};

/// An expression of the source, or one that a statement implies, such as an item that it unpacks.
#[derive(Debug)]
pub struct Term {
    /// How its value is made.
    pub form: Form,
    pub(super) source: Rc<str>,
    pub(super) range: Range<usize>,
    /// Unset until it is asked for; set to nothing from the start if the term is only implied.
    pub(super) expression: OnceCell<Option<Expr>>,
}

/// How a term's value is made.
#[derive(Debug)]
pub enum Form {
    /// It is written out.
    Literal,
    /// A variable, or a `$` name.
    Name(String),
    /// `owner.name`.
    Attribute(Rc<Term>, String),
    /// `owner[key]`, where the key is no slice.
    Item(Rc<Term>, Rc<Term>),
    /// The item at an index, by unpacking. A negative one counts from the end.
    Nth(Rc<Term>, i64),
    /// One of the items that a loop or a `with` takes from a term.
    Each(Rc<Term>),
    /// A display of a list, a tuple, a set or a dict.
    Display(Vec<Entry>),
    /// A call.
    Call(Rc<Term>, Vec<Entry>),
    /// `then if test else otherwise`, in that order.
    Conditional([Rc<Term>; 3]),
    /// `a or b`, which is the first operand that is true, or `a and b`, which is the first that is false.
    FirstThatIs(bool, Vec<Rc<Term>>),
    /// A comprehension or a generator expression.
    Comprehension(Comprehension),
    /// An operator, a slice or an f-string, with what it reads.
    Computed(Vec<Rc<Term>>),
    /// A function or a class, with a lambda's body.
    Definition(Option<Rc<Term>>),
    /// A module, or one of its names.
    Import(String, Option<String>),
    /// The exception that a handler caught.
    Caught,
    /// What a generator was sent, or something that nests too deep.
    Unknown,
}

/// An entry of a display, or an argument of a call.
#[derive(Debug)]
pub struct Entry {
    /// Where its value goes.
    pub label: Label,
    /// Its value.
    pub value: Rc<Term>,
}

/// Where an entry's value goes.
#[derive(Debug)]
pub enum Label {
    /// To the next index.
    Next,
    /// `name=value`.
    Keyword(String),
    /// `key: value`.
    Key(Rc<Term>),
    /// `*value`.
    Items,
    /// `**value`.
    Entries,
}

/// `key: element for … in iterables if conditions`. Its targets are [aliases](super::Statement::alias).
#[derive(Debug)]
pub struct Comprehension {
    /// The key, in a dict comprehension.
    pub key: Option<Rc<Term>>,
    /// The item, or the value under the key.
    pub element: Rc<Term>,
    /// What each `for` goes through.
    pub iterables: Vec<Rc<Term>>,
    /// The test of each `if`.
    pub conditions: Vec<Rc<Term>>,
}

impl Term {
    /// How it is written; for one that is implied, the term that it is taken from.
    pub fn text(&self) -> &str {
        self.source.get(self.range.clone()).unwrap_or_default()
    }

    /// What evaluates it, if it is written and can be evaluated.
    pub fn expression(&self) -> Option<&Expr> {
        // The brackets let it span lines, as it did within its statement.
        self.expression.get_or_init(|| Expr::parse(&format!("({}\n)", self.text())).ok()).as_ref()
    }

    /// The name at its end: `c` for `a.b.c`.
    pub fn last_name(&self) -> Option<&str> {
        match &self.form {
            Form::Name(name) | Form::Attribute(_, name) => Some(name),
            _ => None,
        }
    }

    /// The terms that are written directly inside it.
    pub fn children(&self) -> Vec<&Rc<Term>> {
        fn of(entries: &[Entry]) -> impl Iterator<Item = &Rc<Term>> {
            entries.iter().flat_map(|Entry { label, value }| match label {
                Label::Key(key) => vec![key, value],
                _ => vec![value],
            })
        }
        match &self.form {
            Form::Attribute(owner, _) | Form::Nth(owner, _) | Form::Each(owner) => vec![owner],
            Form::Item(owner, key) => vec![owner, key],
            Form::Display(entries) => of(entries).collect(),
            Form::Call(callee, arguments) => [callee].into_iter().chain(of(arguments)).collect(),
            Form::Conditional(terms) => terms.iter().collect(),
            Form::FirstThatIs(_, terms) | Form::Computed(terms) => terms.iter().collect(),
            Form::Comprehension(it) => {
                it.key.iter().chain([&it.element]).chain(&it.iterables).chain(&it.conditions).collect()
            }
            Form::Definition(body) => body.iter().collect(),
            Form::Literal | Form::Name(_) | Form::Import(..) | Form::Caught | Form::Unknown => Vec::new(),
        }
    }
}

impl Heap<'_> {
    /// What an [item](Form::Item) gives, from the values of its two terms.
    pub fn item_of(&self, owner: &Datum, key: &Datum) -> Result<Datum> {
        self.subscript(owner, key)
    }
}

//! The walk over an expression's tree.

mod arguments;
mod call;
mod closures;
mod stream;

use std::cell::{Cell, OnceCell};

use adb_trace::Kind;

pub(crate) use self::arguments::Arguments;
pub use self::call::Callable;
pub(crate) use self::call::Function;
use self::closures::Frame;
pub use self::stream::Lazy;
pub(crate) use self::stream::Stream;
use crate::error::raise;
use crate::heap::with_stack;
use crate::ops::table::Table;
use crate::syntax::{Binary, Comparison, Element, Entry, Field, Name, Node, Piece};
use crate::{Datum, Error, Heap, Result, Scope, Text, builtins, foreign};

/// How deep calls, operands and iterators may nest while they run.
const DEPTH_LIMIT: usize = 3000;

/// What it costs to visit a node, in bytes copied.
const NODE_WORK: usize = 32;

/// One evaluation of one expression.
pub(crate) struct Evaluator<'a> {
    pub heap: &'a Heap<'a>,
    scope: &'a dyn Scope,
    names: &'a [Name],
    /// What the scope gave for each of `names`, so that a loop asks once.
    values: Vec<OnceCell<Option<Datum>>>,
    /// Whether the innermost loop has met items in an order that the program's may not share.
    shuffled: Cell<bool>,
    depth: Cell<usize>,
}

impl<'a> Evaluator<'a> {
    pub fn new(heap: &'a Heap<'a>, scope: &'a dyn Scope, names: &'a [Name]) -> Self {
        let values = vec![OnceCell::new(); names.len()];
        Self { heap, scope, names, values, shuffled: false.into(), depth: 0.into() }
    }

    /// The value of a whole expression. An iterator cannot outlive its evaluation, so it is run to its end.
    pub fn result(&self, node: &Node) -> Result<Datum> {
        let value = self.value(node, &Frame::NONE)?;
        match &value {
            Datum::Lazy(lazy) => Ok(lazy.drained(self.collect(&value)?)),
            _ => Ok(value),
        }
    }

    /// The text of a part of a whole f-string.
    pub fn text(&self, piece: &Piece) -> Result<Vec<u8>> {
        self.piece(piece, &Frame::NONE)
    }

    fn nested<T>(&self, cost: usize, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let depth = self.depth.get();
        if depth == DEPTH_LIMIT {
            return Err(Error::Limit(format!("calls nest over {DEPTH_LIMIT} levels deep; use a comprehension")));
        }
        self.heap.work(cost)?;
        self.depth.set(depth + 1);
        let result = with_stack(work);
        self.depth.set(depth);
        result
    }

    fn value(&self, node: &Node, frame: &Frame) -> Result<Datum> {
        let (heap, value) = (self.heap, |node| self.value(node, frame));
        self.nested(NODE_WORK, || match node {
            Node::Constant(datum) => Ok(datum.clone()),
            Node::Free(index) => self.free(*index),
            Node::Local { up, slot } => Ok(frame.get(*up, *slot)),
            Node::ClassName(root, path) => self.class_name(*root, path),
            Node::Attribute(owner, name) => heap.dot_or_key(&value(owner)?, name),
            Node::Method(owner, name) => heap.callee(&value(owner)?, name),
            Node::Subscript(owner, key) => heap.subscript(&value(owner)?, &value(key)?),
            Node::Slice(bounds) => Ok(Datum::builtin(Kind::Slice, bounds.iter().map(value).collect::<Result<_>>()?)),
            Node::List(elements) => self.elements(elements, frame, Self::collect).map(Datum::list),
            Node::Tuple(elements) => self.elements(elements, frame, Self::collect).map(Datum::tuple),
            Node::Set(elements) => heap.set_of(Kind::Set, self.elements(elements, frame, Self::collect_any_order)?),
            Node::Dict(entries) => self.dict(entries, frame),
            Node::Not(operand) => Ok(Datum::Bool(!self.truth(operand, frame)?)),
            Node::Unary(operator, operand) => heap.unary(*operator, &value(operand)?),
            Node::Binary(operator, left, right) => self.binary(*operator, value(left)?, value(right)?),
            Node::And(operands) => self.first_that_is(false, operands, frame),
            Node::Or(operands) => self.first_that_is(true, operands, frame),
            Node::Compare(first, links) => self.chain(first, links, frame),
            Node::Conditional { test, then, otherwise } => {
                value(if self.truth(test, frame)? { then } else { otherwise })
            }
            Node::Format(pieces) => self.pieces(pieces, frame).map(Datum::Str),
            Node::Call(call) => self.call_site(call, frame),
            Node::Lambda(code) => self.lambda(code, frame),
            Node::Comprehension(collection, code) => self.comprehension(*collection, code, frame),
        })
    }

    /// The program's variable of a name, or else the builtin.
    fn look_up(&self, index: usize) -> Result<Option<Datum>> {
        let (Name { text, is_variable }, known) = (&self.names[index], &self.values[index]);
        if let Some(value) = known.get() {
            return Ok(value.clone());
        }
        let value = match self.scope.look_up(self.heap, text) {
            // A variable that has no value yet does not hide a function or a class.
            Err(Error::Unavailable(_)) if !is_variable => None,
            value => value?,
        };
        Ok(known.get_or_init(|| value.or_else(|| builtins::named(text))).clone())
    }

    fn free(&self, index: usize) -> Result<Datum> {
        let name = &self.names[index].text;
        match self.look_up(index)? {
            Some(value) => Ok(value),
            None if let Some(python) = foreign::name(name) => {
                raise!(Name, "name '{name}' is not defined; in Python, write {python}")
            }
            None => Err(builtins::refusal(name).unwrap_or_else(|| Error::Name(name.clone()))),
        }
    }

    /// The classes that a dotted name holds here; or else the name itself, with a module's alias spelled out.
    fn class_name(&self, root: usize, path: &[String]) -> Result<Datum> {
        let (heap, mut name) = (self.heap, self.names[root].text.as_str());
        let mut value = self.look_up(root)?;
        if let Some(module) = value.as_ref().map(|it| heap.class_of(it)).transpose()?.flatten()
            && module.kind == Kind::Module
            && !path.is_empty()
        {
            name = &module.name;
        }
        for attribute in path {
            value = value.map(|owner| heap.attribute(&owner, attribute)).transpose()?.flatten();
        }
        // An alias from `typing` is opaque, and goes by its name too.
        Ok(value.filter(|it| !matches!(it, Datum::Opaque { .. })).unwrap_or_else(|| {
            Datum::str(&path.iter().fold(name.to_owned(), |dotted, attribute| dotted + "." + attribute))
        }))
    }

    fn binary(&self, operator: Binary, left: Datum, right: Datum) -> Result<Datum> {
        // The view of a dict combines with any iterable.
        let listed = |iterator| self.collect_any_order(iterator).map(Datum::list);
        match (&left, &right) {
            (Datum::Listing(_), Datum::Lazy(_)) => self.heap.binary(operator, &left, &listed(&right)?),
            (Datum::Lazy(_), Datum::Listing(_)) => self.heap.binary(operator, &listed(&left)?, &right),
            _ => self.heap.binary(operator, &left, &right),
        }
    }

    fn truth(&self, node: &Node, frame: &Frame) -> Result<bool> {
        self.heap.transient(|| self.heap.truth(&self.value(node, frame)?))
    }

    /// The first operand that has this truth, or else the last one, whose truth is not asked.
    fn first_that_is(&self, truth: bool, operands: &[Node], frame: &Frame) -> Result<Datum> {
        let mut value = Datum::None;
        for (index, operand) in operands.iter().enumerate() {
            if index > 0 && self.heap.truth(&value)? == truth {
                break;
            }
            value = self.value(operand, frame)?;
        }
        Ok(value)
    }

    fn chain(&self, first: &Node, links: &[(Comparison, Node)], frame: &Frame) -> Result<Datum> {
        let mut left = self.value(first, frame)?;
        let mut outcome = Datum::Bool(true);
        for &(comparison, ref right) in links {
            if !self.heap.truth(&outcome)? {
                break;
            }
            let right = self.value(right, frame)?;
            outcome = match (comparison, &right) {
                (Comparison::In | Comparison::NotIn, Datum::Lazy(_)) => {
                    let is_found = self.any(&right, |item| self.heap.matches(item, &left))?;
                    Datum::Bool(is_found == (comparison == Comparison::In))
                }
                _ => self.heap.compare(comparison, &left, &right)?,
            };
            left = right;
        }
        Ok(outcome)
    }

    fn elements(
        &self,
        elements: &[Element],
        frame: &Frame,
        unpack: fn(&Self, &Datum) -> Result<Vec<Datum>>,
    ) -> Result<Vec<Datum>> {
        self.heap.spend_items(elements.len())?;
        let mut items = Vec::with_capacity(elements.len());
        for element in elements {
            match element {
                Element::One(node) => items.push(self.value(node, frame)?),
                Element::Unpacked(node) => items.extend(unpack(self, &self.value(node, frame)?)?),
            }
        }
        Ok(items)
    }

    fn dict(&self, entries: &[Entry], frame: &Frame) -> Result<Datum> {
        let mut table = Table::new(self.heap);
        for entry in entries {
            match entry {
                Entry::One(key, value) => table.add(self.value(key, frame)?, self.value(value, frame)?)?,
                Entry::Unpacked(mapping) => table.update(&self.value(mapping, frame)?)?,
            }
        }
        Ok(table.into_dict())
    }

    fn pieces(&self, pieces: &[Piece], frame: &Frame) -> Result<Text> {
        let texts = pieces.iter().map(|piece| self.piece(piece, frame));
        Ok(Text::whole(texts.collect::<Result<Vec<_>>>()?.concat()))
    }

    fn piece(&self, piece: &Piece, frame: &Frame) -> Result<Vec<u8>> {
        match piece {
            Piece::Text(text) => self.heap.spend(text.len()).map(|()| text.clone()),
            Piece::Field(Field { value, conversion, spec }) => {
                self.heap.format_field(&self.value(value, frame)?, *conversion, &self.pieces(spec, frame)?.bytes)
            }
        }
    }
}

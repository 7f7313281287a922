use adb_trace::Kind;

use crate::error::raise;
use crate::ops::table::Table;
use crate::syntax::{self, Builtin, Comparison, Conversion, Element, Entry, Field, Node, Piece};
use crate::{Datum, Error, Heap, Result, Text, text};

/// Where an expression's names come from.
pub trait Scope {
    /// The value of a name, if it is defined. A name such as `$state` comes with its dollar.
    fn look_up(&self, heap: &Heap<'_>, name: &str) -> Result<Option<Datum>>;
}

/// A parsed expression, to be evaluated any number of times.
#[derive(Clone, Debug)]
pub struct Expr {
    root: Node,
    names: Vec<String>,
}

impl Expr {
    /// Parses Python, in which `$name` is a name too.
    pub fn parse(source: &str) -> Result<Self> {
        syntax::parse(source).map(|(root, names)| Self { root, names })
    }

    /// Its value. The heap then has any doubt about it, or about the error.
    pub fn evaluate(&self, heap: &Heap<'_>, scope: &dyn Scope) -> Result<Datum> {
        heap.budgeted(|| Evaluator { heap, scope }.value(&self.root))
    }

    /// The variables that it mentions, each once, in order of appearance.
    pub fn names(&self) -> Vec<&str> {
        self.names.iter().map(String::as_str).collect()
    }
}

/// A message with expressions in braces, written as between the quotes of an f-string.
#[derive(Clone, Debug)]
pub struct Template {
    pieces: Vec<Piece>,
    names: Vec<String>,
}

impl Template {
    /// Parses text such as `total is {order.total:.2f}`, which may have quotes of any kind.
    pub fn parse(body: &str) -> Result<Self> {
        syntax::parse_template(body).map(|(pieces, names)| Self { pieces, names })
    }

    /// Its text. An object is shown as `print` shows it. The heap then has any doubt.
    pub fn render(&self, heap: &Heap<'_>, scope: &dyn Scope) -> Result<String> {
        let evaluator = Evaluator { heap, scope };
        let piece = |piece: &Piece| match piece {
            Piece::Field(Field { value, conversion, spec }) if spec.is_empty() => match conversion {
                None | Some(Conversion::Str) => heap.mention(&evaluator.value(value)?),
                Some(Conversion::Repr) => heap.repr(&evaluator.value(value)?).map(Vec::from),
                Some(Conversion::Ascii) => evaluator.piece(piece),
            },
            _ => evaluator.piece(piece),
        };
        let paid = |text: Vec<u8>| heap.spend(text.len()).map(|()| text::to_string(&text));
        heap.budgeted(|| self.pieces.iter().map(|it| paid(piece(it)?)).collect())
    }

    /// The variables that it mentions, as [`Expr::names`] gives them.
    pub fn names(&self) -> Vec<&str> {
        self.names.iter().map(String::as_str).collect()
    }
}

struct Evaluator<'a> {
    heap: &'a Heap<'a>,
    scope: &'a dyn Scope,
}

impl Evaluator<'_> {
    fn value(&self, node: &Node) -> Result<Datum> {
        let heap = self.heap;
        match node {
            Node::Constant(datum) => Ok(datum.clone()),
            Node::Name(name) => self.scope.look_up(heap, name)?.ok_or_else(|| Error::Name(name.clone())),
            Node::Attribute(owner, name) => heap.dot(&self.value(owner)?, name),
            Node::Subscript(owner, key) => heap.subscript(&self.value(owner)?, &self.value(key)?),
            Node::Slice(bounds) => Ok(Datum::builtin(Kind::Slice, self.values(&bounds[..])?)),
            Node::List(elements) => self.elements(elements).map(Datum::list),
            Node::Tuple(elements) => self.elements(elements).map(Datum::tuple),
            Node::Set(elements) => self.set(elements),
            Node::Dict(entries) => self.dict(entries),
            Node::Not(operand) => Ok(Datum::Bool(!self.truth(operand)?)),
            Node::Unary(operator, operand) => heap.unary(*operator, &self.value(operand)?),
            Node::Binary(operator, left, right) => heap.binary(*operator, &self.value(left)?, &self.value(right)?),
            Node::And(operands) => self.first_that_is(false, operands),
            Node::Or(operands) => self.first_that_is(true, operands),
            Node::Compare(first, links) => self.chain(first, links),
            Node::Conditional { test, then, otherwise } => self.value(if self.truth(test)? { then } else { otherwise }),
            Node::Call(function, arguments) => self.call(*function, arguments),
            Node::Format(pieces) => Ok(Datum::Str(Text::whole(self.pieces(pieces)?))),
        }
    }

    fn pieces(&self, pieces: &[Piece]) -> Result<Vec<u8>> {
        Ok(pieces.iter().map(|piece| self.piece(piece)).collect::<Result<Vec<_>>>()?.concat())
    }

    fn piece(&self, piece: &Piece) -> Result<Vec<u8>> {
        match piece {
            Piece::Text(text) => self.heap.spend(text.len()).map(|()| text.clone()),
            Piece::Field(Field { value, conversion, spec }) => {
                self.heap.format_field(&self.value(value)?, *conversion, &self.pieces(spec)?)
            }
        }
    }

    fn values(&self, nodes: &[Node]) -> Result<Vec<Datum>> {
        nodes.iter().map(|node| self.value(node)).collect()
    }

    fn truth(&self, node: &Node) -> Result<bool> {
        self.heap.truth(&self.value(node)?)
    }

    /// The first operand that has this truth, or else the last one, whose truth is not asked.
    fn first_that_is(&self, truth: bool, operands: &[Node]) -> Result<Datum> {
        let mut value = Datum::None;
        for (index, operand) in operands.iter().enumerate() {
            if index > 0 && self.heap.truth(&value)? == truth {
                break;
            }
            value = self.value(operand)?;
        }
        Ok(value)
    }

    fn chain(&self, first: &Node, links: &[(Comparison, Node)]) -> Result<Datum> {
        let mut left = self.value(first)?;
        let mut outcome = Datum::Bool(true);
        for (comparison, right) in links {
            if !self.heap.truth(&outcome)? {
                break;
            }
            let right = self.value(right)?;
            outcome = self.heap.compare(*comparison, &left, &right)?;
            left = right;
        }
        Ok(outcome)
    }

    fn elements(&self, elements: &[Element]) -> Result<Vec<Datum>> {
        let mut items = Vec::with_capacity(elements.len());
        for element in elements {
            match element {
                Element::One(node) => items.push(self.value(node)?),
                Element::Unpacked(node) => items.extend(self.heap.iterate(&self.value(node)?)?),
            }
        }
        Ok(items)
    }

    fn set(&self, elements: &[Element]) -> Result<Datum> {
        let mut table = Table::new(self.heap);
        for member in self.elements(elements)? {
            self.heap.require_hashable(&member)?;
            table.insert(member, Datum::None)?;
        }
        Ok(Datum::builtin(Kind::Set, table.into_keys()))
    }

    fn dict(&self, entries: &[Entry]) -> Result<Datum> {
        let mut table = Table::new(self.heap);
        for entry in entries {
            match entry {
                Entry::One(key, value) => {
                    let (key, value) = (self.value(key)?, self.value(value)?);
                    self.heap.require_hashable(&key)?;
                    table.insert(key, value)?;
                }
                Entry::Unpacked(mapping) => table.update(&self.value(mapping)?)?,
            }
        }
        Ok(Datum::builtin(Kind::Dict, table.into_items()))
    }

    fn call(&self, function: Builtin, arguments: &[Node]) -> Result<Datum> {
        let name = function.name();
        if let Ok(Some(_)) = self.heap.aside(|| self.scope.look_up(self.heap, name)) {
            return Err(Error::Unknown(format!(
                "the program has its own `{name}` here, and adb never runs the program's code"
            )));
        }
        match (function, arguments) {
            (Builtin::Len, [sized]) => self.heap.len(&self.value(sized)?).map(Datum::count),
            _ => raise!(Type, "{name}() takes exactly one argument ({} given)", arguments.len()),
        }
    }
}

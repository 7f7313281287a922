use crate::eval::Evaluator;
use crate::syntax::{self, Conversion, Field, Name, Node, Piece};
use crate::{Datum, Error, Heap, Result, text};

/// Where an expression's names come from.
pub trait Scope {
    /// The value of a name, if it is defined. A name such as `$state` comes with its dollar.
    fn look_up(&self, heap: &Heap<'_>, name: &str) -> Result<Option<Datum>>;
}

/// A parsed expression, to be evaluated any number of times.
#[derive(Clone, Debug)]
pub struct Expr {
    root: Node,
    names: Vec<Name>,
}

impl Expr {
    /// Parses Python, in which `$name` is a name too.
    pub fn parse(source: &str) -> Result<Self> {
        syntax::parse(source).map(|(root, names)| Self { root, names })
    }

    /// Its value. The heap then has any doubt about it, or about the error.
    pub fn evaluate(&self, heap: &Heap<'_>, scope: &dyn Scope) -> Result<Datum> {
        heap.budgeted(|| Evaluator::new(heap, scope, &self.names).result(&self.root))
    }

    /// The variables that it takes from the scope, each once. The names that it binds itself are not among
    /// them, nor the builtins that it calls, nor the classes that it gives to `isinstance`.
    pub fn names(&self) -> Vec<&str> {
        variables(&self.names)
    }
}

/// A message with expressions in braces, written as between the quotes of an f-string.
#[derive(Clone, Debug)]
pub struct Template {
    pieces: Vec<Piece>,
    names: Vec<Name>,
}

impl Template {
    /// Parses text such as `total is {order.total:.2f}`, which may have quotes of any kind.
    pub fn parse(body: &str) -> Result<Self> {
        syntax::parse_template(body).map(|(pieces, names)| Self { pieces, names })
    }

    /// Its text. An object is shown as `print` shows it. The heap then has any doubt.
    ///
    /// A field that has no value is handed to `instead`, which gives a text for it or fails the whole.
    pub fn render(
        &self,
        heap: &Heap<'_>,
        scope: &dyn Scope,
        instead: impl Fn(Error) -> Result<String>,
    ) -> Result<String> {
        let evaluator = Evaluator::new(heap, scope, &self.names);
        let piece = |piece: &Piece| match piece {
            Piece::Field(Field { value, conversion, spec }) if spec.is_empty() => match conversion {
                None | Some(Conversion::Str) => heap.mention(&evaluator.result(value)?),
                Some(Conversion::Repr) => heap.repr(&evaluator.result(value)?).map(Vec::from),
                Some(Conversion::Ascii) => evaluator.text(piece),
            },
            _ => evaluator.text(piece),
        };
        let paid = |text: Vec<u8>| heap.spend(text.len()).map(|()| text::to_string(&text));
        heap.budgeted(|| {
            self.pieces.iter().map(|it| paid(piece(it).or_else(|error| instead(error).map(Vec::from))?)).collect()
        })
    }

    /// The variables that it mentions, as [`Expr::names`] gives them.
    pub fn names(&self) -> Vec<&str> {
        variables(&self.names)
    }
}

fn variables(names: &[Name]) -> Vec<&str> {
    names.iter().filter(|name| name.is_variable).map(|name| name.text.as_str()).collect()
}

use std::cmp::Ordering;
use std::sync::Arc;

use crate::Datum;

#[derive(Clone, Debug)]
pub(crate) enum Node {
    Constant(Datum),
    /// One of the expression's free names, by its index.
    Free(usize),
    /// A variable of the `for` clause or the lambda that is so many further out.
    Local {
        up: usize,
        slot: usize,
    },
    /// A free name and the attributes after it, where `isinstance` takes a class.
    ClassName(usize, Vec<String>),
    Attribute(Box<Node>, String),
    /// An attribute that is to be called.
    Method(Box<Node>, String),
    Subscript(Box<Node>, Box<Node>),
    Slice(Box<[Node; 3]>),
    List(Vec<Element>),
    Tuple(Vec<Element>),
    Set(Vec<Element>),
    Dict(Vec<Entry>),
    Not(Box<Node>),
    Unary(Unary, Box<Node>),
    Binary(Binary, Box<Node>, Box<Node>),
    And(Vec<Node>),
    Or(Vec<Node>),
    Compare(Box<Node>, Vec<(Comparison, Node)>),
    Conditional {
        test: Box<Node>,
        then: Box<Node>,
        otherwise: Box<Node>,
    },
    Format(Vec<Piece>),
    Call(Box<Call>),
    Lambda(Arc<Lambda>),
    Comprehension(Collection, Arc<Comprehension>),
}

/// A name that the expression does not bind itself.
#[derive(Clone, Debug)]
pub(crate) struct Name {
    pub text: String,
    /// False if it only ever stands for a builtin that is called, or for a class that is tested for.
    pub is_variable: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Call {
    pub function: Node,
    pub positional: Vec<Element>,
    /// One without a name is `**x`.
    pub keywords: Vec<(Option<String>, Node)>,
}

#[derive(Debug)]
pub(crate) struct Lambda {
    pub parameters: Vec<String>,
    /// Those of the last parameters.
    pub defaults: Vec<Node>,
    pub body: Node,
}

/// What a comprehension makes. A dict's element is a pair.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Collection {
    List,
    Set,
    Dict,
    Generator,
}

#[derive(Debug)]
pub(crate) struct Comprehension {
    pub clauses: Vec<Clause>,
    pub element: Node,
}

/// `for target in iterable if condition`.
#[derive(Debug)]
pub(crate) struct Clause {
    pub target: Target,
    /// How many variables the target has.
    pub slots: usize,
    pub iterable: Node,
    pub conditions: Vec<Node>,
}

#[derive(Debug)]
pub(crate) enum Target {
    Slot(usize),
    /// `a, *b`, with the index of the part that takes the rest.
    Parts {
        parts: Vec<Target>,
        starred: Option<usize>,
    },
}

/// A part of an f-string.
#[derive(Clone, Debug)]
pub(crate) enum Piece {
    Text(Vec<u8>),
    Field(Field),
}

/// `{value!conversion:spec}`.
#[derive(Clone, Debug)]
pub(crate) struct Field {
    pub value: Node,
    pub conversion: Option<Conversion>,
    pub spec: Vec<Piece>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Conversion {
    Str,
    Repr,
    Ascii,
}

impl Conversion {
    pub fn from_letter(letter: u8) -> Option<Self> {
        match letter {
            b's' => Some(Self::Str),
            b'r' => Some(Self::Repr),
            b'a' => Some(Self::Ascii),
            _ => None,
        }
    }
}

/// `x` or `*x` in a display.
#[derive(Clone, Debug)]
pub(crate) enum Element {
    One(Node),
    Unpacked(Node),
}

/// `k: v` or `**x` in a display.
#[derive(Clone, Debug)]
pub(crate) enum Entry {
    One(Node, Node),
    Unpacked(Node),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unary {
    Minus,
    Plus,
    Invert,
}

impl Unary {
    /// Its symbol and its special method.
    pub fn spelling(self) -> [&'static str; 2] {
        match self {
            Self::Minus => ["-", "__neg__"],
            Self::Plus => ["+", "__pos__"],
            Self::Invert => ["~", "__invert__"],
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Binary {
    Add,
    Subtract,
    Multiply,
    MatrixMultiply,
    Divide,
    FloorDivide,
    Modulo,
    Power,
    ShiftLeft,
    ShiftRight,
    And,
    Or,
    Xor,
}

impl Binary {
    /// Its symbol, the special method of its left operand, and that of its right one.
    pub fn spelling(self) -> [&'static str; 3] {
        match self {
            Self::Add => ["+", "__add__", "__radd__"],
            Self::Subtract => ["-", "__sub__", "__rsub__"],
            Self::Multiply => ["*", "__mul__", "__rmul__"],
            Self::MatrixMultiply => ["@", "__matmul__", "__rmatmul__"],
            Self::Divide => ["/", "__truediv__", "__rtruediv__"],
            Self::FloorDivide => ["//", "__floordiv__", "__rfloordiv__"],
            Self::Modulo => ["%", "__mod__", "__rmod__"],
            Self::Power => ["** or pow()", "__pow__", "__rpow__"],
            Self::ShiftLeft => ["<<", "__lshift__", "__rlshift__"],
            Self::ShiftRight => [">>", "__rshift__", "__rrshift__"],
            Self::And => ["&", "__and__", "__rand__"],
            Self::Or => ["|", "__or__", "__ror__"],
            Self::Xor => ["^", "__xor__", "__rxor__"],
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Comparison {
    Equal,
    NotEqual,
    Order(Order),
    Is,
    IsNot,
    In,
    NotIn,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Order {
    Less,
    AtMost,
    Greater,
    AtLeast,
}

impl Order {
    /// Its symbol, the special method of its left operand, and that of its right one.
    pub fn spelling(self) -> [&'static str; 3] {
        match self {
            Self::Less => ["<", "__lt__", "__gt__"],
            Self::AtMost => ["<=", "__le__", "__ge__"],
            Self::Greater => [">", "__gt__", "__lt__"],
            Self::AtLeast => [">=", "__ge__", "__le__"],
        }
    }

    /// Whether it holds between two values that are in this order, or in none.
    pub fn holds(self, ordering: Option<Ordering>) -> bool {
        ordering.is_some_and(match self {
            Self::Less => Ordering::is_lt,
            Self::AtMost => Ordering::is_le,
            Self::Greater => Ordering::is_gt,
            Self::AtLeast => Ordering::is_ge,
        })
    }
}

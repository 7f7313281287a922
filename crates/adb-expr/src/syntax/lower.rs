//! From the parser's tree to ours. Whatever cannot be evaluated is refused here, before any run.

use ruff_python_ast::{self as ast, Expr as Ast};
use ruff_text_size::Ranged;

use super::closures::Bound;
use super::{NESTING_LIMIT, Source, literal, too_deep, tree::*};
use crate::{Datum, Error, Result, Text};

pub(super) fn lower(source: Source<'_>, root: &Ast) -> Result<(Node, Vec<Name>)> {
    let mut lowering = Lowering { source, names: Vec::new(), bound: Vec::new(), depth: 0 };
    Ok((lowering.node(root)?, lowering.names))
}

pub(super) struct Lowering<'a> {
    pub source: Source<'a>,
    names: Vec<Name>,
    /// The clauses and lambdas around this place, the innermost last.
    pub bound: Vec<Bound>,
    depth: usize,
}

impl Lowering<'_> {
    pub fn node(&mut self, ast: &Ast) -> Result<Node> {
        self.nested(|this| this.translate(ast))
    }

    pub fn nested(&mut self, lower: impl FnOnce(&mut Self) -> Result<Node>) -> Result<Node> {
        if self.depth > NESTING_LIMIT {
            return Err(too_deep());
        }
        self.depth += 1;
        let node = lower(self);
        self.depth -= 1;
        node
    }

    fn translate(&mut self, ast: &Ast) -> Result<Node> {
        let unsupported = |what: &str| Err(Error::Unsupported(what.into()));
        Ok(match ast {
            Ast::NoneLiteral(_) => Node::Constant(Datum::None),
            Ast::EllipsisLiteral(_) => Node::Constant(Datum::Ellipsis),
            Ast::BooleanLiteral(it) => Node::Constant(Datum::Bool(it.value)),
            Ast::NumberLiteral(it) => Node::Constant(literal::number(&it.value)?),
            Ast::StringLiteral(it) => Node::Constant(literal::string(self.source.text, &it.value)),
            Ast::BytesLiteral(it) => Node::Constant(Datum::Bytes(Text::whole(it.value.bytes().collect::<Vec<_>>()))),
            Ast::Name(it) => self.name(it, true)?,
            Ast::Attribute(it) if self.has_dollar(&it.attr) => {
                return Err(self.invalid(&it.attr, "an attribute cannot begin with `$`"));
            }
            Ast::Attribute(it) => Node::Attribute(self.boxed(&it.value)?, it.attr.to_string()),
            Ast::Subscript(it) => Node::Subscript(self.boxed(&it.value)?, self.boxed(&it.slice)?),
            Ast::Slice(it) => Node::Slice(Box::new([
                self.slice_bound(it.lower.as_deref())?,
                self.slice_bound(it.upper.as_deref())?,
                self.slice_bound(it.step.as_deref())?,
            ])),
            Ast::List(it) => Node::List(self.elements(&it.elts)?),
            Ast::Tuple(it) => Node::Tuple(self.elements(&it.elts)?),
            Ast::Set(it) => Node::Set(self.elements(&it.elts)?),
            Ast::Dict(it) => Node::Dict(self.entries(&it.items)?),
            Ast::UnaryOp(it) => unary(it.op, self.boxed(&it.operand)?),
            Ast::BinOp(it) => Node::Binary(binary(it.op), self.boxed(&it.left)?, self.boxed(&it.right)?),
            Ast::BoolOp(it) if it.op.is_and() => Node::And(self.nodes(&it.values)?),
            Ast::BoolOp(it) => Node::Or(self.nodes(&it.values)?),
            Ast::Compare(it) => {
                let first = self.boxed(&it.left)?;
                let comparisons = it.ops.iter().copied().map(comparison);
                Node::Compare(first, comparisons.zip(self.nodes(&it.comparators)?).collect())
            }
            Ast::If(it) => Node::Conditional {
                then: self.boxed(&it.body)?,
                test: self.boxed(&it.test)?,
                otherwise: self.boxed(&it.orelse)?,
            },
            Ast::Call(it) => self.call(it)?,
            Ast::ListComp(it) => self.comprehension(Collection::List, &it.generators, |this| this.node(&it.elt))?,
            Ast::SetComp(it) => self.comprehension(Collection::Set, &it.generators, |this| this.node(&it.elt))?,
            Ast::Generator(it) => {
                self.comprehension(Collection::Generator, &it.generators, |this| this.node(&it.elt))?
            }
            Ast::DictComp(it) => self.comprehension(Collection::Dict, &it.generators, |this| match &it.key {
                Some(key) => Ok(Node::Tuple(vec![Element::One(this.node(key)?), Element::One(this.node(&it.value)?)])),
                None => unsupported("`**` in a comprehension"),
            })?,
            Ast::FString(it) => Node::Format(self.f_string(&it.value)?),
            Ast::TString(_) => return unsupported("a t-string"),
            Ast::Lambda(it) => self.lambda(it)?,
            Ast::Named(_) => return unsupported("`:=`"),
            Ast::Await(_) => return unsupported("`await`"),
            Ast::Yield(_) | Ast::YieldFrom(_) => return unsupported("`yield`"),
            Ast::Starred(_) => return unsupported("`*` outside a list, tuple or set"),
            Ast::IpyEscapeCommand(_) => return Err(self.invalid(ast, "invalid syntax")),
        })
    }

    fn boxed(&mut self, ast: &Ast) -> Result<Box<Node>> {
        self.node(ast).map(Box::new)
    }

    pub fn nodes(&mut self, asts: &[Ast]) -> Result<Vec<Node>> {
        asts.iter().map(|ast| self.node(ast)).collect()
    }

    fn slice_bound(&mut self, ast: Option<&Ast>) -> Result<Node> {
        ast.map_or(Ok(Node::Constant(Datum::None)), |ast| self.node(ast))
    }

    fn elements(&mut self, asts: &[Ast]) -> Result<Vec<Element>> {
        let element = |ast: &Ast| match ast {
            Ast::Starred(starred) => self.node(&starred.value).map(Element::Unpacked),
            _ => self.node(ast).map(Element::One),
        };
        asts.iter().map(element).collect()
    }

    fn entries(&mut self, items: &[ast::DictItem]) -> Result<Vec<Entry>> {
        let entry = |item: &ast::DictItem| match &item.key {
            Some(key) => Ok(Entry::One(self.node(key)?, self.node(&item.value)?)),
            None => self.node(&item.value).map(Entry::Unpacked),
        };
        items.iter().map(entry).collect()
    }

    pub fn spelling(&self, name: &ast::ExprName) -> String {
        if self.has_dollar(name) { self.source.text[name.range].into() } else { name.id.to_string() }
    }

    pub fn name(&mut self, name: &ast::ExprName, is_variable: bool) -> Result<Node> {
        Ok(self.local(name)?.unwrap_or_else(|| Node::Free(self.free(self.spelling(name), is_variable))))
    }

    /// The index of a free name.
    pub fn free(&mut self, text: String, is_variable: bool) -> usize {
        let index = self.names.iter().position(|known| known.text == text).unwrap_or_else(|| {
            self.names.push(Name { text, is_variable });
            self.names.len() - 1
        });
        self.names[index].is_variable |= is_variable;
        index
    }

    fn has_dollar(&self, name: &impl Ranged) -> bool {
        self.source.text[name.range()].starts_with('$')
    }

    pub fn invalid(&self, place: &impl Ranged, cause: &str) -> Error {
        self.source.invalid(place.start().into(), cause)
    }
}

fn unary(operator: ast::UnaryOp, operand: Box<Node>) -> Node {
    match operator {
        ast::UnaryOp::Not => Node::Not(operand),
        ast::UnaryOp::USub => Node::Unary(Unary::Minus, operand),
        ast::UnaryOp::UAdd => Node::Unary(Unary::Plus, operand),
        ast::UnaryOp::Invert => Node::Unary(Unary::Invert, operand),
    }
}

fn binary(operator: ast::Operator) -> Binary {
    match operator {
        ast::Operator::Add => Binary::Add,
        ast::Operator::Sub => Binary::Subtract,
        ast::Operator::Mult => Binary::Multiply,
        ast::Operator::MatMult => Binary::MatrixMultiply,
        ast::Operator::Div => Binary::Divide,
        ast::Operator::FloorDiv => Binary::FloorDivide,
        ast::Operator::Mod => Binary::Modulo,
        ast::Operator::Pow => Binary::Power,
        ast::Operator::LShift => Binary::ShiftLeft,
        ast::Operator::RShift => Binary::ShiftRight,
        ast::Operator::BitAnd => Binary::And,
        ast::Operator::BitOr => Binary::Or,
        ast::Operator::BitXor => Binary::Xor,
    }
}

fn comparison(operator: ast::CmpOp) -> Comparison {
    match operator {
        ast::CmpOp::Eq => Comparison::Equal,
        ast::CmpOp::NotEq => Comparison::NotEqual,
        ast::CmpOp::Lt => Comparison::Order(Order::Less),
        ast::CmpOp::LtE => Comparison::Order(Order::AtMost),
        ast::CmpOp::Gt => Comparison::Order(Order::Greater),
        ast::CmpOp::GtE => Comparison::Order(Order::AtLeast),
        ast::CmpOp::Is => Comparison::Is,
        ast::CmpOp::IsNot => Comparison::IsNot,
        ast::CmpOp::In => Comparison::In,
        ast::CmpOp::NotIn => Comparison::NotIn,
    }
}

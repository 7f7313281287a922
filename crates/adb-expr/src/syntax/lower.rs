//! From the parser's tree to ours. Whatever cannot be evaluated is refused here, before any run.

use ruff_python_ast::{self as ast, Expr as Ast};
use ruff_text_size::Ranged;

use super::{NESTING_LIMIT, Source, literal, too_deep, tree::*};
use crate::{Datum, Error, Result, Text};

pub(super) fn lower(source: Source<'_>, root: &Ast) -> Result<(Node, Vec<String>)> {
    let mut lowering = Lowering { source, names: Vec::new(), depth: 0 };
    Ok((lowering.node(root)?, lowering.names))
}

pub(super) struct Lowering<'a> {
    pub source: Source<'a>,
    names: Vec<String>,
    depth: usize,
}

impl Lowering<'_> {
    pub fn node(&mut self, ast: &Ast) -> Result<Node> {
        if self.depth > NESTING_LIMIT {
            return Err(too_deep());
        }
        self.depth += 1;
        let node = self.translate(ast);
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
            Ast::Name(it) => self.name(it),
            Ast::Attribute(it) if self.has_dollar(&it.attr) => {
                return Err(self.invalid(&it.attr, "an attribute cannot begin with `$`"));
            }
            Ast::Attribute(it) => Node::Attribute(self.boxed(&it.value)?, it.attr.to_string()),
            Ast::Subscript(it) => Node::Subscript(self.boxed(&it.value)?, self.boxed(&it.slice)?),
            Ast::Slice(it) => Node::Slice(Box::new([
                self.bound(it.lower.as_deref())?,
                self.bound(it.upper.as_deref())?,
                self.bound(it.step.as_deref())?,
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
            Ast::ListComp(_) | Ast::SetComp(_) | Ast::DictComp(_) | Ast::Generator(_) => {
                return unsupported("a comprehension");
            }
            Ast::FString(it) => Node::Format(self.f_string(&it.value)?),
            Ast::TString(_) => return unsupported("a t-string"),
            Ast::Lambda(_) => return unsupported("a lambda"),
            Ast::Named(_) => return unsupported("an assignment"),
            Ast::Await(_) => return unsupported("`await`"),
            Ast::Yield(_) | Ast::YieldFrom(_) => return unsupported("`yield`"),
            Ast::Starred(_) => return unsupported("`*` outside a list, tuple or set"),
            Ast::IpyEscapeCommand(_) => return Err(self.invalid(ast, "invalid syntax")),
        })
    }

    fn boxed(&mut self, ast: &Ast) -> Result<Box<Node>> {
        self.node(ast).map(Box::new)
    }

    fn nodes(&mut self, asts: &[Ast]) -> Result<Vec<Node>> {
        asts.iter().map(|ast| self.node(ast)).collect()
    }

    fn bound(&mut self, ast: Option<&Ast>) -> Result<Node> {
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

    fn name(&mut self, ast: &ast::ExprName) -> Node {
        let name = if self.has_dollar(ast) { &self.source.text[ast.range] } else { ast.id.as_str() };
        if !self.names.iter().any(|known| known == name) {
            self.names.push(name.into());
        }
        Node::Name(name.into())
    }

    fn call(&mut self, call: &ast::ExprCall) -> Result<Node> {
        let callee = &self.source.text[call.func.range()];
        let Some(function) = Builtin::ALL.into_iter().find(|it| it.name() == callee) else {
            return Err(Error::Unsupported(format!("a call of {callee}()")));
        };
        if !call.arguments.keywords.is_empty() {
            return Err(Error::Unsupported(format!("a keyword argument of {callee}()")));
        }
        Ok(Node::Call(function, self.nodes(&call.arguments.args)?))
    }

    fn has_dollar(&self, name: &impl Ranged) -> bool {
        self.source.text[name.range()].starts_with('$')
    }

    fn invalid(&self, place: &impl Ranged, cause: &str) -> Error {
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

//! Calls, some of whose arguments name a function or a class and not a value.

use ruff_python_ast::{self as ast, Expr as Ast};
use ruff_text_size::Ranged;

use super::lower::Lowering;
use super::tree::*;
use crate::{Datum, Result, builtins};

impl Lowering<'_> {
    pub(super) fn call(&mut self, call: &ast::ExprCall) -> Result<Node> {
        let (callee, function) = (&self.source.text[call.func.range()], self.function(&call.func)?);
        let mut positional = Vec::new();
        for (index, argument) in call.arguments.args.iter().enumerate() {
            positional.push(match (callee, index, argument) {
                (.., Ast::Starred(starred)) => Element::Unpacked(self.node(&starred.value)?),
                ("map" | "filter", 0, _) => Element::One(self.function(argument)?),
                ("isinstance" | "issubclass", 1, _) => Element::One(self.classes(argument)?),
                _ => Element::One(self.node(argument)?),
            });
        }
        let mut keywords = Vec::new();
        for ast::Keyword { arg, value, .. } in &call.arguments.keywords {
            let name = arg.as_ref().map(|name| self.source.text[name.range].to_owned());
            let is_function = matches!((callee, name.as_deref()), ("sorted" | "min" | "max", Some("key")));
            keywords.push((name, if is_function { self.function(value)? } else { self.node(value)? }));
        }
        Ok(Node::Call(Box::new(Call { function, positional, keywords })))
    }

    /// Something that is to be called, so that `d.get` is the method even if `d` has that key.
    fn function(&mut self, ast: &Ast) -> Result<Node> {
        match ast {
            Ast::Name(name) => self.name(name, builtins::named(&self.spelling(name)).is_none()),
            _ => Ok(match self.node(ast)? {
                Node::Attribute(owner, name) => Node::Method(owner, name),
                other => other,
            }),
        }
    }

    fn classes(&mut self, ast: &Ast) -> Result<Node> {
        self.nested(|this| {
            let mut all = |asts: &mut dyn Iterator<Item = &Ast>| {
                let class = |ast: &Ast| match ast {
                    Ast::Starred(starred) => this.node(&starred.value).map(Element::Unpacked),
                    Ast::NoneLiteral(_) => Ok(Element::One(Node::Constant(Datum::str("NoneType")))),
                    _ => this.classes(ast).map(Element::One),
                };
                asts.map(class).collect::<Result<_>>().map(Node::Tuple)
            };
            match ast {
                Ast::Tuple(tuple) => all(&mut tuple.elts.iter()),
                Ast::BinOp(union) if union.op == ast::Operator::BitOr => {
                    all(&mut [&*union.left, &*union.right].into_iter())
                }
                _ => this.class(ast),
            }
        })
    }

    /// A name with or without dots, which need not be in scope; or else any expression.
    fn class(&mut self, ast: &Ast) -> Result<Node> {
        let (mut root, mut path) = (ast, Vec::new());
        while let Ast::Attribute(attribute) = root {
            path.insert(0, attribute.attr.to_string());
            root = &attribute.value;
        }
        match root {
            Ast::Name(name) if !self.spelling(name).starts_with('$') && self.local(name)?.is_none() => {
                Ok(Node::ClassName(self.free(self.spelling(name), false), path))
            }
            _ => self.node(ast),
        }
    }
}

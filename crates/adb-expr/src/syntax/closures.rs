//! Comprehensions and lambdas, and the names that they bind.

use std::sync::Arc;

use ruff_python_ast::{self as ast, Expr as Ast};

use super::lower::Lowering;
use super::tree::*;
use crate::{Error, Result};

/// The names of one `for` clause or one lambda.
#[derive(Default)]
pub(super) struct Bound {
    names: Vec<String>,
    /// Those of the clauses after it, which have no value yet or a stale one.
    later: Vec<String>,
}

impl Lowering<'_> {
    /// The variable of an enclosing comprehension or lambda that a name means, if any.
    pub(super) fn local(&self, name: &ast::ExprName) -> Result<Option<Node>> {
        let text = &self.spelling(name);
        for (up, bound) in self.bound.iter().rev().enumerate() {
            if let Some(slot) = bound.names.iter().rposition(|it| it == text) {
                return Ok(Some(Node::Local { up, slot }));
            } else if bound.later.iter().any(|it| it == text) {
                let cause = format!("`{text}` is used before the `for` that sets it; put that `for` first, or rename");
                return Err(self.invalid(name, &cause));
            }
        }
        Ok(None)
    }

    pub(super) fn comprehension(
        &mut self,
        collection: Collection,
        generators: &[ast::Comprehension],
        element: impl FnOnce(&mut Self) -> Result<Node>,
    ) -> Result<Node> {
        let mut targets = Vec::new();
        for generator in generators {
            if generator.is_async {
                return Err(Error::Unsupported("`async for`".into()));
            }
            let mut names = Vec::new();
            targets.push((self.target(&generator.target, &mut names)?, names));
        }
        let (outer, mut clauses) = (self.bound.len(), Vec::new());
        let mut later: Vec<_> = targets.iter().flat_map(|(_, names)| names.clone()).collect();
        for (generator, (target, names)) in generators.iter().zip(targets) {
            let (iterable, slots) = (self.node(&generator.iter)?, names.len());
            later.drain(..slots);
            self.bound.push(Bound { names, later: later.clone() });
            clauses.push(Clause { target, slots, iterable, conditions: self.nodes(&generator.ifs)? });
        }
        let element = element(self)?;
        self.bound.truncate(outer);
        Ok(Node::Comprehension(collection, Arc::new(Comprehension { clauses, element })))
    }

    fn target(&mut self, ast: &Ast, names: &mut Vec<String>) -> Result<Target> {
        match ast {
            Ast::Name(name) => {
                names.push(self.spelling(name));
                Ok(Target::Slot(names.len() - 1))
            }
            Ast::Tuple(ast::ExprTuple { elts, .. }) | Ast::List(ast::ExprList { elts, .. }) => {
                let starred = elts.iter().position(Ast::is_starred_expr);
                let parts = elts.iter().enumerate().map(|(index, part)| match part {
                    Ast::Starred(rest) if starred == Some(index) => self.target(&rest.value, names),
                    _ => self.target(part, names),
                });
                Ok(Target::Parts { parts: parts.collect::<Result<_>>()?, starred })
            }
            _ => Err(self.invalid(ast, "a `for` can set only names, as in `for key, value in`")),
        }
    }

    pub(super) fn lambda(&mut self, lambda: &ast::ExprLambda) -> Result<Node> {
        let (mut parameters, mut defaults) = (Vec::new(), Vec::new());
        if let Some(all) = &lambda.parameters {
            if all.len() > all.args.len() {
                return Err(Error::Unsupported("a lambda with `*`, `**` or `/`".into()));
            }
            for parameter in &all.args {
                parameters.push(self.source.text[parameter.name().range].to_owned());
                defaults.extend(parameter.default().map(|default| self.node(default)).transpose()?);
            }
        }
        self.bound.push(Bound { names: parameters.clone(), ..Bound::default() });
        let body = self.node(&lambda.body)?;
        self.bound.pop();
        Ok(Node::Lambda(Arc::new(Lambda { parameters, defaults, body })))
    }
}

//! From the parser's statements to what each binds, stores and returns.

use std::mem::take;
use std::ops::RangeInclusive;
use std::rc::Rc;

use ruff_python_ast::{self as ast, Expr as Ast, Pattern, Stmt};
use ruff_text_size::{Ranged, TextSize};

use super::*;

type Lines = Option<RangeInclusive<u32>>;

impl Lowering {
    pub(super) fn body(&mut self, body: &[Stmt]) {
        self.nested(|this| body.iter().for_each(|statement| this.read(statement)));
    }

    pub(super) fn finish(mut self) -> Module {
        self.module.statements.push(self.statement.into());
        self.module
    }

    /// Goes on to the statement in a range, which joins the one before if they share a line.
    fn begin(&mut self, start: TextSize, end: TextSize) {
        let (first_line, last_line) = (self.line(start), self.line(end));
        if first_line > self.statement.last_line {
            self.module.statements.push(take(&mut self.statement).into());
            self.statement.first_line = first_line;
        }
        self.statement.last_line = last_line;
    }

    fn lines(&self, body: &[Stmt]) -> Lines {
        Some(self.line(body.first()?.start())..=self.line(body.last()?.end()))
    }

    fn read(&mut self, statement: &Stmt) {
        let start = statement.start();
        match statement {
            Stmt::FunctionDef(it) => {
                self.begin(it.name.start(), it.parameters.end());
                self.function(&it.name, start, Some(&it.parameters), None);
                self.imply(&it.name, Form::Definition(None), &None);
                self.body(&it.body);
            }
            Stmt::ClassDef(it) => {
                self.begin(it.name.start(), it.name.end());
                self.imply(&it.name, Form::Definition(None), &None);
                self.body(&it.body);
            }
            Stmt::For(it) => {
                self.begin(start, it.iter.end());
                self.take_each(&it.iter, Some(&it.target), &it.body);
                self.body(&it.body);
                self.body(&it.orelse);
            }
            Stmt::With(it) => {
                self.begin(start, it.items.last().map_or(start, Ranged::end));
                for item in &it.items {
                    self.take_each(&item.context_expr, item.optional_vars.as_deref(), &it.body);
                }
                self.body(&it.body);
            }
            Stmt::While(it) => {
                self.branch(start, Some(&it.test), &it.body);
                self.body(&it.orelse);
            }
            Stmt::If(it) => {
                self.branch(start, Some(&it.test), &it.body);
                it.elif_else_clauses.iter().for_each(|it| self.branch(it.start(), it.test.as_ref(), &it.body));
            }
            Stmt::Try(it) => self.attempt(it),
            Stmt::Match(it) => self.cases(it),
            _ => {
                self.begin(start, statement.end());
                self.simple(statement);
            }
        }
    }

    fn simple(&mut self, statement: &Stmt) {
        match statement {
            Stmt::Assign(it) => {
                let value = self.root(&it.value);
                it.targets.iter().for_each(|target| self.assign(target, &value, &None));
            }
            Stmt::AnnAssign(ast::StmtAnnAssign { target, value: Some(value), .. }) => {
                let value = self.root(value);
                self.assign(target, &value, &None);
            }
            Stmt::AugAssign(it) => {
                let operands = vec![self.root(&it.target), self.root(&it.value)];
                self.assign(&it.target, &self.implied(Form::Computed(operands), it.range), &None);
            }
            Stmt::Return(ast::StmtReturn { value: Some(value), .. })
            | Stmt::Raise(ast::StmtRaise { exc: Some(value), .. }) => {
                let value = self.root(value);
                self.statement.results.push(value);
            }
            Stmt::Expr(ast::StmtExpr { value, .. }) | Stmt::Assert(ast::StmtAssert { test: value, .. }) => {
                self.root(value);
            }
            Stmt::Import(it) => {
                for ast::Alias { name, asname, .. } in &it.names {
                    // `import a.b` binds `a`.
                    let package = name.split('.').next().unwrap_or_default();
                    let (bound, module) = asname.as_ref().map_or((package, package), |it| (it.as_str(), name.as_str()));
                    let value = self.implied(Form::Import(module.into(), None), name.range);
                    self.bind(bound, value, &None);
                }
            }
            Stmt::ImportFrom(it) => {
                let module = it.module.as_ref().map(ToString::to_string).unwrap_or_default();
                for ast::Alias { name, asname, .. } in &it.names {
                    let form = Form::Import(module.clone(), Some(name.to_string()));
                    self.imply(asname.as_ref().unwrap_or(name), form, &None);
                }
            }
            _ => {}
        }
    }

    fn branch(&mut self, start: TextSize, test: Option<&Ast>, body: &[Stmt]) {
        if let Some(test) = test {
            self.begin(start, test.end());
            let test = self.root(test);
            if self.lines(body).is_some_and(|body| self.statement.has(*body.start())) {
                self.statement.guard = Some(test);
            }
        }
        self.body(body);
    }

    fn take_each(&mut self, source: &Ast, target: Option<&Ast>, body: &[Stmt]) {
        let each = Form::Each(self.root(source));
        if let Some(target) = target {
            self.assign(target, &self.implied(each, source.range()), &self.lines(body));
        }
    }

    fn attempt(&mut self, statement: &ast::StmtTry) {
        self.body(&statement.body);
        for ast::ExceptHandler::ExceptHandler(handler) in &statement.handlers {
            if let Some(name) = &handler.name {
                self.begin(handler.start(), name.end());
                self.imply(name, Form::Caught, &self.lines(&handler.body));
            }
            self.body(&handler.body);
        }
        self.body(&statement.orelse);
        self.body(&statement.finalbody);
    }

    fn cases(&mut self, statement: &ast::StmtMatch) {
        self.begin(statement.start(), statement.subject.end());
        let subject = self.root(&statement.subject);
        for case in &statement.cases {
            self.begin(case.start(), case.pattern.end());
            self.pattern(&case.pattern, subject.clone(), &self.lines(&case.body));
            self.branch(case.start(), case.guard.as_deref(), &case.body);
        }
    }

    fn pattern(&mut self, pattern: &Pattern, value: Rc<Term>, body: &Lines) {
        let part = |this: &Self, form| this.implied(form, value.range.clone());
        let mut inner = Vec::new();
        let name = match pattern {
            Pattern::MatchValue(_) | Pattern::MatchSingleton(_) => None,
            Pattern::MatchStar(it) => it.name.as_ref(),
            Pattern::MatchAs(it) => {
                inner.extend(it.pattern.as_deref().map(|pattern| (pattern, value.clone())));
                it.name.as_ref()
            }
            Pattern::MatchOr(it) => {
                inner.extend(it.patterns.iter().map(|pattern| (pattern, value.clone())));
                None
            }
            Pattern::MatchSequence(it) => {
                let star = it.patterns.iter().position(Pattern::is_match_star);
                inner.extend(it.patterns.iter().zip(self.shares(&value, it.patterns.len(), star)));
                None
            }
            Pattern::MatchMapping(it) => {
                for (key, pattern) in it.keys.iter().zip(&it.patterns) {
                    let item = Form::Item(value.clone(), self.term(key));
                    inner.push((pattern, part(self, item)));
                }
                it.rest.as_ref()
            }
            Pattern::MatchClass(ast::PatternMatchClass { arguments, .. }) => {
                inner.extend(arguments.patterns.iter().map(|it| (it, part(self, Form::Each(value.clone())))));
                let attribute = |name: &ast::Identifier| part(self, Form::Attribute(value.clone(), name.to_string()));
                inner.extend(arguments.keywords.iter().map(|it| (&it.pattern, attribute(&it.attr))));
                None
            }
        };
        if let Some(name) = name {
            self.bind(name, value, body);
        }
        self.nested(|this| inner.into_iter().for_each(|(pattern, value)| this.pattern(pattern, value, body)));
    }

    fn assign(&mut self, target: &Ast, value: &Rc<Term>, body: &Lines) {
        self.unpack(target, value).into_iter().for_each(|(name, value)| self.bind(&name, value, body));
    }

    fn imply(&mut self, name: &ast::Identifier, form: Form, body: &Lines) {
        self.bind(name, self.implied(form, name.range), body);
    }

    fn bind(&mut self, name: &str, value: Rc<Term>, body: &Lines) {
        self.statement.bindings.push(Binding { name: name.into(), value, body: body.clone() });
    }
}

//! From the parser's expressions to terms.

use std::cell::OnceCell;
use std::ops::Range;
use std::rc::Rc;

use ruff_python_ast::{self as ast, Expr as Ast};
use ruff_text_size::{Ranged, TextSize};

use super::*;

/// How deep terms and statements are followed. It is CPython's limit for brackets.
const NESTING_LIMIT: usize = 200;

pub(super) struct Lowering {
    source: Rc<str>,
    /// The offset of each line's end.
    line_ends: Vec<usize>,
    depth: usize,
    pub module: Module,
    /// The one that is being read.
    pub statement: Statement,
}

impl Lowering {
    pub fn new(source: &str) -> Self {
        let line_ends = source.match_indices('\n').map(|(offset, _)| offset).collect();
        Self { source: source.into(), line_ends, depth: 0, module: Module::default(), statement: Statement::default() }
    }

    pub fn line(&self, offset: TextSize) -> u32 {
        self.line_ends.partition_point(|&end| end < offset.to_usize()) as u32 + 1
    }

    /// Goes one level in, unless that is too deep.
    pub fn nested<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.depth += 1;
        let result = (self.depth <= NESTING_LIMIT).then(|| work(self));
        self.depth -= 1;
        result
    }

    /// An outermost expression of the statement.
    pub fn root(&mut self, ast: &Ast) -> Rc<Term> {
        let term = self.term(ast);
        self.statement.terms.push(term.clone());
        term
    }

    /// A term that is not written as an expression, so that its text cannot be evaluated.
    pub fn implied(&self, form: Form, range: impl Into<Range<usize>>) -> Rc<Term> {
        Rc::new(Term { form, source: self.source.clone(), range: range.into(), expression: None.into() })
    }

    pub fn term(&mut self, ast: &Ast) -> Rc<Term> {
        self.nested(|this| this.translate(ast)).unwrap_or_else(|| self.implied(Form::Unknown, ast.range()))
    }

    fn translate(&mut self, ast: &Ast) -> Rc<Term> {
        let form = match ast {
            Ast::Await(ast::ExprAwait { value, .. }) | Ast::Starred(ast::ExprStarred { value, .. }) => {
                return self.term(value);
            }
            Ast::Named(it) => return self.named(it),
            Ast::Name(it) => Form::Name(self.source.get(Range::from(it.range)).unwrap_or(&it.id).into()),
            Ast::Attribute(it) => Form::Attribute(self.term(&it.value), it.attr.to_string()),
            Ast::Subscript(it) if it.slice.is_slice_expr() => Form::Computed(vec![self.term(&it.value)]),
            Ast::Subscript(it) => Form::Item(self.term(&it.value), self.term(&it.slice)),
            Ast::List(ast::ExprList { elts, .. })
            | Ast::Tuple(ast::ExprTuple { elts, .. })
            | Ast::Set(ast::ExprSet { elts, .. }) => Form::Display(self.positional(elts)),
            Ast::Dict(it) => Form::Display(it.items.iter().map(|item| self.dict_entry(item)).collect()),
            Ast::Call(it) => self.call(it),
            Ast::If(it) => Form::Conditional([&it.body, &it.test, &it.orelse].map(|ast| self.term(ast))),
            Ast::BoolOp(it) => Form::FirstThatIs(it.op.is_or(), self.terms(&it.values)),
            Ast::ListComp(ast::ExprListComp { elt, generators, .. })
            | Ast::SetComp(ast::ExprSetComp { elt, generators, .. })
            | Ast::Generator(ast::ExprGenerator { elt, generators, .. }) => self.comprehension(None, elt, generators),
            Ast::DictComp(it) => self.comprehension(it.key.as_deref(), &it.value, &it.generators),
            Ast::UnaryOp(it) if it.operand.is_number_literal_expr() => Form::Literal,
            Ast::UnaryOp(it) => Form::Computed(vec![self.term(&it.operand)]),
            Ast::BinOp(it) => Form::Computed(self.terms([&*it.left, &*it.right])),
            Ast::Compare(it) => Form::Computed(self.terms([&*it.left].into_iter().chain(&it.comparators))),
            Ast::FString(it) => self.interpolated(it.value.elements()),
            Ast::TString(it) => self.interpolated(it.value.elements()),
            Ast::Lambda(it) => {
                let body = Some(self.term(&it.body));
                self.function("<lambda>", it.start(), it.parameters.as_deref(), body.clone());
                Form::Definition(body)
            }
            Ast::Yield(ast::ExprYield { value: Some(value), .. }) => {
                let yielded = self.root(value);
                self.statement.results.push(yielded);
                Form::Unknown
            }
            Ast::YieldFrom(it) => {
                let inner = self.term(&it.value);
                let each = self.implied(Form::Each(inner.clone()), it.value.range());
                self.statement.results.push(each);
                return inner;
            }
            Ast::Yield(_) | Ast::Slice(_) | Ast::IpyEscapeCommand(_) => Form::Unknown,
            Ast::StringLiteral(_)
            | Ast::BytesLiteral(_)
            | Ast::NumberLiteral(_)
            | Ast::BooleanLiteral(_)
            | Ast::NoneLiteral(_)
            | Ast::EllipsisLiteral(_) => Form::Literal,
        };
        Rc::new(Term { form, source: self.source.clone(), range: ast.range().into(), expression: OnceCell::new() })
    }

    fn terms<'a>(&mut self, asts: impl IntoIterator<Item = &'a Ast>) -> Vec<Rc<Term>> {
        asts.into_iter().map(|ast| self.term(ast)).collect()
    }

    fn interpolated<'a>(&mut self, elements: impl Iterator<Item = &'a ast::InterpolatedStringElement>) -> Form {
        Form::Computed(self.terms(elements.filter_map(|element| Some(&*element.as_interpolation()?.expression))))
    }

    fn positional(&mut self, asts: &[Ast]) -> Vec<Entry> {
        let label = |ast: &Ast| if ast.is_starred_expr() { Label::Items } else { Label::Next };
        asts.iter().map(|ast| Entry { label: label(ast), value: self.term(ast) }).collect()
    }

    fn dict_entry(&mut self, item: &ast::DictItem) -> Entry {
        let label = item.key.as_ref().map_or(Label::Entries, |key| Label::Key(self.term(key)));
        Entry { label, value: self.term(&item.value) }
    }

    fn call(&mut self, call: &ast::ExprCall) -> Form {
        let (callee, mut arguments) = (self.term(&call.func), self.positional(&call.arguments.args));
        for keyword in &call.arguments.keywords {
            let label = keyword.arg.as_ref().map_or(Label::Entries, |name| Label::Keyword(name.to_string()));
            arguments.push(Entry { label, value: self.term(&keyword.value) });
        }
        Form::Call(callee, arguments)
    }

    fn named(&mut self, named: &ast::ExprNamed) -> Rc<Term> {
        let value = self.term(&named.value);
        for (name, value) in self.unpack(&named.target, &value) {
            let scope = named.end().to_usize()..usize::MAX;
            self.statement.aliases.push(Alias { name: name.clone(), scope, value: value.clone() });
            self.statement.bindings.push(Binding { name, value, body: None });
        }
        value
    }

    fn comprehension(&mut self, key: Option<&Ast>, element: &Ast, generators: &[ast::Comprehension]) -> Form {
        let head = key.unwrap_or(element).start().to_usize()..element.end().to_usize();
        let end = generators.last().map_or(head.end, |last| last.end().to_usize());
        let (mut iterables, mut conditions) = (Vec::new(), Vec::new());
        for generator in generators {
            let iterable = self.term(&generator.iter);
            let each = self.implied(Form::Each(iterable.clone()), generator.iter.range());
            for (name, value) in self.unpack(&generator.target, &each) {
                for scope in [head.clone(), generator.iter.end().to_usize()..end] {
                    self.statement.aliases.push(Alias { name: name.clone(), scope, value: value.clone() });
                }
            }
            iterables.push(iterable);
            conditions.extend(self.terms(&generator.ifs));
        }
        let (key, element) = (key.map(|key| self.term(key)), self.term(element));
        Form::Comprehension(Comprehension { key, element, iterables, conditions })
    }

    /// The names in a target, each with its share of a value. Items and attributes go to the statement's stores.
    pub fn unpack(&mut self, target: &Ast, value: &Rc<Term>) -> Vec<(String, Rc<Term>)> {
        match target {
            Ast::Name(it) => vec![(it.id.to_string(), value.clone())],
            Ast::Starred(it) => self.unpack(&it.value, value),
            Ast::List(ast::ExprList { elts, .. }) | Ast::Tuple(ast::ExprTuple { elts, .. }) => {
                let shares = self.shares(value, elts.len(), elts.iter().position(Ast::is_starred_expr));
                let unpack = |(target, share)| self.nested(|this| this.unpack(target, &share));
                elts.iter().zip(shares).filter_map(unpack).flatten().collect()
            }
            _ => {
                let target = self.term(target);
                self.statement.stores.push((target, value.clone()));
                Vec::new()
            }
        }
    }

    /// What each of so many targets takes from a sequence, when the one at `star` takes the rest.
    pub fn shares(&self, value: &Rc<Term>, count: usize, star: Option<usize>) -> Vec<Rc<Term>> {
        let form = |index: usize| match star {
            Some(star) if index == star => Form::Computed(vec![value.clone()]),
            Some(star) if index > star => Form::Nth(value.clone(), index as i64 - count as i64),
            _ => Form::Nth(value.clone(), index as i64),
        };
        (0..count).map(|index| self.implied(form(index), value.range.clone())).collect()
    }

    pub fn function(&mut self, name: &str, start: TextSize, list: Option<&ast::Parameters>, body: Option<Rc<Term>>) {
        let mut parameters = Vec::new();
        if let Some(list) = list {
            let positional = list.posonlyargs.len() + list.args.len();
            for (index, it) in list.iter_non_variadic_params().enumerate() {
                let takes = if index < positional { Takes::Position(index) } else { Takes::Keyword };
                let default = it.default.as_deref().map(|default| self.term(default));
                parameters.push(Parameter {
                    name: it.parameter.name.to_string(),
                    line: self.line(it.start()),
                    takes,
                    default,
                });
            }
            for (rest, takes) in [(&list.vararg, Takes::Positions(positional)), (&list.kwarg, Takes::Keywords)] {
                parameters.extend(rest.iter().map(|it| Parameter {
                    name: it.name.to_string(),
                    line: self.line(it.start()),
                    takes,
                    default: None,
                }));
            }
        }
        self.module.functions.push(Function { name: name.into(), first_line: self.line(start), parameters, body });
    }
}

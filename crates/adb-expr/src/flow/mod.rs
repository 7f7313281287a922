//! What a statement of the recorded source reads and writes.
//!
//! A [`Module`] keeps of a file only what tells where a value came from: for each statement the names that it binds,
//! and for each of those a [`Term`] whose shape says which part of the value was read from where.

mod phrase;
mod shape;
mod statements;
mod term;
mod terms;

use std::ops::{Range, RangeInclusive};
use std::rc::Rc;

use ruff_python_ast::token::{Token, TokenKind};
use ruff_python_parser::{Mode, lexer, parse_unchecked};

pub use self::phrase::Phrase;
pub use self::shape::{Shape, WordClass};
pub use self::term::*;
use self::terms::Lowering;
use crate::{Error, Result};

/// The longest file that is read, in bytes.
const LENGTH_LIMIT: usize = 4 << 20;

/// The most tokens in one statement. Each can be a level of the parser's tree.
const TOKEN_LIMIT: usize = 40_000;

/// Enough to drop the parser's tree when each token of the longest statement is a level.
const PARSER_STACK: usize = 64 << 20;

/// One file.
#[derive(Debug, Default)]
pub struct Module {
    /// In order, and with no line in common.
    pub statements: Vec<Rc<Statement>>,
    /// Its functions and lambdas.
    pub functions: Vec<Function>,
}

/// A simple statement or the header of a compound one, with any others that share its lines.
#[derive(Debug, Default)]
pub struct Statement {
    /// Its first line, counted from 1.
    pub first_line: u32,
    /// Its last line, which for a compound statement is that of the header.
    pub last_line: u32,
    /// Its outermost expressions.
    pub terms: Vec<Rc<Term>>,
    /// The test of an `if` or a `while` whose body is on the same line, and so may not have run.
    pub guard: Option<Rc<Term>>,
    /// The names that it gives a value.
    pub bindings: Vec<Binding>,
    /// The items and attributes that it assigns to, each with its value.
    pub stores: Vec<(Rc<Term>, Rc<Term>)>,
    /// What it returns, yields or raises.
    pub results: Vec<Rc<Term>>,
    /// The names that it both binds and reads: the targets of its comprehensions and of `:=`.
    pub aliases: Vec<Alias>,
}

/// A name that a statement gives a value.
#[derive(Debug)]
pub struct Binding {
    /// The name.
    pub name: String,
    /// Its value.
    pub value: Rc<Term>,
    /// For `for`, `with`, `case` and `except`, which bind it only when they go on to these lines.
    pub body: Option<RangeInclusive<u32>>,
}

/// A name that stands for a term within a part of one statement.
#[derive(Debug)]
pub struct Alias {
    name: String,
    scope: Range<usize>,
    value: Rc<Term>,
}

/// A function's signature.
#[derive(Debug)]
pub struct Function {
    /// Its `co_name`.
    pub name: String,
    /// The line of its first decorator, or else of its definition.
    pub first_line: u32,
    /// Its parameters, as they are written.
    pub parameters: Vec<Parameter>,
    /// What a lambda returns.
    pub body: Option<Rc<Term>>,
}

/// One parameter.
#[derive(Debug)]
pub struct Parameter {
    /// Its name.
    pub name: String,
    /// The line on which it is written.
    pub line: u32,
    /// Which arguments it takes.
    pub takes: Takes,
    /// Its default.
    pub default: Option<Rc<Term>>,
}

/// Which arguments a parameter takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Takes {
    /// The one at this index, or the one with its name.
    Position(usize),
    /// The one with its name.
    Keyword,
    /// Those from this index on.
    Positions(usize),
    /// Those with names that no other parameter has.
    Keywords,
}

impl Module {
    /// Reads the text of a file.
    pub fn parse(source: &str) -> Result<Self> {
        check_size(source)?;
        stacker::grow(PARSER_STACK, || {
            let parsed = ruff_python_parser::parse_module(source).map_err(invalid)?;
            let mut lowering = Lowering::new(source);
            lowering.body(parsed.suite());
            Ok(lowering.finish())
        })
    }

    /// The statement that a line belongs to.
    pub fn statement(&self, line: u32) -> Option<&Rc<Statement>> {
        let index = self.statements.partition_point(|statement| statement.last_line < line);
        self.statements.get(index).filter(|statement| statement.has(line))
    }
}

impl Statement {
    /// An expression that the user typed and that [`Expr`](crate::Expr) accepts, as a statement with one result.
    pub fn of_expression(source: &str) -> Result<Self> {
        let source = source.trim();
        check_size(source)?;
        stacker::grow(PARSER_STACK, || {
            // Offsets stay as they are, and every text is taken from `source`.
            let parsed = ruff_python_parser::parse_expression(&source.replace('$', "_")).map_err(invalid)?;
            let mut lowering = Lowering::new(source);
            let term = lowering.root(parsed.expr());
            Ok(Self { results: vec![term], ..lowering.statement })
        })
    }

    /// Whether a line is one of its own.
    pub fn has(&self, line: u32) -> bool {
        (self.first_line..=self.last_line).contains(&line)
    }

    /// Whether it gives a name a value.
    pub fn binds(&self, name: &str) -> bool {
        self.bindings.iter().any(|binding| binding.name == name)
    }

    /// Whether it reads a name that it binds, as `total += x` does.
    pub fn builds_on(&self, name: &str) -> bool {
        let is_it = |term: &&Rc<Term>| matches!(&term.form, Form::Name(read) if read == name);
        self.binds(name) && self.all_terms().iter().any(is_it)
    }

    /// Whether it has a body on its own lines, as `for x in xs: f(x)` does.
    pub fn is_loop(&self) -> bool {
        self.bindings.iter().filter_map(|binding| binding.body.as_ref()).any(|body| self.has(*body.start()))
    }

    /// What a name stands for where a term is written, if the statement itself binds it.
    pub fn alias(&self, name: &str, term: &Term) -> Option<&Rc<Term>> {
        let covering = self.aliases.iter().filter(|it| it.name == name && it.scope.contains(&term.range.start));
        covering.max_by_key(|alias| alias.scope.start).map(|alias| &alias.value)
    }

    /// What a name stands for anywhere in the statement, if the statement itself binds it.
    pub fn any_alias(&self, name: &str) -> Option<&Rc<Term>> {
        self.aliases.iter().find(|alias| alias.name == name).map(|alias| &alias.value)
    }

    /// Every term that is written in it, outermost first.
    pub fn all_terms(&self) -> Vec<&Rc<Term>> {
        let mut all: Vec<_> = self.terms.iter().collect();
        let mut next = 0;
        while let Some(&term) = all.get(next) {
            all.extend(term.children());
            next += 1;
        }
        all
    }
}

/// As many of a file's tokens as can be read; none if it is too large.
fn tokens(source: &str) -> Vec<Token> {
    let read = || parse_unchecked(source, Mode::Module.into()).tokens().to_vec();
    check_size(source).map_or(Vec::new(), |()| stacker::grow(PARSER_STACK, read))
}

fn check_size(source: &str) -> Result<()> {
    if source.len() > LENGTH_LIMIT {
        return Err(Error::Limit(format!("it is over {} MB long", LENGTH_LIMIT >> 20)));
    }
    let (mut lexer, mut tokens) = (lexer::lex(source, Mode::Module), 0);
    while tokens <= TOKEN_LIMIT {
        match lexer.next_token() {
            TokenKind::EndOfFile => return Ok(()),
            TokenKind::Newline => tokens = 0,
            _ => tokens += 1,
        }
    }
    Err(Error::Limit(format!("it has a statement of over {TOKEN_LIMIT} tokens")))
}

fn invalid(error: ruff_python_parser::ParseError) -> Error {
    Error::Syntax(error.error.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each name that a line's statement binds, with the text that gives its value.
    fn bindings(source: &str, line: u32) -> Vec<String> {
        let module = Module::parse(source).unwrap();
        module.statement(line).unwrap().bindings.iter().map(|it| format!("{}: {}", it.name, it.value.text())).collect()
    }

    #[test]
    fn any_line_of_a_statement_finds_it() {
        let source = "a = 1\nb = f(\n    a,\n)\nfor c in (\n    b\n):\n    d = c; e = d\n";
        assert_eq!(bindings(source, 3), ["b: f(\n    a,\n)"]);
        assert_eq!(bindings(source, 6), ["c: b"]);
        assert_eq!(bindings(source, 8), ["d: c", "e: d"]);
    }

    #[test]
    fn a_comprehension_hides_a_name_except_in_its_first_iterable() {
        let statement = Statement::of_expression("[x for x in x]").unwrap();
        let names = statement.all_terms().into_iter().filter(|term| matches!(term.form, Form::Name(_)));
        assert_eq!(Vec::from_iter(names.map(|term| statement.alias("x", term).is_some())), [true, false]);
    }

    #[test]
    fn deep_source_is_read_or_refused() {
        for (open, close) in [("-", ""), ("a+", ""), ("(", ")"), ("[", "]"), ("lambda a,b:", ""), ("", ".a")] {
            let nested = |depth: usize| format!("x = {}y{}\n", open.repeat(depth), close.repeat(depth));
            assert!(Module::parse(&nested(5_000)).is_ok(), "{open}{close}");
            assert!(matches!(Module::parse(&nested(TOKEN_LIMIT)), Err(Error::Limit(_))), "{open}{close}");
        }
        assert!(Module::parse(&format!("x = {}y\n", "-".repeat(TOKEN_LIMIT - 10))).is_ok());
    }
}

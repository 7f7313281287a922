//! From text to a small tree that holds only what can be evaluated.

mod literal;
mod lower;
mod scan;
mod tree;

pub(crate) use self::tree::*;
use crate::{Error, Result};

/// The longest expression, in bytes.
const LENGTH_LIMIT: usize = 20_000;

/// How deep an expression may nest. It is CPython's limit for brackets.
const NESTING_LIMIT: usize = 200;

/// Enough to drop the parser's tree when each byte of the longest expression is a level.
const PARSER_STACK: usize = 32 << 20;

/// An expression's tree, and the variables that it mentions.
pub(crate) fn parse(source: &str) -> Result<(Node, Vec<String>)> {
    let source = source.trim();
    if source.is_empty() {
        return Err(Error::Syntax("an expression is missing".into()));
    }
    if source.len() > LENGTH_LIMIT {
        return Err(Error::Limit(format!("the expression is over {LENGTH_LIMIT} bytes long; shorten it")));
    }
    let python = scan::without_dollars(source)?;
    stacker::grow(PARSER_STACK, || {
        let parsed = ruff_python_parser::parse_expression(&python)
            .map_err(|error| invalid(source, error.location.start().into(), error.error))?;
        lower::lower(source, parsed.expr())
    })
}

fn invalid(source: &str, offset: usize, cause: impl std::fmt::Display) -> Error {
    let column = source.char_indices().take_while(|&(start, _)| start < offset).count() + 1;
    Error::Syntax(format!("{cause} (column {column})"))
}

fn too_deep() -> Error {
    Error::Limit(format!("the expression nests over {NESTING_LIMIT} levels deep; simplify it"))
}

//! From text to a small tree that holds only what can be evaluated.

mod calls;
mod closures;
mod literal;
mod lower;
mod scan;
mod strings;
mod tree;

pub(crate) use self::tree::*;
use crate::{Error, Result, foreign};

/// The longest expression, in bytes.
const LENGTH_LIMIT: usize = 20_000;

/// How deep an expression may nest. It is CPython's limit for brackets.
const NESTING_LIMIT: usize = 200;

/// Enough to drop the parser's tree when each byte of the longest expression is a level.
const PARSER_STACK: usize = 32 << 20;

/// Python as it was typed, with its dollars.
#[derive(Clone, Copy)]
struct Source<'a> {
    text: &'a str,
    /// How many characters were put before what was typed.
    margin: usize,
}

/// An expression's tree, and the free names that it mentions.
pub(crate) fn parse(text: &str) -> Result<(Node, Vec<Name>)> {
    match text.trim() {
        "" => Err(Error::Syntax("an expression is missing".into())),
        text => Source { text, margin: 0 }.parse(),
    }
}

/// The pieces of what would stand between an f-string's quotes, and the free names that they mention.
pub(crate) fn parse_template(body: &str) -> Result<(Vec<Piece>, Vec<Name>)> {
    let quote = if body.contains("'''") { "\"\"\"" } else { "'''" };
    // The space keeps a last quote or backslash from joining the closing quotes.
    let text = format!("f{quote}{body} {quote}");
    let (Node::Format(mut pieces), names) = (Source { text: &text, margin: 1 + quote.len() }).parse()? else {
        return Err(Error::Syntax("a message cannot have both kinds of triple quotes; escape one".into()));
    };
    if let Some(Piece::Text(last)) = pieces.last_mut() {
        last.pop();
    }
    Ok((pieces, names))
}

impl Source<'_> {
    fn parse(self) -> Result<(Node, Vec<Name>)> {
        if self.text.len() > LENGTH_LIMIT {
            return Err(Error::Limit(format!("the expression is over {LENGTH_LIMIT} bytes long; shorten it")));
        }
        scan::check_brackets(self.text)?;
        stacker::grow(PARSER_STACK, || match ruff_python_parser::parse_expression(&scan::without_dollars(self)?) {
            Ok(parsed) => lower::lower(self, parsed.expr()),
            Err(error) => Err(match foreign::operator(self.text, &scan::tokens(self.text)) {
                Some((offset, advice)) => self.invalid(offset, advice),
                None => self.invalid(error.location.start().into(), error.error),
            }),
        })
    }

    fn invalid(self, offset: usize, cause: impl std::fmt::Display) -> Error {
        let before = self.text.char_indices().take_while(|&(start, _)| start < offset).count();
        Error::Syntax(format!("{cause} (column {})", before.saturating_sub(self.margin) + 1))
    }
}

fn too_deep() -> Error {
    Error::Limit(format!("the expression nests over {NESTING_LIMIT} levels deep; simplify it"))
}

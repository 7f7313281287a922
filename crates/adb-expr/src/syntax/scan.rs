//! What must be done before Python's grammar can be applied.

use ruff_python_ast::token::{Token, TokenKind};
use ruff_python_parser::{Mode, lexer, parse_unchecked};
use ruff_text_size::Ranged;

use super::{NESTING_LIMIT, Source, too_deep};
use crate::Result;

/// Refuses brackets that nest too deep.
pub(super) fn check_brackets(text: &str) -> Result<()> {
    let (mut lexer, mut depth) = (lexer::lex(text, Mode::Expression), 0_usize);
    loop {
        match lexer.next_token() {
            TokenKind::Lpar | TokenKind::Lsqb | TokenKind::Lbrace if depth == NESTING_LIMIT => return Err(too_deep()),
            TokenKind::Lpar | TokenKind::Lsqb | TokenKind::Lbrace => depth += 1,
            TokenKind::Rpar | TokenKind::Rsqb | TokenKind::Rbrace => depth = depth.saturating_sub(1),
            TokenKind::EndOfFile => return Ok(()),
            _ => {}
        }
    }
}

/// The tokens of a text that need not be valid, in which `$` counts as a letter.
pub(super) fn tokens(text: &str) -> Vec<Token> {
    parse_unchecked(&text.replace('$', "_"), Mode::Expression.into()).tokens().to_vec()
}

/// Turns each `$name` into `_name`, so that offsets stay as they are. A `$` in a string stays too.
pub(super) fn without_dollars(source: Source<'_>) -> Result<String> {
    let mut python = source.text.to_owned();
    let tokens = if python.contains('$') { tokens(source.text) } else { Vec::new() };
    for token in tokens.iter().filter(|token| token.kind() == TokenKind::Name) {
        let (start, name) = (usize::from(token.start()), &source.text[token.range()]);
        match name.rfind('$') {
            None => {}
            Some(0) if name[1..].starts_with(char::is_alphabetic) => python.replace_range(start..=start, "_"),
            Some(offset) => return Err(source.invalid(start + offset, "`$` must begin a name, as in $state")),
        }
    }
    Ok(python)
}

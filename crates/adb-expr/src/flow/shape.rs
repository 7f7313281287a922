//! How a file looks: the classes of its words, and which lines make one statement or one function.

use std::ops::{Range, RangeInclusive};

use ruff_python_ast::token::{Token, TokenKind};
use ruff_text_size::Ranged;

use super::tokens;

/// The lines of one file. One that is too large to parse has none, and one that is not valid has what could be read.
#[derive(Debug, Default)]
pub struct Shape(Vec<ShapedLine>);

#[derive(Clone, Debug, Default)]
struct ShapedLine {
    words: Vec<(Range<usize>, WordClass)>,
    /// The line on which its statement begins; none for a blank line or a comment between statements.
    statement: Option<u32>,
    /// How many blocks its statement is in.
    depth: usize,
    opening: Option<TokenKind>,
    /// On the first line of a statement, whether it does anything. A bare `else:` and a docstring do not.
    acts: bool,
}

/// What a piece of a line is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WordClass {
    /// A keyword.
    Keyword,
    /// A string, or the fixed part of an f-string.
    Text,
    /// A number, `True`, `False` or `None`.
    Constant,
    /// A comment.
    Comment,
    /// The name after `def` or `class`, or a decorator's.
    Definition,
    /// A name that may be a variable: neither an attribute nor an argument's keyword.
    Variable,
}

impl Shape {
    /// Reads the text of a file.
    pub fn of(source: &str) -> Self {
        let tokens = tokens(source);
        let starts = Vec::from_iter([0].into_iter().chain(source.match_indices('\n').map(|(end, _)| end + 1)));
        let index_of = |offset| starts.partition_point(|&start| start <= offset) - 1;
        let mut lines = vec![ShapedLine::default(); starts.len()];
        let (mut first, mut depth, mut brackets) = (None, 0_usize, 0_usize);
        for (number, token) in tokens.iter().enumerate() {
            let bytes = Range::<usize>::from(token.range());
            let covered = index_of(bytes.start)..=index_of(bytes.end.saturating_sub(1).max(bytes.start));
            match token.kind() {
                TokenKind::Indent => depth += 1,
                TokenKind::Dedent => depth = depth.saturating_sub(1),
                TokenKind::Newline => (first, brackets) = (None, 0),
                TokenKind::Comment | TokenKind::NonLogicalNewline if first.is_none() => {}
                kind => {
                    let keyword = tokens.get(number + 1).filter(|_| kind == TokenKind::Async).map_or(kind, Token::kind);
                    let (statement, opening) = *first.get_or_insert((*covered.start() as u32 + 1, keyword));
                    for line in &mut lines[covered.clone()] {
                        (line.statement, line.depth, line.opening) = (Some(statement), depth, Some(opening));
                    }
                    lines[statement as usize - 1].acts |= !is_inert(opening, kind);
                    brackets += usize::from(kind == TokenKind::Lpar);
                    brackets = brackets.saturating_sub(usize::from(kind == TokenKind::Rpar));
                }
            }
            let is_in_a_call = brackets > 0 && !first.is_some_and(|(_, opening)| is_definition(opening));
            let Some(class) = classify(&tokens, number, is_in_a_call) else { continue };
            for index in covered {
                let (start, end) = (starts[index], starts.get(index + 1).map_or(source.len(), |next| next - 1));
                lines[index].words.push((bytes.start.max(start) - start..bytes.end.min(end) - start, class));
            }
        }
        Self(lines)
    }

    /// The bytes of a line that have a class, in order.
    pub fn words(&self, line: u32) -> &[(Range<usize>, WordClass)] {
        self.line(line).map_or(&[], |line| &line.words)
    }

    /// The first line of the statement that has run if this line has. A line such as `else:` is no step of its own,
    /// and goes with what follows it.
    pub fn deciding_statement(&self, line: u32) -> Option<u32> {
        let mut statements = self.0.get(line.checked_sub(1)? as usize..)?.iter().filter_map(|line| line.statement);
        statements.find(|&first| self.line(first).is_some_and(|line| line.acts))
    }

    /// The lines of the body of the function or the class that begins on a line, with its decorators.
    pub fn body(&self, first_line: u32) -> Option<RangeInclusive<u32>> {
        let numbered = (first_line..).zip(self.0.get(first_line.checked_sub(1)? as usize..)?);
        let mut statements = numbered.filter(|(_, line)| line.statement.is_some());
        let (_, header) = statements.find(|(_, line)| line.opening != Some(TokenKind::At))?;
        header.opening.filter(|&opening| is_definition(opening))?;
        let after = statements.skip_while(|(_, line)| line.statement == header.statement);
        let mut body = after.take_while(|(_, line)| line.depth > header.depth).map(|(number, _)| number);
        let first = body.next()?;
        Some(first..=body.last().unwrap_or(first))
    }

    fn line(&self, line: u32) -> Option<&ShapedLine> {
        self.0.get(line.checked_sub(1)? as usize)
    }
}

fn is_inert(opening: TokenKind, token: TokenKind) -> bool {
    use TokenKind::*;
    matches!((opening, token), (Global | Nonlocal, _) | (Else | Finally, Else | Finally | Colon) | (String, String))
}

fn is_definition(opening: TokenKind) -> bool {
    matches!(opening, TokenKind::Def | TokenKind::Class)
}

fn classify(tokens: &[Token], index: usize, is_in_a_call: bool) -> Option<WordClass> {
    use TokenKind::*;
    let kind_at = |index: Option<usize>| tokens.get(index?).map(Token::kind);
    let (before, after) = (kind_at(index.checked_sub(1)), kind_at(Some(index + 1)));
    let is_decorator = before == Some(At)
        && kind_at(index.checked_sub(2)).is_none_or(|it| matches!(it, Newline | NonLogicalNewline | Indent | Dedent));
    Some(match tokens[index].kind() {
        Comment => WordClass::Comment,
        String | FStringStart | FStringMiddle | FStringEnd | TStringStart | TStringMiddle | TStringEnd => {
            WordClass::Text
        }
        Int | Float | Complex | True | False | None => WordClass::Constant,
        Name if is_decorator || matches!(before, Some(Def | Class)) => WordClass::Definition,
        Name if before != Some(Dot) && !(is_in_a_call && after == Some(Equal)) => WordClass::Variable,
        kind if kind.is_keyword() => WordClass::Keyword,
        _ => return Option::None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const SOURCE: &str = "\
@tool
def quote(items, off=0):
    '''Adds
    up.'''
    if items:
        return total(
            items.é, key=f'{off} é',  # both
        )
    else:

        return None
x = 1
";

    fn words(line: u32) -> Vec<(&'static str, WordClass)> {
        let text = SOURCE.lines().nth(line as usize - 1).unwrap();
        Shape::of(SOURCE).words(line).iter().map(|(bytes, class)| (&text[bytes.clone()], *class)).collect()
    }

    #[test]
    fn attributes_and_keywords_of_arguments_are_no_variables() {
        use WordClass::*;
        let text = |text| (text, Text);
        assert_eq!(words(1), [("tool", Definition)]);
        assert_eq!(words(2)[1..4], [("quote", Definition), ("items", Variable), ("off", Variable)]);
        assert_eq!(words(4), [text("    up.'''")]);
        let line = [("items", Variable), text("f'"), ("off", Variable), text(" é"), text("'"), ("# both", Comment)];
        assert_eq!(words(7), line);
    }

    #[test]
    fn a_line_without_a_step_goes_with_the_next_statement() {
        let shape = Shape::of(SOURCE);
        assert_eq!([3, 5, 8, 9].map(|line| shape.deciding_statement(line)), [5, 5, 6, 11].map(Some));
        assert_eq!([1, 2, 5, 12, 99].map(|line| shape.body(line)), [Some(3..=11), Some(3..=11), None, None, None]);
    }

    #[test]
    fn a_line_that_only_begins_like_one_without_a_step_decides_for_itself() {
        let shape = Shape::of("if x:\n  ','.join(x)\nelse: y\nz");
        assert_eq!([2, 3].map(|line| shape.deciding_statement(line)), [2, 3].map(Some));
    }

    #[test]
    fn only_an_async_def_is_a_definition() {
        let shape = Shape::of("async def f():\n  async with g(key=1):\n    pass");
        assert_eq!([1, 2].map(|line| shape.body(line)), [Some(2..=3), None]);
        assert_eq!(shape.words(2).iter().filter(|(_, class)| *class == WordClass::Variable).count(), 1);
    }

    #[test]
    fn a_file_that_is_not_valid_is_read_as_far_as_it_goes() {
        assert_eq!(Shape::of("def f(:\n  '\n)))").words(1)[0], (0..3, WordClass::Keyword));
    }
}

//! What there is to say at a hit.

use adb_expr::{Datum, Expr};
use adb_trace::Position;

use super::request::Typed;
use crate::digest::digest;
use crate::scope::{View, is_definition};
use crate::{BreakpointKind, Happening, Moment, Reading, Result, Session, Shown, Trigger};

/// How many characters are shown of a value that nobody asked for, in JSON too.
const GLIMPSE: usize = 400;

/// How many variables are shown that nobody asked for.
const MOST_VARIABLES: usize = 12;

/// Which values to show with a hit.
#[derive(Clone, Copy)]
pub enum Values<'a> {
    None,
    /// Those that say most about its kind.
    Telling,
    Of(&'a Typed<Expr>),
}

impl Trigger {
    /// What to show at a stop, which itself has its line and what was returned or raised there.
    pub(crate) fn values_at_a_stop(&self) -> Values<'static> {
        match (self.kind, self.when) {
            (BreakpointKind::Tool | BreakpointKind::Llm | BreakpointKind::State | BreakpointKind::Change, _)
            | (_, Some(Moment::Before)) => Values::Telling,
            _ => Values::None,
        }
    }
}

impl Session {
    pub(crate) fn happening(&self, trigger: &Trigger, position: Position, values: Values<'_>) -> Result<Happening> {
        let view = View::at(&self.timeline, position)?;
        let mut happening = Happening::default();
        match trigger.kind {
            BreakpointKind::Transition => happening.transition = Some(self.transition_at(position)?),
            BreakpointKind::State => happening.changes = self.changed_keys(trigger.name.as_deref(), position)?,
            _ => {}
        }
        match values {
            Values::None => {}
            Values::Of(expression) => happening.values.push(self.read(view, expression, None)?.0),
            Values::Telling => {
                for text in self.telling(trigger, view, &happening)? {
                    // A forged or redacted name is no expression.
                    let Ok(expression) = Typed::expression(&text) else { continue };
                    let reading = self.read(view, &expression, Some(GLIMPSE))?.0;
                    // A running program has no result yet where it is stopped, and a variable can change out of sight.
                    let may_lack = self.timeline.is_growing || trigger.kind == BreakpointKind::Change;
                    happening.values.extend((reading.value.is_some() || !may_lack).then_some(reading));
                }
            }
        }
        Ok(happening)
    }

    /// An expression's value, shown as in any list of values or else cut to a length. Having none is no error.
    pub(super) fn read(
        &self,
        view: View<'_>,
        expression: &Typed<Expr>,
        length: Option<usize>,
    ) -> Result<(Reading, Option<Datum>)> {
        self.timeline.trace.renew_allowance();
        let heap = self.heap();
        let outcome = view.evaluate(&heap, &expression.parsed).and_then(|value| {
            let shown = match length {
                Some(length) => Shown { repr: digest(&heap, &value, length)?, certainty: heap.doubt().into() },
                None => self.show(&value, heap.doubt())?,
            };
            Ok((shown, value))
        });
        self.timeline.check_interrupt()?;
        let reading = |value, missing| Reading { expression: expression.text.clone(), value, missing };
        match outcome {
            Ok((shown, value)) => Ok((reading(Some(shown), None), Some(value))),
            Err(error) if let Some(shown) = Shown::unknown(&error, &heap) => Ok((reading(Some(shown), None), None)),
            Err(error) if error.is_about_a_value() => Ok((reading(None, Some(error.to_string())), None)),
            Err(error) => Err(error),
        }
    }

    /// The expressions that say most about a hit.
    fn telling(&self, trigger: &Trigger, view: View<'_>, happening: &Happening) -> Result<Vec<String>> {
        let names: &[&str] = match (trigger.kind, trigger.when) {
            (BreakpointKind::Line, _) => return self.variables_named(view, trigger.location.source.as_deref()),
            (BreakpointKind::Mark, _) => return self.variables_named(view, None),
            (BreakpointKind::State, _) => {
                let keys = happening.changes.iter().map(|change| self.sights_of_key(view, &change.key));
                return Ok(keys.collect::<Result<Vec<_>>>()?.concat());
            }
            (BreakpointKind::Change, _) => return Ok(Vec::from_iter(trigger.name.clone())),
            (BreakpointKind::Transition, _) => &[],
            (BreakpointKind::Tool, _) => &["$args", "$result"],
            (BreakpointKind::Llm, _) => &["$args[-1]", "$result"],
            (BreakpointKind::Exception | BreakpointKind::Failure, _) | (_, Some(Moment::Error)) => &["$error"],
            (_, Some(Moment::After)) => &["$output"],
            (BreakpointKind::Node, _) => &["$input"],
        };
        Ok(names.iter().map(|&name| name.into()).collect())
    }

    /// The variables that hold data, of those that a line names or else of the frame's own.
    fn variables_named(&self, view: View<'_>, line: Option<&str>) -> Result<Vec<String>> {
        let heap = self.heap();
        let names = match line {
            Some(line) => words(line).map(Into::into).collect(),
            None => Vec::from_iter(view.locals(&heap)?.into_iter().map(|local| local.name)),
        };
        let mut variables = Vec::new();
        for name in names {
            if variables.len() < MOST_VARIABLES
                && !variables.contains(&name)
                && let Ok(Some(value)) = view.python_name(&heap, &name)
                && !is_definition(&heap, &value)?
            {
                variables.push(name);
            }
        }
        Ok(variables)
    }
}

/// The words of a line that may be variables: none after a dot or a quote, and none in its comment.
fn words(line: &str) -> impl Iterator<Item = &str> {
    let code = line.rsplit_once(" # ").map_or(line, |(code, _)| code);
    let pieces = code.split(|letter: char| !(letter.is_alphanumeric() || "_.\"'".contains(letter)));
    pieces.filter_map(|piece| piece.split('.').next()).filter(|word| !word.is_empty() && !word.contains(['"', '\'']))
}

#[cfg(test)]
mod tests {
    #[test]
    fn attributes_keys_and_comments_name_no_variables() {
        let words = super::words(r#"    total += cart.items["n"] * rate(f"{tax}")  # price"#);
        assert_eq!(Vec::from_iter(words), ["total", "cart", "rate", "tax"]);
    }
}

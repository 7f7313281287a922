//! A node's parameter is the state under another name, so what happened to `state['key']` began before the call.

use adb_expr::{Expr, Scope};
use adb_trace::Position;

use super::search::Search;
use crate::Result;
use crate::changes::same;

/// The same part of `$state`.
pub struct InState {
    pub text: String,
    pub expression: Expr,
    /// Where the parameter was given it.
    pub call: Position,
}

impl Search<'_> {
    /// If the expression is a part of a parameter that was given the task's input, and the state had the same then.
    pub fn in_state(&self) -> Result<Option<InState>> {
        let (&[name], [track]) = (&self.expression.names()[..], &self.tracks[..]) else { return Ok(None) };
        let (timeline, heap) = (self.view.timeline, self.session.heap());
        let path = self.text.strip_prefix(name).filter(|path| path.starts_with(['[', '.']));
        let Some((path, home)) = path.zip(self.view.home(name)?) else { return Ok(None) };
        let Some(call) = home.birth() else { return Ok(None) };
        let given = home.read(&timeline.trace, &heap, name, call)?.and_then(|given| given.identity());
        let input = self.view.look_up(&heap, "$input").ok().flatten().and_then(|input| input.identity());
        if given.is_none() || given != input {
            return Ok(None);
        }
        let text = format!("$state{path}");
        let expression = Expr::parse(&text)?;
        let theirs = match Search::new(self.session, self.view, &text, &expression, self.branches) {
            Ok(state) => state.tracks.get(state.current.unwrap_or(0)).map(|it| it.subject.value(&heap, call)),
            Err(error) if error.is_about_a_value() => None,
            Err(error) => return Err(error),
        };
        Ok(match (track.subject.value(&heap, call)?, theirs.transpose()?.flatten()) {
            (Some(ours), Some(theirs)) if same(&heap, &ours, &theirs)? => Some(InState { text, expression, call }),
            _ => None,
        })
    }
}

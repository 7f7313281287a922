//! Breakpoints and watches as the text that sets them again.

use super::Breakpoint;
use crate::{BreakpointId, BreakpointKind, BreakpointRow, Session, Trigger};

/// One breakpoint.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Definition {
    /// Its id.
    pub id: BreakpointId,
    /// The arguments of `break` that set it. One that the user did not set has none.
    pub text: Option<String>,
    /// Whether movements heed it.
    pub enabled: bool,
}

impl Trigger {
    /// The arguments of `break` or `until` for it.
    pub fn definition(&self) -> Option<String> {
        let Self { kind, name, when, location } = self;
        match kind {
            BreakpointKind::Mark | BreakpointKind::Failure => None,
            BreakpointKind::Line => Some(format!("line {}:{}", location.file.as_ref()?, location.line?)),
            &kind => {
                let name =
                    name.as_ref().map(|name| if name.trim() == name { name.clone() } else { format!("\"{name}\"") });
                // Without it, the moment could be taken for the name of a node.
                let on = (name.is_none() && when.is_some()).then_some("on");
                let words = [Some(kind.into()), name.as_deref(), on, when.map(Into::into)];
                Some(Vec::from_iter(words.into_iter().flatten()).join(" "))
            }
        }
    }
}

impl Session {
    /// Every breakpoint, in order.
    pub fn definitions(&self) -> Vec<Definition> {
        let define = |breakpoint: &Breakpoint| {
            let text = breakpoint.trigger.definition().map(|place| place + &breakpoint.settings());
            Definition { id: breakpoint.id, text, enabled: breakpoint.enabled }
        };
        self.breakpoints.all.iter().map(define).collect()
    }

    /// The same as `breakpoints` lists them, but for the program's marks until those have been needed.
    pub fn breakpoint_rows(&self) -> Vec<BreakpointRow> {
        self.breakpoints.all.iter().map(|breakpoint| breakpoint.row(&self.timeline)).collect()
    }

    /// The expression of each watch, in order.
    pub fn watched(&self) -> Vec<String> {
        self.watches.all.iter().map(|watch| watch.expression.text.clone()).collect()
    }
}

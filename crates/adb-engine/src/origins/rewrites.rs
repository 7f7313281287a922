//! Assignments that put back the value that was there. The heap has no change for them, so only the source tells.

use super::execution::Execution;
use super::part::Part;
use super::{Next, Site, Walker};
use crate::changes::is_identical;
use crate::{LinkKind, Result};

impl Walker<'_> {
    /// Follows an execution's assignment to the place of a part, unless a change shows that put the part there.
    pub(super) fn rewritten(&mut self, execution: &Execution, part: &Part) -> Result<Option<Next>> {
        for (target, value) in execution.statement.stores.iter().rev() {
            let Some((owner, key)) = self.access(execution, target)? else { continue };
            let Some(object) = self.value(execution, owner)? else { continue };
            for (depth, step) in part.steps.iter().enumerate() {
                if !step.holder.as_ref().is_some_and(|holder| is_identical(holder, &object))
                    || !step.key.matches(&self.heap(), &key)?
                    || self.passed_guard(execution)? != Some(true)
                {
                    continue;
                }
                if let Some(next) = self.altered(part, execution.positions.start)? {
                    return Ok(Some(next));
                }
                self.chain.push(execution.link(LinkKind::Changed, owner.text(), &part.after(depth)));
                return Ok(Some(Next::Follow(Site::Term(execution.clone(), value.clone()), part.after(depth + 1))));
            }
        }
        Ok(None)
    }
}

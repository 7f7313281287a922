//! Evaluating, with advice about a name that is not in scope.

use adb_expr::{Datum, Expr, Heap};

use super::{GRAPH_NAMES, View};
use crate::suggest::nearest_or;
use crate::{Error, Result};

impl View<'_> {
    /// Evaluates an expression. An unknown name is answered with the nearest ones.
    pub fn evaluate(&self, heap: &Heap<'_>, expression: &Expr) -> Result<Datum> {
        expression.evaluate(heap, self).or_else(|error| Err(self.with_advice(error)?))
    }

    /// The error to show for one that arose here.
    pub fn with_advice(&self, error: adb_expr::Error) -> Result<Error> {
        let adb_expr::Error::Name(name) = error else { return Ok(error.into()) };
        let remedy = match self.place()? {
            Some(_) => "`locals` and `globals` list the names that are",
            None if self.timeline.has_lines => "no code has run yet, so `step` first",
            None => "this trace has no variables, only `$state` and the other `$` names",
        };
        let key = name.trim_start_matches('$');
        let remedy = match self.holder_of(key) {
            Some(holder) => format!("did you mean `{holder}.{key}`?"),
            None if key != name => nearest_or(&name, &GRAPH_NAMES.map(|(name, _)| name), "`help` lists the `$` names"),
            None => nearest_or(&name, &self.names()?, remedy),
        };
        Ok(Error::NotFound(format!("the name `{name}` is not in scope here; {remedy}")))
    }

    /// Refuses the names that will not come into scope later either: a misspelt `$` name, and `null` and its like.
    pub fn vet(&self, names: &[&str]) -> Result<()> {
        let heap = Heap::new(&self.timeline.trace);
        let is_hopeless = |name: &str| match name.starts_with('$') {
            true => GRAPH_NAMES.iter().all(|&(known, _)| known != name),
            false => adb_expr::is_foreign(name) && matches!(self.python_name(&heap, name), Ok(None)),
        };
        match names.iter().find(|name| is_hopeless(name)) {
            Some(name) => self.evaluate(&heap, &Expr::parse(name)?).map(drop),
            None => Ok(()),
        }
    }

    /// The `$` name that has a key here.
    fn holder_of(&self, key: &str) -> Option<&'static str> {
        let heap = Heap::new(&self.timeline.trace);
        ["$args", "$state", "$input"].into_iter().find(|name| {
            matches!(self.graph_name(&heap, name), Ok(Some(holder)) if matches!(heap.get(&holder, key), Ok(Some(_))))
        })
    }
}

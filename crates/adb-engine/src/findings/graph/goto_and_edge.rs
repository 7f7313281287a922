//! `goto-and-edge`: a node chose where to go with a `Command`, and a plain edge led elsewhere as well.

use rustc_hash::FxHashSet;

use super::case::{Case, examine};
use crate::findings::words::quoted;
use crate::findings::{Rule, Sighting};
use crate::routes::{END, Turn, Way};
use crate::{Result, Session, Severity};

pub const RULE: Rule = Rule {
    kind: "goto-and-edge",
    level: Severity::Hint,
    summary: "`Command(goto=…)` and a static edge both fired.",
    fix: "Remove the `add_edge` from that node, and let its `Command` name every way on.",
    find,
};

fn find(session: &Session) -> Result<Vec<Sighting>> {
    // Of a turn from the cache, the trace does not tell who made its `Send`s.
    examine(session, session.routes()?.turns().iter().filter(|turn| turn.task.is_some()), judge)
}

fn judge(case: &Case<'_>, turn: &Turn) -> Result<()> {
    let targets = |way| turn.departures.iter().filter(move |it| it.way == way).map(|it| &it.to);
    let chosen: FxHashSet<_> = targets(Way::Goto).chain(targets(Way::Send(None))).collect();
    let forced = Vec::from_iter(targets(Way::Edge).filter(|to| *to != END && !chosen.contains(to)));
    if chosen.is_empty() || forced.is_empty() {
        return Ok(());
    }
    case.report(case.return_of(turn)?, turn.node.clone(), || {
        Ok(format!(
            "`{}` chose {} with `Command(goto=…)` in step {}, but its static edge to {} fired too: `goto` adds a \
             destination and does not replace edges.",
            turn.node,
            quoted(chosen)?,
            turn.step,
            quoted(forced)?,
        ))
    })
}

//! What each node cost in each run.

use adb_trace::{SpanId, SpanKind};
use rustc_hash::FxHashMap;

use super::{Cost, NodeTotals};
use crate::info::is_user_task;
use crate::{Result, Session};

/// The rows, and the whole. A call counts for the innermost node, and a node's time includes that of those under it.
pub fn totals(sessions: [&Session; 2]) -> Result<(Vec<NodeTotals>, [Cost; 2])> {
    let (mut rows, mut indexes, mut whole) = (Vec::<NodeTotals>::new(), FxHashMap::default(), [Cost::default(); 2]);
    for (side, session) in sessions.into_iter().enumerate() {
        let (timeline, trace) = (&session.timeline, &session.timeline.trace);
        // For each span its row, and whether it is inside a run.
        let mut places = Vec::<(Option<usize>, bool)>::new();
        for (id, span) in (0..).map(SpanId).zip(trace.spans()) {
            let (mut row, is_inside) = span.parent.map_or((None, false), |parent| places[parent.0 as usize]);
            if is_user_task(span) {
                row = Some(*indexes.entry((row, &span.name)).or_insert_with_key(|(outer, name)| {
                    let node = outer.map_or(name.to_string(), |outer| format!("{}/{name}", short(&rows[outer].node)));
                    rows.push(NodeTotals { node, costs: Default::default() });
                    rows.len() - 1
                }));
            }
            places.push((row, is_inside || span.kind == SpanKind::Run));
            trace.renew_allowance();
            let micros = span.end_micros.unwrap_or(trace.metadata().duration_micros).saturating_sub(span.start_micros);
            let (call, is_outermost) = (timeline.model_call(id)?, span.kind == SpanKind::Run && !is_inside);
            let own = row.map(|row| (&mut rows[row].costs[side], is_user_task(span)));
            for (cost, is_timed) in own.into_iter().chain([(&mut whole[side], is_outermost)]) {
                cost.tasks += usize::from(is_user_task(span));
                cost.tool_calls += usize::from(span.kind == SpanKind::Tool);
                cost.micros = cost.micros.saturating_add(if is_timed { micros } else { 0 });
                call.iter().try_for_each(|call| call.count(&session.heap(), &mut cost.tokens))?;
            }
        }
    }
    Ok((rows, whole))
}

/// A graph that calls itself nests without end.
fn short(path: &str) -> String {
    const LONGEST: usize = 200;
    match path.char_indices().nth_back(LONGEST) {
        Some((start, _)) => format!("…{}", &path[start..]),
        None => path.into(),
    }
}

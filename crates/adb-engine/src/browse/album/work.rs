//! What each run, task and call received and gave.

use serde::Serialize;

use super::messages::Exchange;
use super::{Album, Halt, Pool, Ref};
use crate::browse::{StateSteps, Work, WorkKind};
use crate::scope::field;
use crate::{Failure, Result, Session, Tokens};

#[derive(Serialize)]
struct Details {
    /// Its input and output, as rows of values.
    values: Ref,
    error: Option<Failure>,
    tokens: Option<Tokens>,
    exchange: Option<Exchange>,
    /// What a tool gave, as the message that a model would read.
    answer: Option<Ref>,
}

impl Album {
    /// All about one piece of work, each value as its event had it. A step has nothing of its own. This moves the cursor.
    pub fn details(&mut self, session: &mut Session, pool: &mut impl Pool, work: &Work) -> Result<Option<Ref>, Halt> {
        let Some(span) = work.span else { return Ok(None) };
        session.visit(work.end.map_or(work.start, |(end, _)| end))?;
        let (timeline, mut rows) = (&session.timeline, Vec::new());
        let is_model = work.kind == WorkKind::Model;
        let events = [timeline.start_event(span)?, timeline.result_event(span)?, timeline.end_event(span)?];
        let names: [&[&str]; 3] = [&["input", "args", "query"], &["output", "usage"], &["interrupts"]];
        for (event, names) in events.iter().zip(names).filter_map(|(event, names)| Some((event.as_ref()?, names))) {
            for name in names {
                let heap = session.heap();
                if let Some(value) = field(&heap, event, name, 0)? {
                    rows.push(self.row(session, pool, name, &value, heap.doubt())?);
                }
            }
        }
        let result = events[1].as_ref().filter(|_| work.kind == WorkKind::Tool);
        let result = result.map(|event| field(&session.heap(), event, "output", 0)).transpose()?.flatten();
        let answer = result.map(|result| self.letter(session, pool, &result)).transpose()?.map(|(letter, _)| letter);
        let prompt = match is_model.then(|| session.latest_prompt()) {
            Some(Err(error)) if error.is_about_a_value() => None,
            prompt => prompt.transpose()?.filter(|prompt| prompt.position == work.start),
        };
        let details = Details {
            answer,
            values: pool.put_list(&rows)?,
            error: session.error(span)?,
            tokens: is_model.then(|| session.tokens_of(span)).transpose()?.filter(|tokens| tokens.reported > 0),
            exchange: prompt.map(|prompt| self.exchange(session, pool, prompt)).transpose()?,
        };
        pool.put(&details).map(Some)
    }
}

impl Session {
    /// All the steps of a run, unless it has no checkpoint. This moves the cursor to the last position that is its own.
    pub fn steps_of(&mut self, run: &Work) -> Result<Option<StateSteps>> {
        let Some(span) = run.span.filter(|_| run.kind == WorkKind::Run) else { return Ok(None) };
        let end = run.end.map_or(self.timeline.trace.end(), |(end, _)| end);
        self.begin_query()?;
        let Some(last) = self.timeline.checkpoint_before(span, end)? else { return Ok(None) };
        self.visit(last.position)?;
        self.state_steps().map(Some)
    }
}

//! What a movement is after, with how far it has come. On a growing trace it is taken up again at each halt.

use adb_trace::Position;

use crate::breakpoints::{Breakpoint, Passage};
use crate::session::Cursor;
use crate::timeline::Direction;
use crate::{ConditionTrouble, Movement, Reason, Result, Session};

pub enum Goal {
    /// So many more hits of the breakpoints.
    Hits(usize),
    Strides {
        stride: Stride,
        from: Cursor,
        times: usize,
    },
    /// Out of the level that was selected there.
    Exit(Cursor),
    Place {
        place: Box<Breakpoint>,
        from: Position,
        troubles: Vec<ConditionTrouble>,
    },
}

#[derive(Clone, Copy)]
pub enum Stride {
    Step,
    Next,
    Node,
}

impl Session {
    /// The movement to a goal, if the trace has that. Hits of the breakpoints are left to the caller.
    pub(crate) fn approach(&self, goal: &mut Goal, direction: Direction) -> Result<Option<Movement>> {
        let timeline = &self.timeline;
        timeline.take_awaited();
        match goal {
            Goal::Hits(_) => Ok(None),
            Goal::Strides { stride, from, times } => {
                while *times > 0 {
                    timeline.take_awaited();
                    let target = match stride {
                        Stride::Step => timeline.step(from.position, direction)?,
                        Stride::Next => timeline.next(from.position, from.entry, direction)?,
                        Stride::Node => timeline.next_node(from.position, direction),
                    };
                    let Some(target) = target else { return Ok(None) };
                    (*from, *times) = (Cursor::at(timeline, target)?, *times - 1);
                }
                let reason = if matches!(stride, Stride::Node) { Reason::Node } else { Reason::Step };
                self.movement(Some(from.position), direction, reason).map(Some)
            }
            &mut Goal::Exit(from) => {
                let target = timeline.finish(from.position, from.entry, direction)?;
                target.map(|_| self.exit(from, target, direction)).transpose()
            }
            Goal::Place { place, from, troubles } => {
                let (target, met) = Passage::new(timeline, direction, [&mut **place].into_iter()).run(*from, 1)?;
                ConditionTrouble::add(troubles, met.conditions);
                *from = target.map_or(timeline.present(), |target| target - 1);
                let Some(position) = target else { return Ok(None) };
                let hits = vec![self.happening(&place.trigger, position, place.trigger.values_at_a_stop())?];
                let movement = self.movement(target, direction, Reason::Until)?;
                Ok(Some(Movement { hits, conditions: troubles.clone(), ..movement }))
            }
        }
    }

    /// The movement to the trace's edge, for a goal that does not come before it.
    pub(crate) fn overshoot(&self, goal: Goal, direction: Direction) -> Result<Movement> {
        let conditions = match goal {
            Goal::Exit(from) => return self.exit(from, None, direction),
            Goal::Place { troubles, .. } => troubles,
            _ => Vec::new(),
        };
        Ok(Movement { conditions, ..self.movement(None, direction, Reason::End)? })
    }

    fn exit(&self, from: Cursor, target: Option<Position>, direction: Direction) -> Result<Movement> {
        let mut movement = self.movement(target, direction, Reason::Finish)?;
        if direction == Direction::Forward {
            let (edge, _) = self.timeline.edge(from.position, from.entry, direction)?;
            (movement.returned, movement.raised) = self.ending(from.entry, edge)?;
        }
        Ok(movement)
    }
}

impl ConditionTrouble {
    /// Adds the trouble on a later stretch of the way.
    pub(crate) fn add(all: &mut Vec<Self>, later: Vec<Self>) {
        for later in later {
            let Some(known) = all.iter_mut().find(|known| known.breakpoint == later.breakpoint) else {
                all.push(later);
                continue;
            };
            // That of `hit N` covers the whole run each time.
            if (later.first_failed, later.first_uncertain) == (known.first_failed, known.first_uncertain) {
                *known = later;
                continue;
            }
            (known.failed, known.uncertain) = (known.failed + later.failed, known.uncertain + later.uncertain);
            known.first_failed = known.first_failed.or(later.first_failed);
            known.first_uncertain = known.first_uncertain.or(later.first_uncertain);
            known.error = known.error.take().or(later.error);
        }
    }
}

//! All that the page shows at one position.

use adb_engine::browse::TreeKind;
use adb_engine::browse::album::{Album, Halt, Moves, Pool, Ref, Visit};
use adb_engine::{Level, Session};
use adb_text::units;
use adb_trace::{Position, StepKind};
use serde::Serialize;

use super::graph::Graphs;
use super::source::Sources;
use super::store::Store;

/// How many levels of a stack are kept at each of its ends.
const LEVELS: usize = 12;

/// There are thousands of these, so they are arrays. `Trace.moment` in `data.js` has the names of their fields.
#[derive(Serialize)]
struct Moment(Position, [i64; 6], Ref, Ref, Ref, Option<Ref>, Option<Ref>, Option<Ref>, Option<Ref>, Option<u64>);

/// What only an event or another span changes.
#[derive(Serialize)]
struct Scene {
    work: Option<usize>,
    node: Option<String>,
    step: Option<i64>,
    time: String,
    graphs: Ref,
}

/// The position that was added last, for the next to borrow from.
struct Latest {
    position: Position,
    visit: Visit,
    scene: Ref,
    stack: Ref,
}

#[derive(Default)]
pub struct Moments {
    /// Each with its position, in the order in which they were added.
    pub all: Vec<(Position, Ref)>,
    pub sources: Sources,
    graphs: Graphs,
    moves: Moves,
    latest: Option<Latest>,
}

impl Moments {
    /// Forgets what its positions borrow from one another, after the store has taken some of that back.
    pub fn forget(&mut self) {
        (self.graphs, self.moves, self.latest) = Default::default();
        self.sources.forget();
    }

    pub fn add(
        &mut self,
        session: &mut Session,
        album: &mut Album,
        store: &mut Store,
        at: Position,
    ) -> Result<(), Halt> {
        let visit = session.visit(at)?;
        let is_event = matches!(visit.kind, None | Some(StepKind::Event));
        let latest = self.latest.take().filter(|it| it.position + 1 == at && it.visit.span == visit.span && !is_event);
        let (what, scene) = match &latest {
            Some(latest) => (store.put(&(visit.kind.map(<&str>::from), None::<&str>))?, latest.scene),
            None => self.scene(session, store)?,
        };
        let stack = match latest.filter(|it| it.visit.frame == visit.frame && visit.kind == Some(StepKind::Line)) {
            Some(latest) => latest.stack,
            None => stack(store, &session.stack()?)?,
        };
        let moment = Moment(
            at,
            self.moves.from_cursor(session)?.map(|target| target.wrapping_sub(at).cast_signed()),
            what,
            scene,
            stack,
            session.source_without_values()?.map(|view| self.sources.put(store, &view)).transpose()?,
            album.tree(session, store, TreeKind::Variables)?,
            album.tree(session, store, TreeKind::State)?,
            album.conversation(session, store)?,
            visit.frame.map(|frame| frame.0),
        );
        self.all.push((at, store.put_listed(&moment)?));
        self.latest = Some(Latest { position: at, visit, scene, stack });
        Ok(())
    }

    /// With the kind and the name of what happens at the cursor.
    fn scene(&mut self, session: &Session, store: &mut Store) -> Result<(Ref, Ref), Halt> {
        let (situation, work) = (session.situation(session.position())?, session.work_at(session.position())?);
        let graphs = session.graphs()?.into_iter().map(|view| self.graphs.put(store, &view));
        let graphs = graphs.collect::<Result<Vec<_>, _>>()?;
        let (stop, step, time) = (situation.stop, situation.step, units::duration(situation.micros));
        let scene = Scene { work, node: stop.node, step, time, graphs: store.put(&graphs)? };
        Ok((store.put(&(stop.kind, stop.name))?, store.put(&scene)?))
    }
}

/// The innermost level's line is left to the source, so that one stack serves all the lines of a call.
fn stack(store: &mut Store, levels: &[Level]) -> Result<Ref, Halt> {
    let mut rows = Vec::from_iter(levels.iter().map(|Level { index, kind, name, location, .. }| {
        (*kind, name.clone(), location.short_file.as_deref(), location.line.filter(|_| *index > 0))
    }));
    if rows.len() > 2 * LEVELS + 1 {
        let gap = ("gap", units::count(rows.len() - 2 * LEVELS, "more level"), None, None);
        rows.splice(LEVELS..rows.len() - LEVELS, [gap]);
    }
    let rows = rows.iter().map(|row| store.put(row)).collect::<Result<Vec<_>, _>>()?;
    store.put(&rows)
}

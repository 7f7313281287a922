//! Building the tree: the spans that are activities, and between them the nodes that never began.

use adb_trace::{EventKind, Position, Span, SpanId, SpanKind};

use super::{Activity, ActivityId, ActivityKind, Chronicle, Ending};
use crate::info::is_user_task;
use crate::routes::{START, Turn};
use crate::{Result, Session};

impl<'s> Chronicle<'s> {
    pub(super) fn new(session: &'s Session) -> Result<Self> {
        let (timeline, routes) = (&session.timeline, session.routes()?);
        let (activities, of_span, marks, kinds, recent) = Default::default();
        let mut chronicle = Self { session, routes, activities, of_span, marks, kinds, recent };
        let is_mark = |kind| matches!(kind, EventKind::Checkpoint | EventKind::NodeRetry);
        for event in timeline.events(timeline.whole(), is_mark) {
            let event = event?;
            chronicle.marks.entry((event.span, event.kind)).or_default().push(event.position);
        }

        let mut cached = routes.turns().iter().filter(|turn| turn.task.is_none() && turn.node != START).peekable();
        // For each span, the activity that it is or is in. Parents come first.
        let mut owners: Vec<Option<ActivityId>> = Vec::new();
        for (id, span) in (0..).map(SpanId).zip(timeline.trace.spans()) {
            let parent = span.parent.and_then(|parent| *owners.get(parent.0 as usize)?);
            let Some(kind) = kind_of(span) else {
                owners.push(parent);
                continue;
            };
            while let Some(turn) = cached.next_if(|turn| turn.position < span.start) {
                chronicle.add_cached(turn)?;
            }
            owners.push(Some(chronicle.add_span(id, span, kind, parent)));
        }
        cached.try_for_each(|turn| chronicle.add_cached(turn))?;
        chronicle.kinds = chronicle.kinds_seen();
        Ok(chronicle)
    }

    fn add_span(&mut self, id: SpanId, span: &'s Span, kind: ActivityKind, parent: Option<ActivityId>) -> ActivityId {
        let activity = Activity {
            ending: span.outcome.map_or(Ending::Unfinished, Ending::Ended),
            end: span.end,
            end_micros: span.end_micros.map(|end| self.since_epoch(end)),
            step: span.step,
            path: span.path.as_deref(),
            span: Some(id),
            turn: self.routes.of_task(id),
            ..self.place(kind, &span.name, parent, span.start, span.start_micros)
        };
        let own = activity.id;
        self.of_span.insert(id, own);
        self.activities.push(activity);
        own
    }

    fn add_cached(&mut self, turn: &'s Turn) -> Result<()> {
        let micros = self.session.timeline.trace.event(turn.position)?.map_or(0, |event| event.micros);
        let run = self.of_span.get(&turn.run).copied();
        let activity = Activity {
            ending: Ending::Cached,
            end: Some(turn.position),
            end_micros: Some(self.since_epoch(micros)),
            step: Some(turn.step),
            turn: Some(turn),
            ..self.place(ActivityKind::Node, &turn.node, run, turn.position, micros)
        };
        self.activities.push(activity);
        Ok(())
    }

    /// The next activity, as it has just begun under its parent.
    fn place(
        &mut self,
        kind: ActivityKind,
        name: &'s str,
        parent: Option<ActivityId>,
        position: Position,
        micros: u64,
    ) -> Activity<'s> {
        let twin = self.activities.last().filter(|previous| previous.position == position);
        let id = ActivityId { index: self.activities.len(), position, rank: twin.map_or(0, |twin| twin.id.rank + 1) };
        if let Some(parent) = parent {
            self.activities[parent.index].children.push(id);
        }
        let (outer, own_run) = (parent.map(|parent| &self[parent]), (kind == ActivityKind::Run).then_some(id));
        let outer_run = outer.and_then(|outer| outer.run);
        Activity {
            id,
            kind,
            name,
            parent,
            root: outer.map_or(id, |outer| outer.root),
            run: own_run.or(outer_run),
            outermost_run: outer.and_then(|outer| outer.outermost_run).or(own_run),
            depth: outer.map_or(0, |outer| outer.depth) + usize::from(own_run.and(outer_run).is_some()),
            children: Vec::new(),
            ending: Ending::Unfinished,
            position,
            end: None,
            start_micros: self.since_epoch(micros),
            end_micros: None,
            step: None,
            path: None,
            span: None,
            turn: None,
        }
    }
}

fn kind_of(span: &Span) -> Option<ActivityKind> {
    match span.kind {
        SpanKind::Run => Some(ActivityKind::Run),
        SpanKind::Task => is_user_task(span).then_some(ActivityKind::Node),
        SpanKind::Model => Some(ActivityKind::Model),
        SpanKind::Tool => Some(ActivityKind::Tool),
        SpanKind::Retriever => Some(ActivityKind::Retriever),
        SpanKind::Process | SpanKind::Thread | SpanKind::Coroutine | SpanKind::Chain | SpanKind::Embedding => None,
    }
}

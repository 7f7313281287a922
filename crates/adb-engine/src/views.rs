//! The texts that the user's own renderers left in the trace.

use adb_trace::{Event, EventKind};

use crate::scope::field;
use crate::{CustomView, Result, Session};

/// What a renderer is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    /// An outermost graph's state.
    State,
    /// The store that was written last.
    Store,
}

impl Session {
    /// The view at the cursor, if one was made of the latest change.
    pub fn custom_view(&self, subject: Subject) -> Result<Option<CustomView>> {
        let (event, [text, error]) = match subject {
            Subject::State => (self.view().checkpoint().ok(), ["view", "view_error"]),
            Subject::Store => (self.latest_store_view()?, ["store_view", "store_view_error"]),
        };
        let (Some(event), heap) = (event, self.heap()) else { return Ok(None) };
        let read = |name| field(&heap, &event, name, 0)?.map(|it| Ok::<_, crate::Error>(heap.str(&it)?)).transpose();
        let view = CustomView {
            position: event.position,
            text: read(text)?,
            error: read(error)?,
            certainty: heap.doubt().into(),
        };
        Ok(Some(view).filter(|view| view.text.is_some() || view.error.is_some()))
    }

    /// After many writes in a row, the store is rendered at the next checkpoint.
    fn latest_store_view(&self) -> Result<Option<Event>> {
        let (timeline, until, mut latest) = (&self.timeline, self.cursor.position + 1, None::<Event>);
        let has_view = |event: &Event| event.fields.iter().any(|(name, _)| name.starts_with("store_view"));
        for kind in [EventKind::StoreSnapshot, EventKind::StoreWrite, EventKind::Checkpoint] {
            let since = match &latest {
                None if kind == EventKind::Checkpoint => break,
                latest => latest.as_ref().map_or(0, |event| event.position),
            };
            latest =
                timeline.last_event(kind, since..until, |it| kind != EventKind::Checkpoint || has_view(it))?.or(latest);
        }
        Ok(latest)
    }
}

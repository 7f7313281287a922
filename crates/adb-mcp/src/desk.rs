//! Answering calls. A call depends on nothing that came before; the last trace and answer are only kept for speed.

use std::panic::{self, AssertUnwindSafe};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use adb_engine::Session;
use adb_trace::visible;
use serde::Deserialize;
use serde_json::{Map, Value};
use tokio::sync::oneshot;

use crate::error::Result;
use crate::tools::Tool;
use crate::{Folders, Opener, pages};

/// How much is shown of a value in a list of values.
const PREVIEW_LENGTH: usize = 200;

pub struct Call {
    pub tool: &'static Tool,
    pub arguments: Map<String, Value>,
    pub cancellation: Cancellation,
    pub reply: oneshot::Sender<Result<String, String>>,
}

/// Interrupts the sessions that are at work on a call.
#[derive(Clone, Default)]
pub struct Cancellation(Arc<Mutex<Vec<Arc<AtomicBool>>>>);

impl Cancellation {
    pub fn cancel(&self) {
        self.0.lock().iter().flat_map(|flags| flags.iter()).for_each(|flag| flag.store(true, Ordering::Relaxed));
    }

    fn cover(&self, session: &Session) {
        self.0.lock().iter_mut().for_each(|flags| flags.push(session.interrupter()));
    }
}

pub struct Desk<'a> {
    pub folders: Folders,
    open: Opener<'a>,
    cancellation: Cancellation,
    held: Option<(Version, Session)>,
    /// The latest call, with all of its answer.
    answered: Option<((&'static str, Value), String)>,
}

/// A file as it is now.
type Version = (PathBuf, Option<(SystemTime, u64)>);

impl<'a> Desk<'a> {
    pub fn new(folders: Folders, open: Opener<'a>) -> Self {
        Self { folders, open, cancellation: Cancellation::default(), held: None, answered: None }
    }

    pub fn answer(&mut self, Call { tool, arguments, cancellation, reply }: Call) {
        if reply.is_closed() {
            return;
        }
        self.cancellation = cancellation;
        let outcome = match panic::catch_unwind(AssertUnwindSafe(|| self.page_of(tool, arguments))) {
            Ok(outcome) => outcome.map_err(|error| pages::beginning(&visible(&error.to_string())).into()),
            Err(_) => Err(adb_text::BUG.into()),
        };
        _ = reply.send(outcome);
    }

    fn page_of(&mut self, tool: &'static Tool, mut arguments: Map<String, Value>) -> Result<String> {
        let page = Option::deserialize(arguments.remove(pages::ARGUMENT).unwrap_or_default())?.unwrap_or(1);
        let call = (tool.name, Value::Object(arguments));
        let whole = match self.answered.take().filter(|(latest, _)| page > 1 && *latest == call) {
            Some((_, whole)) => whole,
            None => (tool.run)(self, &call.1)?,
        };
        pages::page(&self.answered.insert((call, whole)).1, page)
    }

    /// A session at a position, or at the trace's end.
    pub fn session(&mut self, trace: &str, position: Option<u64>) -> Result<&mut Session> {
        let path = self.folders.resolve(trace)?;
        let version = (path.clone(), path.metadata().ok().and_then(|it| Some((it.modified().ok()?, it.len()))));
        // A trace that is being written grows beside its file.
        let is_current = |(held, session): &(Version, Session)| *held == version && session.info().exit_code.is_some();
        let session = match self.held.take().filter(is_current) {
            Some((_, session)) => session,
            None => self.fresh_session(trace)?,
        };
        self.cancellation.cover(&session);
        let (_, session) = self.held.insert((version, session));
        session.execute(&position.map_or("end".into(), |position| format!("goto {position}")))?;
        session.forget_previous_stop();
        Ok(session)
    }

    pub fn fresh_session(&self, trace: &str) -> Result<Session> {
        let mut session = (self.open)(&self.folders.resolve(trace)?)?;
        session.shorten_values(PREVIEW_LENGTH);
        self.cancellation.cover(&session);
        Ok(session)
    }
}

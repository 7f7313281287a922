//! The conversation with an editor, from `initialize` to `disconnect`.

use std::io;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use serde_json::{Value, json};

use crate::client::Client;
use crate::debuggee::{Debuggee, exception_filters};
use crate::error::{Error, Result, refuse};
use crate::wire::{Received, Request, parse};
use crate::{Configuration, Opener};

pub struct Adapter<'a> {
    client: Client<'a>,
    open: Opener<'a>,
    interrupter: Arc<Interrupter>,
    debuggee: Option<Debuggee>,
    /// An `evaluate` whose Python is still running.
    unanswered: Option<Request>,
}

/// Lets the thread that reads requests end a long search.
#[derive(Default)]
pub struct Interrupter(OnceLock<Arc<AtomicBool>>);

impl Interrupter {
    pub fn overhear(&self, request: &Received) {
        if request.as_ref().is_ok_and(|request| ["pause", "disconnect"].contains(&request.name())) {
            self.set(true);
        }
    }

    fn set(&self, is_wanted: bool) {
        self.0.get().iter().for_each(|flag| flag.store(is_wanted, Ordering::Relaxed));
    }
}

impl<'a> Adapter<'a> {
    pub fn new(client: Client<'a>, open: Opener<'a>, interrupter: Arc<Interrupter>) -> Self {
        Self { client, open, interrupter, debuggee: None, unanswered: None }
    }

    pub fn run(mut self, inbox: &Receiver<Received>) -> io::Result<()> {
        let outcome = self.converse(inbox);
        // There is nobody left to tell if that fails.
        _ = self.debuggee.as_mut().map(|debuggee| debuggee.leave(&Value::Null));
        outcome
    }

    fn converse(&mut self, inbox: &Receiver<Received>) -> io::Result<()> {
        loop {
            let turns = self.debuggee.as_ref().and_then(Debuggee::turns);
            match inbox.recv_timeout(turns.map_or(Duration::MAX, |turns| turns.user)) {
                Ok(Ok(request)) if request.name() == "disconnect" => {
                    let left = self.debuggee.take().map_or(Ok(()), |mut debuggee| debuggee.leave(&request.arguments));
                    return self.client.respond(&request, left.map(|()| Value::Null));
                }
                Ok(Ok(request)) => self.answer(request)?,
                Ok(Err(fault)) => self.client.print("important", &format!("adb has passed over a message: {fault}\n")),
                Err(RecvTimeoutError::Timeout) => self.attend(turns.unwrap_or_default().program)?,
                Err(RecvTimeoutError::Disconnected) => return Ok(()),
            }
            self.client.send_events()?;
        }
    }

    fn answer(&mut self, request: Request) -> io::Result<()> {
        self.interrupter.set(false);
        let was_evaluating = self.debuggee.as_ref().is_some_and(Debuggee::is_evaluating);
        let outcome = guarded(|| self.handle(&request));
        if !was_evaluating && self.debuggee.as_ref().is_some_and(Debuggee::is_evaluating) {
            self.unanswered = Some(request);
            return Ok(());
        }
        self.client.respond(&request, outcome)?;
        // The editor offers to pause only once it has the response to a move.
        if let Some(debuggee) = &mut self.debuggee {
            let outcome = guarded(|| debuggee.make_pending_move(&mut self.client));
            outcome.unwrap_or_else(|error| debuggee.give_up_move(&mut self.client, &error));
        }
        Ok(())
    }

    fn attend(&mut self, patience: Duration) -> io::Result<()> {
        let Some(debuggee) = &mut self.debuggee else { return Ok(()) };
        self.interrupter.set(false);
        let outcome = guarded(|| debuggee.attend(&mut self.client, patience));
        match self.unanswered.take_if(|_| !debuggee.is_evaluating()) {
            Some(request) => {
                self.client.respond(&request, outcome.map(|text| json!({"result": text, "variablesReference": 0})))
            }
            None => {
                outcome.err().iter().for_each(|error| debuggee.give_up_move(&mut self.client, error));
                Ok(())
            }
        }
    }

    fn handle(&mut self, request: &Request) -> Result<Value> {
        let none = json!({});
        let arguments = if request.arguments.is_null() { &none } else { &request.arguments };
        match (request.name(), &mut self.debuggee) {
            _ if !arguments.is_object() => refuse("`arguments` must be an object"),
            ("initialize", _) => {
                self.client.manner = parse(arguments)?;
                Ok(capabilities())
            }
            ("launch" | "attach", Some(_)) => refuse("this adapter has a session already; start another `adb dap`"),
            (name @ ("launch" | "attach"), None) => {
                let configuration: Configuration = parse(arguments)?;
                let subject = configuration.subject(name == "attach")?;
                let session = (self.open)(subject, &configuration).map_err(Error::Refused)?;
                _ = self.interrupter.0.set(session.interrupter());
                self.debuggee = Some(Debuggee::new(session, &configuration, &mut self.client));
                self.client.tell("initialized", Value::Null);
                Ok(Value::Null)
            }
            (name, Some(debuggee)) => debuggee.handle(&mut self.client, name, arguments),
            (name, None) => refuse(format!("`{name}` has nothing to work on; send `launch` or `attach` first")),
        }
    }
}

/// A fault in adb costs one request, not the user's position and breakpoints.
fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| refuse(adb_text::BUG))
}

fn capabilities() -> Value {
    json!({
        "supportsConfigurationDoneRequest": true,
        "supportsStepBack": true,
        "supportsConditionalBreakpoints": true,
        "supportsHitConditionalBreakpoints": true,
        "supportsLogPoints": true,
        "supportsFunctionBreakpoints": true,
        "supportsDataBreakpoints": true,
        "exceptionBreakpointFilters": exception_filters(),
        "supportsExceptionFilterOptions": true,
        "supportsExceptionInfoRequest": true,
        "supportsEvaluateForHovers": true,
        "supportsClipboardContext": true,
        "supportsCompletionsRequest": true,
        "completionTriggerCharacters": [".", "$", " "],
        "supportsDelayedStackTraceLoading": true,
        "supportsLoadedSourcesRequest": true,
        "supportsRestartRequest": true,
        "supportTerminateDebuggee": true,
    })
}

//! An open session, with what the editor knows of it.

mod breakpoints;
mod console;
mod handles;
mod moving;
mod output;
mod settings;
mod sources;
mod stack;
mod variables;

use adb_engine::live::Turns;
use adb_engine::{ProgramState, Session};
use serde_json::Value;

pub use self::breakpoints::exception_filters;
use self::breakpoints::{Breakpoints, Group};
use self::handles::Handles;
use self::moving::Move;
use self::output::Printed;
use self::sources::Sources;
use self::stack::Frame;
use self::variables::Container;
use crate::Configuration;
use crate::client::Client;
use crate::error::{Result, refuse};
use crate::wire::parse;

pub struct Debuggee {
    session: Session,
    configuration: Configuration,
    sources: Sources,
    breakpoints: Breakpoints,
    frames: Handles<Frame>,
    containers: Handles<Container>,
    printed: Printed,
    /// What to do at the start, and after a restart.
    opening: Move,
    /// The move that has been agreed to and not yet made.
    pending: Option<Move>,
    /// Whether the editor has been told of a stop, and has neither asked nor been told to go on since.
    seems_stopped: bool,
    /// Whether the editor has asked for a move, as it does once its breakpoints are set. It expects no stop before.
    has_begun: bool,
}

impl Debuggee {
    pub fn new(mut session: Session, configuration: &Configuration, client: &mut Client<'_>) -> Self {
        session.shorten_values(adb_text::PREVIEW_LENGTH);
        session.follow_program();
        client.say(|page| adb_text::overview::warnings(page, &session.info()));
        let (opening, sources) = (Move::opening(&session, configuration), Sources::new(configuration));
        let (breakpoints, frames, containers, printed, pending) = Default::default();
        Self {
            session,
            configuration: configuration.clone(),
            sources,
            breakpoints,
            frames,
            containers,
            printed,
            opening,
            pending,
            seems_stopped: false,
            has_begun: false,
        }
    }

    pub fn handle(&mut self, client: &mut Client<'_>, request: &str, arguments: &Value) -> Result<Value> {
        let manner = client.manner;
        match request {
            "configurationDone" => Ok(self.agree_to(self.opening.clone())),
            "restart" => self.restart(client, &arguments["arguments"]),
            "continue" => self.resume("continue"),
            "reverseContinue" => self.resume("reverse-continue"),
            "next" => self.step("next", parse(arguments)?),
            "stepBack" => self.step("reverse-next", parse(arguments)?),
            "stepIn" => self.step("step", parse(arguments)?),
            "stepOut" => self.step("finish", parse(arguments)?),
            "pause" => self.pause(client),
            "setBreakpoints" => self.set_lines(manner, parse(arguments)?),
            "setFunctionBreakpoints" => Ok(self.set_functions(parse(arguments)?)),
            "setExceptionBreakpoints" => Ok(self.set_exceptions(parse(arguments)?)),
            "dataBreakpointInfo" => self.describe_data(parse(arguments)?),
            "setDataBreakpoints" => Ok(self.set_data(parse(arguments)?)),
            "threads" => Ok(self.threads()),
            "stackTrace" => self.stack_trace(manner, parse(arguments)?),
            "exceptionInfo" => self.exception(),
            "scopes" => self.scopes(parse(arguments)?),
            "variables" => self.variables(parse(arguments)?),
            "evaluate" => self.evaluate(client, parse(arguments)?),
            "completions" => self.completions(manner, parse(arguments)?),
            "loadedSources" => Ok(self.sources.list(&self.session)),
            "source" => self.sources.content(&self.session, parse(arguments)?),
            _ => refuse(format!("adb has no request `{request}`; its answer to `initialize` says what it can do")),
        }
    }

    pub fn turns(&self) -> Option<Turns> {
        self.session.turns().filter(|_| self.has_begun)
    }

    pub fn is_evaluating(&self) -> bool {
        self.state() == Some(ProgramState::Evaluating)
    }

    /// Ends a program that adb has started, unless the editor asks to leave it running.
    pub fn leave(&mut self, arguments: &Value) -> Result<()> {
        match self.session.execute(if arguments["terminateDebuggee"] == false { "detach" } else { "stop" }) {
            // Otherwise there was no program, or it has just ended by itself.
            Err(error) if self.session.is_growing() => Err(error.into()),
            _ => Ok(()),
        }
    }

    fn state(&self) -> Option<ProgramState> {
        self.session.program().map(|program| program.state)
    }
}

//! Moves, and the events that tell where they end.

use std::time::Duration;

use adb_engine::{BreakpointKind, Movement, ProgramState, Reason, Reply, Session, Stop, Tense};
use serde::Deserialize;
use serde_json::{Value, json};

use super::stack::Thread;
use super::variables::shown;
use super::{Debuggee, Group};
use crate::Configuration;
use crate::client::{Client, text_of};
use crate::error::{Error, Result};
use crate::wire::parse;

#[derive(Clone)]
pub enum Move {
    Command(String),
    /// What a program does first.
    Begin,
    /// To the first hit of a breakpoint, or else where the trace has most to show.
    Open,
    FirstLine,
}

impl Move {
    pub fn opening(session: &Session, configuration: &Configuration) -> Self {
        match configuration.position {
            _ if session.program().is_some() => Self::Begin,
            Some(position) => Self::Command(format!("goto {position}")),
            None if configuration.stop_on_entry => Self::FirstLine,
            None => Self::Open,
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Stepping {
    thread_id: Thread,
}

impl Debuggee {
    pub(super) fn agree_to(&mut self, movement: Move) -> Value {
        (self.pending, self.has_begun) = (Some(movement), true);
        Value::Null
    }

    pub(super) fn resume(&mut self, command: &str) -> Result<Value> {
        self.go_on(command);
        Ok(json!({"allThreadsContinued": true}))
    }

    /// A step goes on from where its thread was last, whichever frame the editor has been looking at.
    pub(super) fn step(&mut self, command: &str, Stepping { thread_id }: Stepping) -> Result<Value> {
        self.session.turn_to(thread_id.task())?;
        Ok(self.go_on(command))
    }

    /// After such a request, the editor takes the program to be running without being told.
    fn go_on(&mut self, command: &str) -> Value {
        self.seems_stopped = false;
        self.agree_to(Move::Command(command.into()))
    }

    pub(super) fn restart(&mut self, client: &mut Client<'_>, latest: &Value) -> Result<Value> {
        if !latest.is_null() && parse::<Configuration>(latest)? != self.configuration {
            client.print("important", "A restart keeps the configuration. To use the changed one, stop and start.\n");
        }
        if self.session.program().is_some() {
            return Ok(self.agree_to(Move::Command("restart".into())));
        }
        self.session.execute("start")?;
        Ok(self.agree_to(self.opening.clone()))
    }

    /// A search in a trace has been interrupted by now, and has reported its own stop.
    pub(super) fn pause(&mut self, client: &mut Client<'_>) -> Result<Value> {
        if matches!(self.state(), Some(ProgramState::Running | ProgramState::Evaluating)) {
            let reply = self.session.pause()?;
            self.report(client, &reply)?;
        }
        Ok(Value::Null)
    }

    pub fn make_pending_move(&mut self, client: &mut Client<'_>) -> Result<()> {
        let (reply, is_entry) = match self.pending.take() {
            None => return Ok(()),
            Some(Move::Command(command)) => (self.session.execute(&command)?, false),
            Some(Move::Begin) => (self.session.begin()?, false),
            Some(Move::FirstLine) => (self.session.execute("step")?, true),
            Some(Move::Open) => (self.open(client)?, true),
        };
        match reply {
            Reply::Moved(movement) if is_entry && movement.stop.reason != Reason::Breakpoint => {
                self.tell_stop(client, &movement.stop, "entry", None)
            }
            reply => self.report(client, &reply),
        }
    }

    fn open(&mut self, client: &mut Client<'_>) -> Result<Reply> {
        if let Reply::Moved(movement) = self.session.execute("continue")?
            && movement.stop.reason == Reason::Breakpoint
        {
            return Ok(Reply::Moved(movement));
        }
        self.session.execute("start")?;
        let findings = self.session.findings()?.clone();
        client.say(|page| adb_text::findings::report(page, &findings, |it| Some(format!("goto {}", it.position))));
        let position = self.session.point_of_interest(&findings.findings);
        Ok(self.session.execute(&position.map_or("step".into(), |position| format!("goto {position}")))?)
    }

    /// The editor waits for a stop, unless the program is running.
    pub fn give_up_move(&mut self, client: &mut Client<'_>, error: &Error) {
        client.print("important", &format!("{error}\n"));
        if self.state() != Some(ProgramState::Running) && self.tell_stop_here(client).is_err() {
            self.send_stop(client, json!({"reason": "pause", "threadId": Thread::of(None), "allThreadsStopped": true}));
        }
    }

    /// Waits a moment for the program. Gives the answer to an `eval`, if that is what has come.
    pub fn attend(&mut self, client: &mut Client<'_>, patience: Duration) -> Result<String> {
        match self.session.wait(patience)? {
            Some(reply @ Reply::Answer { .. }) => {
                self.tell_stop_here(client)?;
                return Ok(text_of(|page| adb_text::reply(page, &reply)).trim_end().into());
            }
            Some(reply) => self.report(client, &reply)?,
            None => self.printed.catch_up(&self.session, client)?,
        }
        Ok(String::new())
    }

    /// Tells what a move or the program has come to.
    fn report(&mut self, client: &mut Client<'_>, reply: &Reply) -> Result<()> {
        self.printed.catch_up(&self.session, client)?;
        match reply {
            Reply::Moved(movement) => {
                client.say(|page| adb_text::on_the_way(page, movement));
                client.say(|page| {
                    adb_text::live::cause(movement).iter().for_each(|it| _ = page.wrap(adb_text::PLAIN, it))
                });
            }
            reply => client.say(|page| adb_text::reply(page, reply)),
        }
        self.tell_standing(client, reply)
    }

    /// The same without words.
    pub(super) fn tell_standing(&mut self, client: &mut Client<'_>, reply: &Reply) -> Result<()> {
        self.breakpoints.tell_changes(&self.session, client);
        self.printed.tell_exit(&self.session, client);
        match reply {
            Reply::Moved(movement) => {
                self.tell_stop(client, &movement.stop, self.reason_for(movement), exception_in(movement))
            }
            _ if self.state() == Some(ProgramState::Running) => {
                self.forget_stop();
                self.tell_continued(client);
                Ok(())
            }
            Reply::Underway { .. } => Ok(()),
            _ => self.tell_stop_here(client),
        }
    }

    fn tell_stop_here(&mut self, client: &mut Client<'_>) -> Result<()> {
        let stop = self.session.situation(self.session.position())?.stop;
        self.tell_stop(client, &stop, "pause", None)
    }

    fn tell_stop(&mut self, client: &mut Client<'_>, stop: &Stop, reason: &str, text: Option<String>) -> Result<()> {
        self.forget_stop();
        self.printed.catch_up(&self.session, client)?;
        let remark = match (stop.reason, stop.tense) {
            (Reason::Input, _) => ", waiting for input",
            (Reason::Turn, _) => ", waiting for a message",
            (Reason::End, _) => ", the end",
            (_, Some(Tense::Past)) => ", in the past",
            (_, Some(Tense::Present)) => ", the present",
            (Reason::Start, _) => ", the start",
            (_, None) => "",
        };
        let hits = self.breakpoints.known_to_editor(&stop.breakpoints);
        let body = json!({
            "reason": reason,
            "description": format!("At @{}{remark}", stop.position),
            "text": text,
            "threadId": Thread::of(stop.task),
            "allThreadsStopped": true,
            "hitBreakpointIds": Some(hits).filter(|hits| !hits.is_empty()),
        });
        self.send_stop(client, body);
        Ok(())
    }

    /// nvim-dap answers a second stop in another thread by continuing, which would let a live program run on.
    fn send_stop(&mut self, client: &mut Client<'_>, body: Value) {
        if self.seems_stopped {
            self.tell_continued(client);
        }
        self.seems_stopped = true;
        client.tell("stopped", body);
    }

    fn tell_continued(&mut self, client: &mut Client<'_>) {
        self.seems_stopped = false;
        client.tell("continued", json!({"threadId": Thread::of(None), "allThreadsContinued": true}));
    }

    fn forget_stop(&mut self) {
        self.frames.clear();
        self.containers.clear();
    }

    fn reason_for(&self, Movement { stop, .. }: &Movement) -> &'static str {
        let Some(&first) = stop.breakpoints.first() else {
            return match stop.reason {
                Reason::Step | Reason::Finish | Reason::Node => "step",
                Reason::Pause | Reason::Timeout | Reason::Input | Reason::Turn | Reason::Start | Reason::End => "pause",
                _ => "goto",
            };
        };
        let kind = self.session.triggers().find(|&(id, ..)| id == first).map(|(_, trigger, _)| trigger.kind);
        match (self.breakpoints.group_of(first), kind) {
            (Some(Group::Exceptions), _) | (_, Some(BreakpointKind::Exception | BreakpointKind::Failure)) => {
                "exception"
            }
            (Some(Group::Functions), _) => "function breakpoint",
            (Some(Group::Data), _) => "data breakpoint",
            _ => "breakpoint",
        }
    }
}

fn exception_in(movement: &Movement) -> Option<String> {
    movement.raised.as_ref().map(|failure| shown(&failure.exception.repr, failure.exception.certainty))
}

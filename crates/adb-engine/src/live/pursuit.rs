//! Letting the program run to a goal, and deciding at each halt whether it is there.

use std::time::{Duration, Instant};

use adb_link::{Cause, News, Order, Site, Trap};
use adb_trace::Position;

use super::{Live, Phase, STILL_EVALUATING, Tidings};
use crate::breakpoints::{Met, Passage};
use crate::goals::Goal;
use crate::session::Cursor;
use crate::timeline::Direction::Forward;
use crate::{ConditionTrouble, Error, Movement, Reason, Reply, Result, Session};

/// How often a running program's trace is read for a front end that follows it, and for what share of the time at most.
const LOOK_INTERVAL: Duration = Duration::from_millis(50);
const LOOK_SHARE: u32 = 5;

/// How long a command waits for a running program's trace. One that is frozen gives none.
const SAVE_PATIENCE: Duration = Duration::from_secs(1);

/// How many entries of a chat one movement brings.
const CHAT_ENTRIES: usize = 1000;

pub struct Pursuit {
    pub goal: Goal,
    origin: Position,
    /// The steps that would settle the goal.
    awaited: Vec<Site>,
    troubles: Vec<ConditionTrouble>,
    pub deadline: Option<Instant>,
    /// Why the next halt is a stop in any case.
    pub stop: Option<Reason>,
    /// Whether the program has been told to halt.
    is_halting: bool,
    /// Whether it ends before the first turn of a chat.
    pub is_loading: bool,
}

impl Pursuit {
    pub fn new(goal: Goal, origin: Position) -> Self {
        let (awaited, troubles, deadline, stop, is_halting, is_loading) = Default::default();
        Self { goal, origin, awaited, troubles, deadline, stop, is_halting, is_loading }
    }

    /// The recording has gone on in a new file, where a frame that was being stepped has another id.
    pub fn start_afresh(&mut self) {
        self.origin = 0;
        match &mut self.goal {
            Goal::Hits(_) => {}
            Goal::Place { from, .. } => *from = 0,
            _ => (self.goal, self.stop) = (Goal::Hits(1), Some(Reason::Pause)),
        }
    }
}

impl Session {
    /// Lets the program run on to a goal that [`approach`](Self::approach) has just not found.
    pub(crate) fn pursue(&mut self, goal: Goal, troubles: Vec<ConditionTrouble>) -> Result<Reply> {
        let (origin, present) = (self.cursor.position, self.timeline.present());
        let pursuit = Pursuit { awaited: self.timeline.take_awaited(), troubles, ..Pursuit::new(goal, origin) };
        let live = self.live()?;
        match live.phase {
            Phase::Evaluating(_) => return Err(Error::Program(STILL_EVALUATING.into())),
            Phase::Held(Cause::Turn) if live.first_turn.is_none() => {
                return self.walk(self.movement(Some(present), Forward, Reason::Turn)?, origin, Forward);
            }
            Phase::Running if origin == present => {}
            _ => (live.checked, live.logged) = (present, origin),
        }
        let text = live.first_turn.take_if(|_| live.phase == Phase::Held(Cause::Turn));
        self.set_out(pursuit, text)
    }

    /// Starts a pursuit's clock, and the program. `text` is the next turn of its chat.
    pub(super) fn set_out(&mut self, pursuit: Pursuit, text: Option<String>) -> Result<Reply> {
        let live = self.live()?;
        (live.pursuit, live.unclaimed) = (Some(Pursuit { deadline: live.deadline(), ..pursuit }), None);
        if live.phase == Phase::Running {
            // What it awaits may come before the program hears of that.
            self.arm()?;
            self.live()?.ask_for_trace();
        } else {
            self.go_on(text)?;
        }
        Ok(Reply::Underway { logs: Vec::new() })
    }

    fn go_on(&mut self, text: Option<String>) -> Result<()> {
        self.arm()?;
        let live = self.live()?;
        live.program.order(text.map_or(Order::Resume, Order::Say));
        (live.phase, live.next_look) = (Phase::Running, Some(Instant::now() + LOOK_INTERVAL));
        Ok(())
    }

    pub(super) fn arm(&mut self) -> Result<()> {
        let (mut traps, mut pursuit) = (self.traps()?, self.live()?.pursuit.take());
        let own = match &mut pursuit {
            Some(Pursuit { goal: Goal::Place { place, .. }, .. }) => self.traps_of(place),
            Some(Pursuit { goal: Goal::Hits(_), .. }) | None => Ok(Vec::new()),
            Some(Pursuit { awaited, .. }) => Ok(awaited.iter().cloned().map(Trap::from).collect()),
        };
        let live = self.live()?;
        live.pursuit = pursuit;
        traps.extend(own?);
        // A program that is running has passed more hits than were counted here, so it has to ask at the next.
        let uncounted = Vec::from_iter(traps.iter().map(|trap| Trap { skip: 0, ..trap.clone() }));
        match live.phase {
            Phase::Running if uncounted == live.armed => {}
            Phase::Running => live.program.order(Order::Arm(uncounted.clone())),
            _ => live.program.order(Order::Arm(traps)),
        }
        live.armed = uncounted;
        Ok(())
    }

    /// Attends to the program for about so long. Gives the reply that [`Reply::Underway`] has put off, a stop that came
    /// by itself, or another `Underway` with messages.
    pub fn wait(&mut self, patience: Duration) -> Result<Option<Reply>> {
        let Some(live) = self.live.as_deref_mut().filter(|live| live.unclaimed.is_none()) else {
            return Ok(self.live.as_mut().and_then(|live| live.unclaimed.take()));
        };
        if matches!(live.phase, Phase::Over(..)) {
            return Ok(None);
        }
        live.keep_time();
        live.program.hear(patience).map_or(Ok(None), |tidings| self.heed(tidings))
    }

    /// The same while no command is waiting. The next `continue` then answers with a stop that comes.
    pub fn attend(&mut self, patience: Duration) -> Result<()> {
        if self.live.as_ref().is_some_and(|live| live.unclaimed.is_none()) {
            let reply = self.wait(patience)?;
            self.live()?.unclaimed = reply;
        }
        Ok(())
    }

    /// Before a command: reads what a running program has recorded, and notices one that has died.
    pub(super) fn catch_up(&mut self) -> Result<()> {
        let (live, deadline) = (self.live()?, Instant::now() + SAVE_PATIENCE);
        let (is_running, is_followed) = (live.phase == Phase::Running, std::mem::take(&mut live.is_followed));
        if is_running {
            live.ask_for_trace();
        }
        let mut outcome = self.attend(Duration::ZERO);
        while outcome.is_ok() && self.live()?.awaits_trace() && Instant::now() < deadline {
            outcome = self.attend(LOOK_INTERVAL);
        }
        self.live()?.is_followed = is_followed;
        outcome
    }

    /// The program is held up by this, and it cannot be done by halves, so nothing interrupts it.
    fn heed(&mut self, tidings: Tidings) -> Result<Option<Reply>> {
        let interrupter = std::mem::take(&mut self.timeline.interrupted);
        self.timeline.trace.renew_allowance();
        let outcome = match tidings {
            Tidings::News(News::Joined(_)) => Ok(None),
            Tidings::News(News::Saved) => self.look_on(),
            Tidings::News(News::Halted(cause)) => self.judge(Phase::Held(cause)),
            Tidings::News(News::Answered(answer)) => self.take_answer(answer).map(Some),
            Tidings::Gone => self.mourn(),
        };
        self.timeline.interrupted = interrupter;
        outcome
    }

    /// Follows a program that goes on running. If it has passed a stop all the same, it is halted for that.
    fn look_on(&mut self) -> Result<Option<Reply>> {
        let (began, was_at_present) = (Instant::now(), self.cursor.position == self.timeline.present());
        self.live()?.next_look = Some(began + LOOK_INTERVAL);
        // A file that is being rolled or scrubbed can be read at the next look.
        if self.live()?.phase != Phase::Running || self.read_again().is_err() {
            return Ok(None);
        }
        let Some(mut pursuit) = self.live()?.pursuit.take() else { return Ok(None) };
        let has_passed = self.has_passed_a_stop(&mut pursuit);
        let (present, live) = (self.timeline.present(), self.live()?);
        live.next_look = Some(Instant::now() + LOOK_INTERVAL.max(began.elapsed() * LOOK_SHARE));
        live.pursuit = Some(pursuit);
        if has_passed? {
            live.halt();
            return Ok(None);
        }
        (live.checked, live.late) = (present, Vec::new());
        let logged = live.is_followed.then(|| std::mem::replace(&mut live.logged, present));
        if was_at_present {
            self.cursor = Cursor::at(&self.timeline, present)?;
        }
        self.arm()?;
        let passage = Passage::new(&self.timeline, Forward, self.breakpoints.loggers());
        let logs = passage.cross(logged.unwrap_or(present), present)?.logs;
        Ok((!logs.is_empty()).then_some(Reply::Underway { logs }))
    }

    fn has_passed_a_stop(&mut self, pursuit: &mut Pursuit) -> Result<bool> {
        let (hit, met) = self.next_hits(1)?;
        if hit.is_none() {
            ConditionTrouble::add(&mut pursuit.troubles, met.conditions);
        }
        Ok(hit.is_some() || self.near(pursuit)?.is_some())
    }

    fn next_hits(&mut self, times: usize) -> Result<(Option<Position>, Met)> {
        let (present, live) = (self.timeline.present(), self.live()?);
        let (checked, late) = (live.checked, live.late.clone());
        let mut search = |is_late, from| {
            let heeded = self.breakpoints.all.iter_mut().filter(|it| it.enabled && !it.logs() && !it.is_quiet);
            Passage::new(&self.timeline, Forward, heeded.filter(|it| late.contains(&it.id) == is_late)).run(from, times)
        };
        match search(false, checked)? {
            (None, met) if !late.is_empty() => {
                let found = search(true, checked.max(present.saturating_sub(1)))?;
                Ok(if found.0.is_some() { found } else { (None, met) })
            }
            found => Ok(found),
        }
    }

    fn near(&self, pursuit: &mut Pursuit) -> Result<Option<Movement>> {
        let movement = self.approach(&mut pursuit.goal, Forward)?;
        pursuit.awaited = self.timeline.take_awaited();
        Ok(movement)
    }

    /// The program has halted or ended. Arrives, or else lets it go on.
    pub(super) fn judge(&mut self, phase: Phase) -> Result<Option<Reply>> {
        self.live()?.phase = phase.clone();
        self.read_again()?;
        let mut pursuit = self.live()?.pursuit.take().unwrap_or_else(|| Pursuit::new(Goal::Hits(1), 0));
        let (present, reached) = (self.timeline.present(), self.reached(&mut pursuit)?);
        let live = self.live()?;
        (live.checked, live.halted_at, pursuit.is_halting) = (present, present, false);
        live.late.clear();
        let reason = match phase {
            Phase::Held(Cause::Input) => Some(Reason::Input),
            Phase::Held(Cause::Turn) if live.first_turn.is_none() || pursuit.is_loading => Some(Reason::Turn),
            _ => pursuit.stop.take(),
        };
        let mut movement = match (reached, reason) {
            (Some(movement), _) => movement,
            _ if matches!(phase, Phase::Over(..)) => {
                self.overshoot(std::mem::replace(&mut pursuit.goal, Goal::Hits(1)), Forward)?
            }
            (None, Some(reason)) => self.movement(Some(present), Forward, reason)?,
            (None, None) => {
                let text = live.first_turn.take_if(|_| phase == Phase::Held(Cause::Turn));
                live.pursuit = Some(pursuit);
                return self.go_on(text).map(|()| None);
            }
        };
        let target = movement.stop.position;
        movement.conditions.append(&mut pursuit.troubles);
        movement.chat = self.chat_within(pursuit.origin + 1..target + 1, CHAT_ENTRIES)?;
        let live = self.live()?;
        let logged = std::mem::replace(&mut live.logged, target);
        live.pursuit = (movement.stop.reason == Reason::Input).then_some(Pursuit { origin: target, ..pursuit });
        self.walk(movement, logged, Forward).map(Some)
    }

    /// A breakpoint stops any movement that runs the program, since what it would let pass cannot be undone.
    fn reached(&mut self, pursuit: &mut Pursuit) -> Result<Option<Movement>> {
        let (hit, met) = self.next_hits(if let Goal::Hits(times) = pursuit.goal { times } else { 1 })?;
        ConditionTrouble::add(&mut pursuit.troubles, met.conditions);
        if hit.is_some() {
            return self.movement_to_hit(hit, &met.stoppers, Forward).map(Some);
        }
        if let Goal::Hits(times) = &mut pursuit.goal {
            *times -= met.stops;
        }
        self.near(pursuit)
    }
}

impl Live {
    /// For what begins now.
    pub(super) fn deadline(&self) -> Option<Instant> {
        self.options.timeout.and_then(|timeout| Instant::now().checked_add(timeout))
    }

    fn keep_time(&mut self) {
        let now = Instant::now();
        if matches!(self.phase, Phase::Evaluating(_)) && self.eval_deadline.take_if(|&mut it| it <= now).is_some() {
            self.program.order(Order::Pause);
        }
        let Some(pursuit) = self.pursuit.as_mut().filter(|_| self.phase == Phase::Running) else { return };
        if pursuit.deadline.take_if(|&mut deadline| deadline <= now).is_some() {
            pursuit.stop = Some(Reason::Timeout);
            self.halt();
        } else if self.is_followed && self.next_look.is_some_and(|moment| moment <= now) {
            self.ask_for_trace();
        }
    }

    /// Tells a running program to halt, once.
    pub(super) fn halt(&mut self) {
        if self.pursuit.as_mut().is_some_and(|pursuit| !std::mem::replace(&mut pursuit.is_halting, true)) {
            self.program.order(Order::Pause);
        }
    }

    fn ask_for_trace(&mut self) {
        if self.next_look.take().is_some() {
            self.program.order(Order::Save);
        }
    }

    fn awaits_trace(&self) -> bool {
        let is_halting = self.pursuit.as_ref().is_some_and(|pursuit| pursuit.is_halting);
        self.phase == Phase::Running && (self.next_look.is_none() || is_halting)
    }
}

//! Trying the step that is about to be taken against a debugger's traps.

use adb_link::{Cause, Names, Site};
use adb_trace::{EventKind, SpanId, SpanKind, Value};

use super::Recorder;
use super::frames::Running;
use super::homes::Role;
use super::net::{Catch, Net};
use crate::active::gate;
use crate::cpython::{Obj, Scalar};
use crate::heap::Slot;

/// A step. All but an event are the top frame's.
#[derive(Clone, Copy)]
pub(super) enum Sighting<'a> {
    Line(u32),
    Exit,
    Raise(&'a Obj),
    Event { kind: EventKind, name: &'a str, span: SpanId, fields: Option<&'a Obj>, has_place: bool },
}

impl<'a> Sighting<'a> {
    pub fn field(self, name: &str) -> Option<&'a Obj> {
        match self {
            Self::Event { fields, .. } => fields?.as_dict()?.find(name),
            Self::Raise(exception) => (name == "error").then_some(exception),
            _ => None,
        }
    }
}

impl Recorder {
    /// If the program is to halt after this step, everything is checked before it, so that nothing there is uncertain.
    #[cold]
    pub(super) fn screen(&mut self, sighting: Sighting<'_>) {
        let is_ruled_out = |line| self.net.lines.as_ref().is_some_and(|lines| !lines.contains(&line));
        if gate::is_held() || !self.net.catches_anything && matches!(sighting, Sighting::Line(it) if is_ruled_out(it)) {
            return;
        }
        self.keep_fields(sighting);
        let (mut net, mut skipped) = (std::mem::take(&mut self.net), Vec::new());
        let is_a_stop = matches!(sighting, Sighting::Line(_) | Sighting::Event { .. });
        let mut halt = (net.catches_anything && is_a_stop).then_some(Cause::Pause);
        let traps = std::mem::take(&mut net.traps);
        for (index, trap) in traps.iter().enumerate() {
            if self.is_at(&trap.site, sighting, &mut net) {
                match trap.condition.as_ref().map_or(Some(true), |condition| self.holds(condition, sighting)) {
                    Some(false) => {}
                    Some(true) if trap.skip > 0 => skipped.push(index),
                    _ => halt = halt.or(Some(Cause::Trap)),
                }
            }
        }
        self.net = Net { traps, ..net };
        if halt.is_some() || !skipped.is_empty() {
            self.catch(Catch { position: self.heap.log.position(), halt, skipped });
        }
    }

    fn is_at(&mut self, site: &Site, sighting: Sighting<'_>, net: &mut Net) -> bool {
        let top = self.threads.current.stack.last();
        match (site, sighting) {
            (Site::Line { file, line }, Sighting::Line(here)) => {
                *line == here && top.is_some_and(|top| net.real_paths.are_same(file.as_ref(), &top.code.path))
            }
            (&Site::LineOf(frame), Sighting::Line(_)) | (&Site::ExitOf(frame), Sighting::Exit) => {
                top.is_some_and(|top| top.id == frame)
            }
            (Site::Rebinding { frame, name }, Sighting::Line(_)) => {
                top.is_some_and(|top| top.id == *frame && self.may_be_rebound(top, name, net))
            }
            (&Site::Within { span, first_branch }, Sighting::Line(_)) => {
                top.is_some_and(|top| self.is_within(top.home.span, span, first_branch))
            }
            (&Site::Within { span, first_branch }, Sighting::Event { span: here, .. }) => {
                !self.heap.log.described().lines && self.is_within(here, span, first_branch)
            }
            (&Site::EndOf(span), Sighting::Exit) => top
                .is_some_and(|top| top.home.span == span && matches!(top.home.role, Role::Thread | Role::Coroutine(_))),
            (&Site::EndOf(span), Sighting::Event { kind, span: here, .. }) => span == here && kind.is_an_ending(),
            (Site::Event { kind, names, having }, Sighting::Event { kind: here, name, .. }) => {
                *kind == here && names.admit(&[name]) && having.as_ref().is_none_or(|it| is_set(sighting.field(it)))
            }
            (Site::Raise(names), _) => sighting.field("error").is_some_and(|error| is_named(error, names)),
            (Site::Mark { except }, Sighting::Event { kind: EventKind::Mark, .. }) => {
                let (file, line) =
                    (sighting.field("file").and_then(Obj::to_text), sighting.field("line").and_then(Obj::as_int));
                let is_here = |it: &(String, u32)| file.as_ref() == Some(&it.0) && line == Some(it.1.into());
                is_set(sighting.field("paused")) && !except.iter().any(is_here)
            }
            (Site::State { key, .. }, Sighting::Event { kind: EventKind::Checkpoint, span, .. }) => {
                let keyed = key.as_ref().zip(sighting.field("state").and_then(Obj::as_dict));
                keyed.is_none_or(|(key, state)| self.has_other_value(span, key, state.find(key), net))
            }
            _ => false,
        }
    }

    fn is_within(&self, mut here: SpanId, span: SpanId, first_branch: SpanId) -> bool {
        let mut branch = None;
        while here != span {
            // A thread can outlive what started it.
            let Some(open) = self.spans.open.get(&here) else { return span == SpanId::PROCESS && first_branch == span };
            let Some(parent) = open.span.parent else { return false };
            branch = if open.span.kind == SpanKind::Chain { branch } else { Some(here) };
            here = parent;
        }
        branch.is_none_or(|branch| branch >= first_branch)
    }

    /// Whether a variable may have another value than at its frame's line before.
    fn may_be_rebound(&self, frame: &Running, name: &str, net: &mut Net) -> bool {
        let is_plain = |index: &usize| !frame.code.variables.cells.contains(&(*index as u32));
        let Some(index) = frame.index_of(name).filter(is_plain) else { return true };
        let now = self.heap.value(&frame.variables[index]);
        net.variables.insert((frame.id, name.into()), now.clone()).is_none_or(|before| !is_same(&before, &now))
    }

    /// Whether a key may have another value than at its run's checkpoint before.
    fn has_other_value(&mut self, run: SpanId, key: &str, value: Option<&Obj>, net: &mut Net) -> bool {
        let slot = self.heap.capture(value, &Slot::Empty);
        let now = self.heap.value(&slot);
        self.heap.let_go(slot);
        net.states.insert((run, key.into()), now.clone()).map_or(value.is_some(), |before| !is_same(&before, &now))
    }
}

/// The two zeros are equal, but not the same.
fn is_same(before: &Value, now: &Value) -> bool {
    match (before, now) {
        (Value::Float(before), Value::Float(now)) => before.to_bits() == now.to_bits(),
        _ => before == now,
    }
}

fn is_set(field: Option<&Obj>) -> bool {
    field.is_some_and(|value| !matches!(value.as_scalar(), Some(Scalar::Bool(false))))
}

fn is_named(exception: &Obj, names: &Names) -> bool {
    let lineage =
        exception.ty().resolution_order().filter_map(|ty| str::from_utf8(ty.c_name()).ok()?.rsplit('.').next());
    names.admit(&Vec::from_iter(lineage))
}

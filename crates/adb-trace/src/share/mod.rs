//! Copying a trace for someone else. `docs/sharing.md` says what can be left out.
//!
//! The copy is recorded afresh, with the original in the place of a program. Only what a kept step or event refers to
//! is ever written, so nothing has to be erased, and all of it passes the redactor as in any recording.

mod archive;
mod definitions;
mod messages;
mod names;
mod objects;
mod secrets;
mod selection;
mod slots;
mod texts;
mod words;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

use rustc_hash::FxHashMap;

pub use self::archive::{is_shared_zip, zip};
use self::definitions::Definitions;
use self::messages::Messages;
use self::objects::Objects;
use self::secrets::Secrets;
use self::selection::Selection;
use self::texts::Texts;
use crate::*;

/// What a copy is to be.
#[derive(Default)]
pub struct Plan {
    /// The outermost runs to keep; without any, the whole process is kept.
    pub runs: Vec<SpanId>,
    /// What the copy lacks, which includes what the original does.
    pub dropped: Dropped,
    /// The notes to carry. One at a position outside the kept runs is left out.
    pub bookmarks: BTreeMap<Position, String>,
}

impl Trace {
    /// Writes a copy to a new file, with the same id and positions. `reached` follows the position being copied.
    pub fn share(&self, to: &Path, plan: Plan, mut redactor: Redactor, reached: &AtomicU64) -> Result<()> {
        self.begin_pass();
        let selection = Selection::new(self, &plan)?;
        let (dropped, before) = (&plan.dropped, self.metadata());
        let messages = (dropped.messages && !before.dropped.messages).then(|| Messages::survey(self)).transpose()?;
        if !dropped.is_nothing() {
            secrets::overhear(self, &mut redactor)?;
        }
        let mut metadata = Metadata { lines: before.lines && !dropped.lines, dropped: plan.dropped, ..before.clone() };
        metadata.bookmarks.clear();
        for (position, note) in plan.bookmarks {
            metadata.bookmarks.extend(selection.covers(self, position)?.then_some((position, note)));
        }
        let mut texts = Texts::new(messages);
        texts.drop_arguments(&mut metadata.command);

        let mut log = Log::copying(to, metadata, redactor)?;
        let secrets = Secrets::survey(self, &mut log)?;
        let (definitions, objects) = Default::default();
        let mut copier = Copier { trace: self, log, selection, secrets, texts, definitions, objects };
        self.begin_pass();
        copier.copy(reached)?;
        copier.log.finish(before.status).map(drop)
    }
}

/// Its methods take what the original has, see to it that the copy has it too, and return what stands for it there.
struct Copier<'t> {
    trace: &'t Trace,
    log: Log,
    selection: Selection,
    secrets: Secrets,
    texts: Texts,
    definitions: Definitions,
    objects: Objects,
}

impl Copier<'_> {
    fn copy(&mut self, reached: &AtomicU64) -> Result<()> {
        let trace = self.trace;
        if self.selection.is_whole() {
            (0..).map(CodeId).take(trace.codes().len()).try_for_each(|code| self.code(code).map(drop))?;
        }
        let callers = self.selection.spans(trace).filter_map(|(_, span)| Some((span.start, span.caller?.frame)));
        let mut callers: FxHashMap<_, _> = callers.collect();
        let mut records = trace.records();
        for chunk in trace.chunks(0..trace.end()) {
            reached.store(chunk.summary().first_position, Ordering::Relaxed);
            let events = chunk.events()?;
            let mut events = events.iter().peekable();
            for (position, &step) in chunk.summary().positions().zip(chunk.steps()?.iter()) {
                let event = events.next_if(|event| event.position == position);
                let is_kept = self.selection.keeps(step, event);
                records.until(position, |record, values| self.follow(record, values, is_kept))?;
                if is_kept {
                    callers.remove(&position).map(|frame| self.object(frame));
                    self.step(step, event)?;
                } else {
                    self.log.step(Step { kind: StepKind::Dropped, span: self.selection.span(step.span), place: None });
                }
            }
        }
        // The last records of an unfinished trace may refer to objects that were never written.
        let is_kept = self.selection.keeps_all_runs() && trace.metadata().status != Status::Unfinished;
        records.until(trace.end(), |record, values| self.follow(record, values, is_kept))?;
        if is_kept {
            self.catch_up()?;
        }
        self.abandon_stale_objects();
        self.write_spans();
        Ok(())
    }

    fn step(&mut self, step: Step, event: Option<&Event>) -> Result<()> {
        let span = self.selection.span(step.span);
        let place = step.place.filter(|_| self.selection.keeps_frames_of(step.span));
        let place = place.map(|place| self.place(place)).transpose()?;
        let event = event.map(|event| self.event(event)).transpose()?;
        self.catch_up()?;
        match event {
            Some(event) => self.log.copy_event(event, place),
            None => self.log.step(Step { span, place, ..step }),
        }
        Ok(())
    }

    fn place(&mut self, Place { frame, code, line }: Place) -> Result<Place> {
        Ok(Place { frame: self.object(frame), code: self.code(code)?, line })
    }

    fn event(&mut self, event: &Event) -> Result<Event> {
        use EventKind::{Callback, Output, StoreRead, StoreSnapshot, StoreWrite};
        let mut event = Event { span: self.selection.span(event.span), ..event.clone() };
        let lacks_writes = event.kind == StoreSnapshot && self.selection.drops_writes_after(event.position);
        // These have names that adb gave.
        if !matches!(event.kind, Output | Callback | StoreSnapshot | StoreRead | StoreWrite) {
            self.texts.drop_name(&mut event.name);
        }
        for (name, value) in &mut event.fields {
            *value = if lacks_writes && name == "complete" { Value::Bool(false) } else { self.value(value)? };
        }
        Ok(event)
    }

    fn value(&mut self, value: &Value) -> Result<Value> {
        Ok(match *value {
            Value::Short(kind, ref text) => self.texts.stand_in(kind, text).unwrap_or_else(|| value.clone()),
            Value::Long(id) => self.texts.long(self.trace, &mut self.log, id)?,
            Value::Object(id) => Value::Object(self.object(id)),
            Value::Class(class) => Value::Class(self.class(class)?),
            Value::Opaque { class, address } => Value::Opaque { class: self.class(class)?, address },
            Value::Unbound | Value::None | Value::Bool(_) | Value::Int(_) | Value::Float(_) => value.clone(),
        })
    }

    fn write_spans(&mut self) {
        for (id, mut span) in self.selection.spans(self.trace) {
            span.caller = span.caller.and_then(|site| Some(CallSite { frame: self.objects.id(site.frame)?, ..site }));
            span.path.iter_mut().chain([&mut span.name]).for_each(|name| self.texts.drop_name(name));
            self.log.update_span(id, span);
        }
    }
}

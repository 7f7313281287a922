//! What the redactor cannot learn from the copy alone: the names of values, and what the dropped parts give away.

use rustc_hash::FxHashMap;

use super::slots::{self, Name};
use crate::redact::{Prose, is_dropped_text, placeholders};
use crate::*;

/// The values that have a secret's name, by the object that holds them.
#[derive(Default)]
pub struct Secrets(FxHashMap<ObjectId, FxHashMap<Bytes, Secrecy>>);

impl Secrets {
    /// Tells the log of every value with a secret's name, as the recorder would have.
    pub fn survey(trace: &Trace, log: &mut Log) -> Result<Self> {
        let mut secrets = Self::default();
        let Some(lookout) = log.lookout_mut() else { return Ok(secrets) };
        // The containers whose name speaks for their contents.
        let mut named = FxHashMap::default();
        slots::visit(trace, |slot| {
            let own = match slot.name {
                Name::Field(name) | Name::Key(name) => lookout.secrecy(name, slot.naming),
                Name::None => None,
                Name::Itself => return Ok(()),
            };
            let Some(secrecy) = own.or_else(|| named.get(&slot.owner).copied()) else { return Ok(()) };
            let Value::Object(id) = *slot.value else {
                return secrets.note(trace, lookout, slot.owner, slot.value, secrecy);
            };
            // An unfinished trace may end between a reference and its object.
            if slot.position == trace.end() || named.contains_key(&id) {
                return Ok(());
            }
            let object = trace.object(id, slot.position)?;
            let class = trace.class(object.class)?;
            let (first, stride) = match class.kind {
                kind if kind.is_mapping() && secrecy == Secrecy::Several => (class.fields.len() + 1, 2),
                Kind::List | Kind::Tuple | Kind::Set | Kind::FrozenSet | Kind::Deque => (0, 1),
                Kind::Cell | Kind::Scalar | Kind::ByteArray => (0, 1),
                _ => return Ok(()),
            };
            named.insert(id, secrecy);
            let mut contents = object.values.iter().skip(first).step_by(stride);
            contents.try_for_each(|value| secrets.note(trace, lookout, id, value, secrecy))
        })?;
        Ok(secrets)
    }

    fn note(
        &mut self,
        trace: &Trace,
        lookout: &mut Lookout,
        owner: ObjectId,
        value: &Value,
        secrecy: Secrecy,
    ) -> Result<()> {
        match value {
            Value::Short(_, text) if placeholders(text).next().is_none() && !is_dropped_text(text) => {
                lookout.report_elsewhere(text, secrecy);
                self.0.entry(owner).or_default().insert(text.clone(), secrecy);
            }
            Value::Long(id) => lookout.report_elsewhere(&trace.text(*id)?.bytes, secrecy),
            _ => {}
        }
        Ok(())
    }

    pub fn are_in(&self, owner: ObjectId) -> bool {
        self.0.contains_key(&owner)
    }

    /// The placeholder for a secret that is too short to be masked wherever it occurs.
    pub fn stand_in(&self, owner: ObjectId, value: &Value, log: &mut Log) -> Option<Value> {
        let Value::Short(kind @ (TextKind::Str | TextKind::Bytes), text) = value else { return None };
        let number = log.lookout_mut()?.report(text, *self.0.get(&owner)?.get(text)?)?;
        Some(Value::Short(*kind, placeholder(number).into_bytes().into()))
    }
}

/// Lets a redactor learn from all of a trace. A dropped line may be all that shows a kept value to be a secret.
pub fn overhear(trace: &Trace, redactor: &mut Redactor) -> Result<()> {
    trace.begin_pass();
    for source in (0..).map(SourceId).take(trace.sources().len()) {
        redactor.overhear(trace.source_text(source)?.unwrap_or_default().as_bytes(), Prose::Source);
    }
    trace.visit_additions(|_, _, addition| {
        match addition {
            Addition::Text(Text { bytes, .. }) => redactor.overhear(&bytes, Prose::Other),
            Addition::Continuation { tail, .. } => redactor.overhear(tail, Prose::Other),
            Addition::Values { values, .. } => values.iter().for_each(|value| {
                if let Value::Short(_, text) = value {
                    redactor.overhear(text, Prose::Other);
                }
            }),
        }
        Ok(())
    })
}

//! The editor's breakpoints. It sends all of a group each time, and those that it had before keep their ids.

use std::collections::HashMap;

use adb_engine::{BreakpointId, BreakpointRow, Reply, Session};
use adb_trace::visible;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Debuggee;
use super::settings::Settings;
use super::sources::{Named, is_as_recorded};
use super::stack::Frame;
use crate::client::{Client, Manner};
use crate::error::{Result, refuse};

const RAISED: &str = "raised";
const NODE_ERROR: &str = "node-error";

pub fn exception_filters() -> Value {
    json!([
        {
            "filter": RAISED,
            "label": "Raised exceptions",
            "description": "Wherever one is raised, caught or not",
            "supportsCondition": true,
            "conditionDescription": "Types, such as KeyError, TimeoutError",
        },
        {"filter": NODE_ERROR, "label": "Errors that end a node", "default": true},
    ])
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Group {
    Lines(Named),
    Functions,
    Data,
    Exceptions,
}

#[derive(Default)]
pub struct Breakpoints(HashMap<BreakpointId, Known>);

struct Known {
    group: Group,
    /// What the editor calls it by.
    key: String,
    /// What the editor was last told of it.
    told: Value,
}

/// A breakpoint of any group, as the editor asks for it.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Asked {
    line: u32,
    name: String,
    data_id: String,
    filter_id: String,
    condition: Option<String>,
    hit_condition: Option<String>,
    log_message: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Order {
    source: Named,
    breakpoints: Vec<Asked>,
    filters: Vec<String>,
    filter_options: Vec<Asked>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Datum {
    name: String,
    variables_reference: Option<usize>,
    frame_id: Option<usize>,
}

/// The arguments of `break` that say where, and the place at which its names are meant.
#[derive(Serialize, Deserialize)]
struct Place {
    text: String,
    meant: Option<Meant>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Meant {
    /// See [`Edition::file`](adb_engine::live::Edition::file).
    file: u64,
    position: u64,
    frame: Frame,
}

impl From<String> for Place {
    fn from(text: String) -> Self {
        Self { text, meant: None }
    }
}

impl Debuggee {
    pub(super) fn set_lines(&mut self, manner: Manner, order: Order) -> Result<Value> {
        if order.source == Named::default() {
            return refuse("give `source` a `path` or a `sourceReference`");
        }
        let file = self.sources.recorded(&self.session, &order.source);
        if let Ok((path, _)) = &file
            && self.session.source_named(path, 1).is_err()
        {
            // If that fails, each breakpoint says why.
            _ = self.session.foresee_named(path);
        }
        let place = |line| {
            let (path, edited) = file.as_ref().or_else(|error| refuse(error.to_string()))?;
            let Ok(view) = self.session.source_named(path, line) else {
                return Ok(format!("line {path}:{line}").into());
            };
            let own = edited.as_ref().map(|text| text.lines().nth((line as usize).wrapping_sub(1)));
            if own.is_some_and(|own| !own.is_some_and(|own| is_as_recorded((own, view.file.text(line))))) {
                return refuse(
                    "this line is not as it was recorded; set the breakpoint in the trace's copy of the file",
                );
            }
            Ok(format!("line {path}:{}", view.file.stopping_line(line)).into())
        };
        let placed =
            Vec::from_iter(order.breakpoints.into_iter().map(|asked| (place(manner.to_trace(asked.line)), asked)));
        Ok(self.set_group(&Group::Lines(order.source), placed, manner))
    }

    pub(super) fn set_functions(&mut self, order: Order) -> Value {
        let place = |name: &str| match name.split_once(':').unwrap_or((name, "")) {
            (kind @ ("node" | "tool" | "llm" | "state" | "exception" | "transition"), name) => {
                Ok(format!("{kind} {}", name.trim()).into())
            }
            _ => refuse(format!("write node:{name} or tool:{name}; llm, state:KEY and transition work too")),
        };
        let placed = order.breakpoints.into_iter().map(|asked| (place(asked.name.trim()), asked));
        self.set_group(&Group::Functions, placed.collect(), Manner::default())
    }

    pub(super) fn set_exceptions(&mut self, order: Order) -> Value {
        let plain = order.filters.into_iter().map(|filter_id| Asked { filter_id, ..Asked::default() });
        let placed = plain.chain(order.filter_options).map(|Asked { filter_id, condition, .. }| {
            let place = match filter_id.as_str() {
                RAISED => Ok(format!("exception {}", condition.unwrap_or_default()).into()),
                NODE_ERROR => Ok(String::from("node on error").into()),
                _ => refuse(format!("there is no filter `{filter_id}`; there are {RAISED} and {NODE_ERROR}")),
            };
            (place, Asked::default())
        });
        self.set_group(&Group::Exceptions, placed.collect(), Manner::default())
    }

    pub(super) fn describe_data(&mut self, Datum { name, variables_reference, frame_id }: Datum) -> Result<Value> {
        let (frame, is_key, expression) = match variables_reference.filter(|&reference| reference > 0) {
            Some(reference) => {
                let container = self.containers.get(reference)?;
                (container.frame, container.is_state, container.expressions.get(&name).cloned())
            }
            None => (self.select_by_id(frame_id)?, false, Some(name.clone())),
        };
        let Some(expression) = expression else {
            return Ok(
                json!({"dataId": null, "description": "no expression gives this value; break on what holds it"}),
            );
        };
        let (file, position) = (self.session.edition().file, self.session.position());
        let place = match is_key {
            true => format!("state {name}").into(),
            false => Place {
                text: format!("change {expression}"),
                meant: frame.map(|frame| Meant { file, position, frame }),
            },
        };
        let id = serde_json::to_string(&place)?;
        Ok(json!({"dataId": id, "description": visible(&expression), "accessTypes": ["write"], "canPersist": is_key}))
    }

    pub(super) fn set_data(&mut self, order: Order) -> Value {
        let place = |id: &str| serde_json::from_str(id).or_else(|_| refuse("that is no id from `dataBreakpointInfo`"));
        let placed = order.breakpoints.into_iter().map(|asked| (place(&asked.data_id), asked));
        self.set_group(&Group::Data, placed.collect(), Manner::default())
    }

    fn set_group(&mut self, group: &Group, placed: Vec<(Result<Place>, Asked)>, manner: Manner) -> Value {
        let mut earlier = Vec::from_iter(self.breakpoints.0.extract_if(|_, known| known.group == *group));
        let mut answers = Vec::new();
        for (place, asked) in placed {
            let outcome = place.and_then(|place| {
                if self.configuration.no_debug {
                    return refuse("this was started without debugging");
                }
                let key = serde_json::to_string(&place)?;
                let settings = Settings::new(
                    asked.hit_condition.as_deref(),
                    asked.log_message.as_deref(),
                    asked.condition.as_deref(),
                )?;
                let kept = earlier.iter().position(|(_, known)| known.key == key).map(|it| earlier.swap_remove(it).0);
                let row = match kept {
                    Some(id) => self.configure(id, &settings).inspect_err(|_| self.delete(id))?,
                    None => self.create(&place, &settings)?,
                };
                let (id, told) = (row.id, describe(&row, manner));
                self.breakpoints.0.insert(id, Known { group: group.clone(), key, told: told.clone() });
                Ok(told)
            });
            answers.push(
                outcome.unwrap_or_else(|error| json!({"verified": false, "message": visible(&error.to_string())})),
            );
        }
        earlier.into_iter().for_each(|(id, _)| self.delete(id));
        json!({"breakpoints": answers})
    }

    /// It takes one command, since a running program would stop at a breakpoint that still lacks its condition.
    fn create(&mut self, Place { text, meant }: &Place, settings: &Settings) -> Result<BreakpointRow> {
        let text = &format!("{text}{}", settings.for_break());
        let Some(Meant { file, position, frame }) = *meant else { return self.set_breakpoint(text) };
        if file != self.session.edition().file {
            return refuse("that was a variable of an earlier run; choose it again");
        }
        // An editor sets one anew when it is switched on again, wherever the cursor is by then.
        let origin = self.session.position();
        self.visit(position)?;
        let created = self.select(Some(frame)).and_then(|()| self.set_breakpoint(text));
        self.visit(origin).and(created)
    }

    fn visit(&mut self, position: u64) -> Result<()> {
        if position != self.session.position() {
            self.session.execute(&format!("goto {position}"))?;
        }
        Ok(())
    }

    fn set_breakpoint(&mut self, text: &str) -> Result<BreakpointRow> {
        match self.session.execute(&format!("break {text}"))? {
            Reply::Breakpoint(row) => Ok(*row),
            _ => refuse("that is no breakpoint"),
        }
    }

    fn configure(&mut self, id: BreakpointId, settings: &Settings) -> Result<BreakpointRow> {
        match self.session.execute(&format!("edit {id}{}", settings.for_edit()))? {
            Reply::Breakpoints { ref breakpoints } if let Some(row) = breakpoints.first() => Ok(row.clone()),
            _ => refuse("that is no breakpoint"),
        }
    }

    fn delete(&mut self, id: BreakpointId) {
        // It fails only for one that is gone already.
        _ = self.session.execute(&format!("delete {id}"));
    }
}

impl Breakpoints {
    pub fn group_of(&self, id: BreakpointId) -> Option<&Group> {
        self.0.get(&id).map(|known| &known.group)
    }

    pub fn known_to_editor(&self, ids: &[BreakpointId]) -> Vec<BreakpointId> {
        ids.iter().copied().filter(|id| self.0.contains_key(id)).collect()
    }

    /// Tells of those that a command has deleted, or that a restart has moved.
    pub fn tell_changes(&mut self, session: &Session, client: &mut Client<'_>) {
        let rows = session.breakpoint_rows();
        self.0.retain(|&id, known| {
            let now = rows.iter().find(|row| row.id == id).map(|row| describe(row, client.manner));
            match &now {
                None => {
                    client.tell("breakpoint", json!({"reason": "removed", "breakpoint": {"id": id, "verified": false}}))
                }
                Some(now) if *now == known.told => {}
                Some(now) => client.tell("breakpoint", json!({"reason": "changed", "breakpoint": now})),
            }
            now.map(|now| known.told = now).is_some()
        });
    }
}

fn describe(row: &BreakpointRow, manner: Manner) -> Value {
    let message = [&row.warning, &row.stale, &row.caution, &row.suspicion].into_iter().flatten().next();
    json!({
        "id": row.id,
        "verified": row.warning.is_none(),
        "message": message.map(|message| visible(message)),
        "line": row.trigger.location.line.map(|line| manner.to_editor(line)),
    })
}

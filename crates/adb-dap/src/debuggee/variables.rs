//! Scopes and values, a page at a time.

use std::collections::HashMap;

use adb_engine::browse::{Effort, TreeKind, ValueTree};
use adb_engine::{Certainty, Reply};
use adb_text::on_one_line;
use adb_text::units::count;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Debuggee;
use super::stack::Frame;
use crate::error::{Result, refuse};

/// With more rows than this, an editor is told to ask for pages.
const PAGE: usize = 100;

/// The most rows in one response, for an editor that asks for all.
const MOST: usize = 1000;

const SCOPES: [(&str, TreeKind, Option<&str>); 5] = [
    ("Locals", TreeKind::Locals, Some("locals")),
    ("State", TreeKind::State, None),
    ("Node's input", TreeKind::Input, Some("arguments")),
    ("Store", TreeKind::Store, None),
    ("Globals", TreeKind::Globals, None),
];

/// A scope, or a value that has parts.
pub struct Container {
    rows: ValueTree,
    pub frame: Option<Frame>,
    pub is_state: bool,
    /// What gives each row that has been sent, by its name.
    pub expressions: HashMap<String, String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct OfFrame {
    frame_id: usize,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Page {
    variables_reference: usize,
    filter: Option<String>,
    #[serde(default)]
    start: usize,
    /// 0 is all.
    #[serde(default)]
    count: usize,
}

impl Debuggee {
    pub(super) fn scopes(&mut self, OfFrame { frame_id }: OfFrame) -> Result<Value> {
        let (frame, mut scopes) = (self.select_by_id(Some(frame_id))?, Vec::new());
        for (name, kind, hint) in SCOPES {
            let rows = match self.session.values(kind) {
                Err(adb_engine::Error::NotFound(_)) => continue,
                Ok(input) if kind == TreeKind::Input && input.count() == 1 => {
                    input.inside(&self.session, 0)?.unwrap_or(input)
                }
                rows => rows?,
            };
            if rows.count() > 0 || kind == TreeKind::Locals {
                let mut scope = self.offer(Some(rows), frame, kind == TreeKind::State);
                (scope["name"], scope["presentationHint"], scope["expensive"]) =
                    (name.into(), hint.into(), false.into());
                scopes.push(scope);
            }
        }
        Ok(json!({"scopes": scopes}))
    }

    pub(super) fn variables(&mut self, page: Page) -> Result<Value> {
        let total = self.containers.get(page.variables_reference)?.rows.count();
        let wanted = match (page.filter.as_deref(), page.count) {
            (Some(filter), _) if (filter == "indexed") != (total > PAGE) => 0..0,
            (_, 0) => page.start..total,
            (_, count) => page.start..total.min(page.start.saturating_add(count)),
        };
        let rows = wanted.clone().take(MOST).map(|index| self.variable(page.variables_reference, index));
        let mut variables = rows.collect::<Result<Vec<_>>>()?;
        if let Some(rest @ 1..) = wanted.len().checked_sub(MOST) {
            let value = format!("{}; watch a slice to see them", count(rest, "more row"));
            variables.push(json!({"name": "…", "value": value, "variablesReference": 0}));
        }
        Ok(json!({"variables": variables}))
    }

    /// The body of an `evaluate`. Nothing of the program's runs for it.
    pub(super) fn value_of(&mut self, expression: &str, frame: Option<Frame>) -> Result<Value> {
        let rows = self.session.value_of(expression)?;
        let row = rows.row(&self.session, 0, Effort::Quick)?;
        let mut body = self.offer(rows.inside(&self.session, 0)?, frame, false);
        body["result"] = shown(&row.repr.unwrap_or_default(), row.certainty).into();
        Ok(body)
    }

    /// The same with all of the value's text, and no parts.
    pub(super) fn whole_value(&mut self, expression: &str) -> Result<String> {
        match self.session.execute(&format!("print {expression}"))? {
            Reply::Value(value) => Ok(shown(&value.repr, value.certainty)),
            _ => refuse("that has no value"),
        }
    }

    pub(super) fn exception(&mut self) -> Result<Value> {
        self.session.select_innermost()?;
        let name = self.whole_value("type($error).__name__")?;
        Ok(
            json!({"exceptionId": name.trim_matches('\''), "description": self.whole_value("$error")?, "breakMode": "always"}),
        )
    }

    fn variable(&mut self, reference: usize, index: usize) -> Result<Value> {
        let container = self.containers.get(reference)?;
        let (row, frame) = (container.rows.row(&self.session, index, Effort::Quick)?, container.frame);
        let (name, inside) = (on_one_line(&row.label).into_owned(), container.rows.inside(&self.session, index)?);
        container.expressions.extend(row.expression.clone().map(|expression| (name.clone(), expression)));
        let mut variable = self.offer(inside, frame, false);
        let text = Vec::from_iter(row.repr.into_iter().chain(row.note)).join("  ");
        (variable["name"], variable["value"]) = (name.into(), shown(&text, row.certainty).into());
        (variable["evaluateName"], variable["presentationHint"]) =
            (row.expression.into(), json!({"attributes": ["readOnly"]}));
        Ok(variable)
    }

    /// The fields by which an editor can ask for some rows.
    fn offer(&mut self, rows: Option<ValueTree>, frame: Option<Frame>, is_state: bool) -> Value {
        let indexed = rows.as_ref().map(ValueTree::count).filter(|&count| count > PAGE);
        let container = rows.map(|rows| Container { rows, frame, is_state, expressions: HashMap::new() });
        json!({"variablesReference": container.map_or(0, |it| self.containers.add(it)), "indexedVariables": indexed})
    }
}

/// A doubt comes first, since an editor cuts a long value off at its end.
pub fn shown(text: &str, certainty: Certainty) -> String {
    format!("{} {}", adb_text::mark(certainty), adb_trace::visible(text)).trim_start().into()
}

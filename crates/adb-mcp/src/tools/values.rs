//! The tools that follow a value through time.

use adb_engine::Reply;
use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;

use super::{answer, page_about, position};
use crate::desk::Desk;
use crate::error::Result;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct History {
    /// The path of an .adb file.
    trace: String,
    /// A key of the state by its bare name, a variable, or an expression such as `order['total']`.
    expression: String,
    /// The N of a position @N at which its names are meant. It is needed only if several functions have such a variable.
    #[serde(default, deserialize_with = "position")]
    position: Option<u64>,
    /// Of over 100 changes the first and the last 50 are shown. This shows 100 from the change of this number.
    from: Option<usize>,
}

impl History {
    pub fn run(self, desk: &mut Desk<'_>) -> Result<String> {
        let from = self.from.map(|number| format!(" from {number}")).unwrap_or_default();
        answer(desk.session(&self.trace, self.position)?, &format!("history {}{from}", self.expression))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Why {
    /// The path of an .adb file.
    trace: String,
    /// An expression or a key of the state. Or `node NAME`, or just `node` for the one that runs at the position.
    subject: String,
    /// The N of a position @N. By default it is the end of the run.
    #[serde(default, deserialize_with = "position")]
    position: Option<u64>,
}

impl Why {
    pub fn run(self, desk: &mut Desk<'_>) -> Result<String> {
        answer(desk.session(&self.trace, self.position)?, &format!("why {}", self.subject))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Find {
    /// The path of an .adb file.
    trace: String,
    /// A text or a number. Case matters only if it has a capital letter.
    text: String,
    /// The N of a position @N after which to look, to go on where a list has ended.
    #[serde(default, deserialize_with = "position")]
    after: Option<u64>,
}

impl Find {
    pub fn run(self, desk: &mut Desk<'_>) -> Result<String> {
        let command = if self.after.is_some() { "find-next" } else { "find" };
        let session = desk.session(&self.trace, self.after.or(Some(0)))?;
        let mut page = page_about(session);
        match session.execute(&format!("{command} {}", self.text))? {
            Reply::Found(found) => adb_text::find::show(&mut page, &found, "`after` lists those beyond a position."),
            reply => adb_text::reply(&mut page, &reply),
        }
        Ok(page.into_text())
    }
}

//! The tools about a whole run.

use adb_engine::browse::WorkKind;
use adb_engine::diff::{Comparison, Options};
use adb_text::{PLAIN, overview, units};
use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;

use super::{blank_page, page_about};
use crate::desk::Desk;
use crate::error::Result;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Overview {
    /// The path of an .adb file.
    trace: Option<String>,
}

impl Overview {
    pub fn run(self, desk: &mut Desk<'_>) -> Result<String> {
        let Some(trace) = self.trace else { return Ok(list_traces(desk)) };
        let session = desk.session(&trace, None)?;
        let (mut page, info) = (page_about(session), session.info());
        let command = Vec::from_iter(info.command.iter().skip(1).map(|word| units::shell_word(word))).join(" ");
        page.fit(PLAIN, &format!("Program: {command}"), 0).end();
        page.wrap(
            PLAIN,
            &format!(
                "Status: {}; positions 0 to {}; {}.",
                overview::status(&info),
                info.end,
                overview::contents(&info)
            ),
        );
        let printed = session.printed()?;
        let last = (printed.count.saturating_sub(LAST_OUTPUT)..printed.count).map(|index| printed.item(session, index));
        let last = last.collect::<adb_engine::Result<Vec<_>>>()?;
        adb_text::findings::report(page.end(), session.findings()?, |_| None);
        if !last.is_empty() {
            adb_text::events::output(page.end().put(PLAIN, "The end of its output:").end(), &last);
        }
        Ok(page.into_text())
    }
}

/// How many pieces of the output an overview has.
const LAST_OUTPUT: usize = 6;

fn list_traces(desk: &Desk<'_>) -> String {
    let (mut page, traces) = (blank_page(), desk.folders.traces());
    page.put(PLAIN, format!("{} under {}, the newest first.", units::count(traces.len(), "trace"), desk.folders));
    page.put(PLAIN, if traces.is_empty() { " `adb record SCRIPT` makes one." } else { "" }).end();
    for (path, size) in traces {
        page.put(PLAIN, format!("{}  {}", path.display(), units::size(size))).end();
    }
    page.into_text()
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RunTree {
    /// The path of an .adb file.
    trace: String,
    /// How many levels to show. 1 is the runs alone, and by default it is all.
    depth: Option<usize>,
}

impl RunTree {
    pub fn run(self, desk: &mut Desk<'_>) -> Result<String> {
        let session = desk.session(&self.trace, None)?;
        let (mut page, outline) = (page_about(session), session.outline());
        for work in outline.all.iter().filter(|work| self.depth.is_none_or(|depth| work.depth < depth)) {
            let kind = match (work.kind, work.step) {
                (WorkKind::Step, Some(step)) => format!("step {step}, in parallel"),
                (WorkKind::Task, Some(step)) => format!("step {step}, node "),
                (WorkKind::Task, None) => "node ".into(),
                (kind, _) => format!("{} ", <&str>::from(kind)),
            };
            let ending = match (work.end, work.duration_micros) {
                (Some((end, outcome)), Some(micros)) => {
                    format!(" to @{end}, {}, {}", <&str>::from(outcome), units::duration(micros))
                }
                _ => ", never ended".into(),
            };
            page.tab(2 * work.depth.min(DEEPEST))
                .put(PLAIN, format!("{kind}{}  @{}{ending}", work.name, work.start))
                .end();
        }
        if outline.all.is_empty() {
            page.wrap(PLAIN, "No graph ran in this trace, and no model or tool was called.");
        }
        Ok(page.into_text())
    }
}

/// The level from which a row is indented no further.
const DEEPEST: usize = 20;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Diff {
    /// The trace to compare against, such as the good run.
    a: String,
    /// The other trace.
    b: String,
    /// Regular expressions for texts, and names of variables and keys, to leave out.
    #[serde(default)]
    ignore: Vec<String>,
    /// Also compare the lines outside any graph run, and the globals that they set.
    #[serde(default)]
    outside: bool,
}

impl Diff {
    pub fn run(self, desk: &mut Desk<'_>) -> Result<String> {
        let sessions = [desk.fresh_session(&self.a)?, desk.fresh_session(&self.b)?];
        let names = sessions.each_ref().map(|session| session.path().to_string_lossy().into_owned());
        let comparison =
            Comparison::new(sessions, &Options { ignored: self.ignore, outside: self.outside, ..Options::default() })?;
        let mut page = blank_page();
        adb_text::diff::report(&mut page, comparison.report(), [&names[0], &names[1]], false);
        Ok(page.into_text())
    }
}

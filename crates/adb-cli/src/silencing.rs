//! The kinds of finding that the user does not want to hear of.

use std::path::Path;

use adb_engine::{FindingKind, Session};

use crate::console;
use crate::settings::{Settings, folders_near};

#[derive(clap::Args, Default)]
pub struct Silencing {
    /// Leave out the findings of this kind, as `ignore` in [tool.adb] does; may be given several times
    #[arg(long = "ignore", value_name = "KIND", value_delimiter = ',', value_parser = FindingKind::named)]
    pub kinds: Vec<FindingKind>,
}

impl Silencing {
    /// The kinds that the flags and the settings name.
    pub fn with_settings(&self, trace: &Path) -> anyhow::Result<Vec<FindingKind>> {
        Ok([Settings::find(&folders_near(Path::new("."), Some(trace)))?.ignore, self.kinds.clone()].concat())
    }

    /// Has a session ignore them. Settings that are wrong are no reason to keep a trace shut, so they get a warning.
    pub fn apply(&self, session: &mut Session) -> Option<String> {
        let (ignored, warning) = match self.with_settings(session.path()) {
            Ok(ignored) => (ignored, None),
            Err(error) => (self.kinds.clone(), Some(error.to_string())),
        };
        session.ignore_findings(ignored);
        warning.inspect(|warning| console::say(warning))
    }

    /// The flags as they are typed, each after a space.
    pub fn flags(&self) -> String {
        self.kinds.iter().map(|kind| format!(" --ignore {}", kind.kind)).collect()
    }
}

/// Opens a trace without the findings that its project ignores.
pub fn open_with_settings(trace: &Path) -> adb_engine::Result<Session> {
    let mut session = Session::open(trace)?;
    Silencing::default().apply(&mut session);
    Ok(session)
}

//! The ways to hold a session: the full screen, the prompt, or a script of commands.

mod answer;
mod editor;
mod prompt;
mod script;

use std::cell::OnceCell;
use std::env;
use std::io::{self, IsTerminal};
use std::path::PathBuf;

use adb_engine::Session;

pub use self::answer::see_through;
use self::editor::Editor;
use crate::silencing::Silencing;
use crate::{SUCCESS, console};

const PROMPT: &str = "(adb) ";

#[derive(clap::Args)]
pub struct Front {
    /// Give a line-by-line prompt instead of the full screen
    #[arg(long)]
    plain: bool,
    /// Run this command and exit; may be given several times
    #[arg(short, long = "command", value_name = "COMMAND")]
    commands: Vec<String>,
    /// Print each command before its reply, as a transcript
    #[arg(long, conflicts_with = "json")]
    echo: bool,
    /// Answer each command with one line of JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    silencing: Silencing,
    #[arg(skip)]
    editor: OnceCell<Editor>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Screen,
    Prompt,
    /// The commands come from standard input.
    Piped,
    /// They are arguments.
    Given,
    /// An editor holds it, through `adb dap`.
    Editor,
}

impl Front {
    pub fn mode(&self) -> Mode {
        if !self.commands.is_empty() {
            Mode::Given
        } else if self.json || !io::stdin().is_terminal() {
            Mode::Piped
        } else if self.plain || self.echo || !io::stdout().is_terminal() || console::is_dumb() {
            Mode::Prompt
        } else {
            Mode::Screen
        }
    }

    /// Has Ctrl-C interrupt a session, and not end adb.
    pub fn catch_ctrl_c(&self, session: &Session) -> anyhow::Result<()> {
        // The editor comes first, since it replaces any handler that it finds.
        if self.mode() == Mode::Prompt && self.editor.get().is_none() {
            _ = self.editor.set(Editor::start()?);
        }
        signal_hook::flag::register(signal_hook::consts::SIGINT, session.interrupter())?;
        Ok(())
    }

    /// Holds a session until the user has done. Returns the exit status, and the session.
    pub fn show(&self, mut session: Session, at: Option<u64>) -> anyhow::Result<(i32, Session)> {
        let warning = self.silencing.apply(&mut session);
        if self.mode() == Mode::Screen {
            let options =
                adb_tui::Options { at, has_colour: console::allows_colour(), state_folder: state_folder(), warning };
            return Ok((SUCCESS, adb_tui::run(session, options)?));
        }
        if let Some(position) = at {
            session.execute(&format!("goto {position}"))?;
        }
        if !self.json {
            session.shorten_values(adb_text::PREVIEW_LENGTH);
        }
        if self.mode() == Mode::Prompt {
            self.catch_ctrl_c(&session)?;
        }
        let status = match self.editor.get() {
            Some(editor) => prompt::run(&mut session, editor).map(|()| SUCCESS)?,
            None => script::run(&mut session, self)?,
        };
        Ok((status, session))
    }
}

/// Where the prompt's history is kept, and what was set in each trace.
pub fn state_folder() -> Option<PathBuf> {
    let chosen = env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    Some(chosen.or_else(|| Some(env::home_dir()?.join(".local/state")))?.join("adb"))
}

fn is_blank(line: &str) -> bool {
    line.trim().is_empty() || line.trim_start().starts_with('#')
}

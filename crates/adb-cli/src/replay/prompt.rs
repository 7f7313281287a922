//! The interactive prompt: line editing, history and completion.

use std::path::PathBuf;
use std::{fs, io};

use adb_engine::Session;
use adb_trace::is_hidden;
use rustyline::completion::Completer;
use rustyline::error::ReadlineError;
use rustyline::history::FileHistory;
use rustyline::{CompletionType, Config, Context, Editor};

use super::{Outcome, PROMPT, answer, is_blank, state_folder};
use crate::{console, glance};

const HISTORY_LENGTH: usize = 1000;

/// The editor owns the session, as it completes from it.
struct Helper(Session);

impl Completer for Helper {
    type Candidate = String;

    fn complete(&self, line: &str, cursor: usize, _: &Context<'_>) -> rustyline::Result<(usize, Vec<String>)> {
        let mut found = self.0.complete(&line[..cursor]);
        // The editor prints candidates as they are.
        found.candidates.retain(|name| !name.contains(|letter: char| letter.is_control() || is_hidden(letter)));
        Ok((found.start, found.candidates))
    }
}

impl rustyline::hint::Hinter for Helper {
    type Hint = String;
}
impl rustyline::highlight::Highlighter for Helper {}
impl rustyline::validate::Validator for Helper {}
impl rustyline::Helper for Helper {}

pub fn run(mut session: Session) -> anyhow::Result<()> {
    let mut page = console::page_for(&io::stdout());
    let info = session.info();
    let findings = glance::remark(&info, "findings", || glance::without_delay(&mut session));
    adb_text::overview::greeting(&mut page, &info, session.position(), findings.as_deref());
    page.write_to(&mut io::stdout())?;

    let config = Config::builder()
        .completion_type(CompletionType::List)
        .completion_show_all_if_ambiguous(true)
        .max_history_size(HISTORY_LENGTH)?;
    let mut editor = Editor::<_, FileHistory>::with_config(config.build())?;
    // After the editor, which replaces any handler that it finds.
    signal_hook::flag::register(signal_hook::consts::SIGINT, session.interrupter())?;
    editor.set_helper(Some(Helper(session)));
    // History is a convenience, so a home that is missing or read-only is no error.
    let history = history_file();
    let _ = history.as_ref().map(|file| editor.load_history(file));

    loop {
        let typed = match editor.readline(PROMPT) {
            Ok(typed) => typed,
            Err(ReadlineError::Interrupted) => continue,
            Err(ReadlineError::Io(error)) if error.kind() == io::ErrorKind::InvalidData => continue,
            Err(ReadlineError::Eof) => return Ok(()),
            Err(error) => return Err(error.into()),
        };
        if editor.add_history_entry(typed.trim())? {
            let _ = history.as_ref().map(|file| editor.append_history(file));
        }
        let Some(Helper(session)) = editor.helper_mut() else { return Ok(()) };
        let typed = match session.repetition() {
            Some(command) if typed.trim().is_empty() => command.to_owned(),
            _ => typed,
        };
        // A paste can bring several lines at once.
        for command in typed.lines().map(str::trim).filter(|line| !is_blank(line)) {
            if answer(session, command, false)? == Outcome::Quit {
                return Ok(());
            }
        }
    }
}

fn history_file() -> Option<PathBuf> {
    let folder = state_folder()?;
    fs::create_dir_all(&folder).ok()?;
    Some(folder.join("history"))
}

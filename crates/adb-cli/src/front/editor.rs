//! Line editing, history and completion. They have a thread of their own, so that the session's can serve a program.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};
use std::{fs, thread};

use adb_engine::Completions;
use adb_text::Page;
use adb_trace::is_hidden;
use rustyline::completion::Completer;
use rustyline::error::ReadlineError;
use rustyline::history::FileHistory;
use rustyline::{CompletionType, Config, Context};

use super::{PROMPT, state_folder};
use crate::console;

const HISTORY_LENGTH: usize = 1000;

pub struct Editor {
    prompts: Sender<&'static str>,
    pub typing: Receiver<Typing>,
    draft: Draft,
}

/// What has been typed before the cursor, and after it.
type Draft = Arc<Mutex<[String; 2]>>;

/// What the user does after a prompt. All but a completion end the line.
pub enum Typing {
    Complete(String, Sender<Completions>),
    Line(String),
    Cancelled,
    Closed,
    Failed(ReadlineError),
}

struct Helper(Sender<Typing>, Draft);

impl Completer for Helper {
    type Candidate = String;

    fn complete(&self, line: &str, cursor: usize, _: &Context<'_>) -> rustyline::Result<(usize, Vec<String>)> {
        let (reply, found) = channel();
        _ = self.0.send(Typing::Complete(line[..cursor].into(), reply));
        let Ok(mut found) = found.recv() else { return Ok((0, Vec::new())) };
        // The editor prints candidates as they are.
        found.candidates.retain(|name| !name.contains(|letter: char| letter.is_control() || is_hidden(letter)));
        Ok((found.start, found.candidates))
    }
}

impl rustyline::hint::Hinter for Helper {
    type Hint = String;

    fn hint(&self, line: &str, cursor: usize, _: &Context<'_>) -> Option<String> {
        *self.1.lock().ok()? = [line[..cursor].into(), line[cursor..].into()];
        None
    }
}
impl rustyline::highlight::Highlighter for Helper {}
impl rustyline::validate::Validator for Helper {}
impl rustyline::Helper for Helper {}

impl Editor {
    pub fn start() -> anyhow::Result<Self> {
        let config = Config::builder()
            .completion_type(CompletionType::List)
            .completion_show_all_if_ambiguous(true)
            .max_history_size(HISTORY_LENGTH)?;
        let mut editor = rustyline::Editor::with_config(config.build())?;
        let ((prompts, asked), (typed, typing), draft) = (channel(), channel(), Draft::default());
        editor.set_helper(Some(Helper(typed.clone(), draft.clone())));
        thread::Builder::new().name("adb-editor".into()).spawn(move || serve(editor, &asked, &typed))?;
        Ok(Self { prompts, typing, draft })
    }

    /// Shows a prompt. What is typed then comes by [`typing`](Self::typing).
    pub fn ask(&self, prompt: &'static str) {
        _ = self.prompts.send(prompt);
    }

    /// Writes above the line that is being typed. Rustyline's own way to do that stalls on keys that come together.
    pub fn interject(&self, page: &mut Page, prompt: &str) -> io::Result<()> {
        const CLEAR_ROW: &str = "\r\x1b[K";
        const SAVE_CURSOR: &str = "\x1b7";
        const RESTORE_CURSOR: &str = "\x1b8";
        let mut output = io::stdout().lock();
        if console::is_dumb() || !output.is_terminal() {
            return page.write_to(&mut output);
        }
        let [before, after] = self.draft.lock().map(|draft| draft.clone()).unwrap_or_default();
        write!(output, "{CLEAR_ROW}")?;
        page.write_to(&mut output)?;
        write!(output, "{prompt}{before}{SAVE_CURSOR}{after}{RESTORE_CURSOR}")?;
        output.flush()
    }
}

fn serve(mut editor: rustyline::Editor<Helper, FileHistory>, asked: &Receiver<&'static str>, typed: &Sender<Typing>) {
    // History is a convenience, so a home that is missing or read-only is no error.
    let history = history_file();
    _ = history.as_ref().map(|file| editor.load_history(file));
    for prompt in asked {
        let typing = match editor.readline(prompt) {
            Ok(line) => Typing::Line(line),
            Err(ReadlineError::Interrupted) => Typing::Cancelled,
            Err(ReadlineError::Io(error)) if error.kind() == io::ErrorKind::InvalidData => Typing::Cancelled,
            Err(ReadlineError::Eof) => Typing::Closed,
            Err(error) => Typing::Failed(error),
        };
        // What is typed for the program may be a password.
        if let (Typing::Line(line), PROMPT) = (&typing, prompt)
            && editor.add_history_entry(line.trim()).is_ok_and(|is_new| is_new)
        {
            _ = history.as_ref().map(|file| editor.append_history(file));
        }
        _ = typed.send(typing);
    }
}

fn history_file() -> Option<PathBuf> {
    let folder = state_folder()?;
    fs::create_dir_all(&folder).ok()?;
    Some(folder.join("history"))
}

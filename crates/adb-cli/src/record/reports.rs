//! What the program's interpreters leave in the bootstrap's folder. Their own stderr may be the program's to read.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::JoinHandle;
use std::time::Duration;
use std::{fs, io};

use adb_text::units::shell_word;

use crate::console::say;

const INTERVAL: Duration = Duration::from_millis(500);

/// Says each failure once and as it comes, so that nobody exercises a server that is not being recorded.
pub struct Listener {
    stop: Sender<()>,
    thread: JoinHandle<Reach>,
}

/// How far the recorder got.
pub enum Reach {
    NoPython,
    Started,
    /// A fault ended it in some interpreter, which warned on its own stderr.
    GaveUp,
    /// Some interpreter ran unrecorded, and the user has been told why.
    Failed,
}

impl Listener {
    pub fn start(folder: PathBuf) -> io::Result<Self> {
        let (stop, stopped) = mpsc::channel();
        let thread = adb_trace::spawn_quietly("adb-reports", move || {
            let (mut said, mut is_running) = (BTreeSet::new(), true);
            while is_running {
                is_running = stopped.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Timeout);
                failures(&folder).into_iter().filter(|line| said.insert(line.clone())).for_each(|line| say(&line));
            }
            match said.is_empty() {
                false => Reach::Failed,
                true if folder.join("gave-up").exists() => Reach::GaveUp,
                true if folder.join("started").exists() => Reach::Started,
                true => Reach::NoPython,
            }
        })?;
        Ok(Self { stop, thread })
    }

    pub fn finish(self) -> Reach {
        drop(self.stop);
        self.thread.join().unwrap_or(Reach::Failed)
    }
}

/// Each report is three fields, each ended by a NUL.
fn failures(folder: &Path) -> Vec<String> {
    let bytes = fs::read(folder.join("failures")).unwrap_or_default();
    let text = String::from_utf8_lossy(&bytes);
    let fields: Vec<_> = text.split_inclusive('\0').filter_map(|field| field.strip_suffix('\0')).collect();
    let reports: BTreeSet<_> = fields.as_chunks().0.iter().collect();
    reports.into_iter().map(|&[kind, python, cause]| explain(kind, python, cause)).collect()
}

fn explain(kind: &str, python: &str, cause: &str) -> String {
    let reason = match kind {
        "too-old" => format!("it is Python {cause}; adb needs 3.11 or later"),
        "not-installed" => format!("it cannot import adb ({cause}); install it with: {}", install_command(python)),
        _ => cause.into(),
    };
    format!("{python} runs unrecorded: {reason}")
}

fn install_command(python: &str) -> String {
    let settings = Path::new(python).with_file_name("../pyvenv.cfg");
    // The environments that uv makes have no pip.
    match fs::read_to_string(settings).is_ok_and(|text| text.lines().any(|line| line.starts_with("uv ="))) {
        true => format!("uv pip install --python {} adb-timetravel", shell_word(python)),
        false => format!("{} -m pip install adb-timetravel", shell_word(python)),
    }
}

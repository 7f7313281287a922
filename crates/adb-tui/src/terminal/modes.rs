//! Taking the terminal over, and giving it back however adb ends.

use std::io::{self, Write};
use std::panic;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, Once, PoisonError};

use crossterm::event::{DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste, EnableMouseCapture};
use crossterm::terminal::{self, Clear, ClearType, EndSynchronizedUpdate, EnterAlternateScreen, LeaveAlternateScreen};
use crossterm::{cursor, execute, style};

static IS_TAKEN: AtomicBool = AtomicBool::new(false);

/// The messages of panics, which would be lost with the screen that they were printed on.
static FAULTS: Mutex<Vec<String>> = Mutex::new(Vec::new());

/// Gives the terminal back when it is dropped.
pub struct Takeover(());

impl Takeover {
    pub fn begin() -> io::Result<Self> {
        static HOOK: Once = Once::new();
        HOOK.call_once(|| {
            let usual = panic::take_hook();
            panic::set_hook(Box::new(move |fault| match IS_TAKEN.load(Ordering::SeqCst) {
                true => FAULTS.lock().unwrap_or_else(PoisonError::into_inner).push(fault.to_string()),
                false => usual(fault),
            }));
        });
        let takeover = Self(());
        take().map(|()| takeover)
    }
}

impl Drop for Takeover {
    fn drop(&mut self) {
        restore_terminal();
        for fault in FAULTS.lock().unwrap_or_else(PoisonError::into_inner).drain(..) {
            // There is nowhere left to report a failure to print.
            let _ = writeln!(
                io::stderr(),
                "adb has a bug; please report it with the trace: {}",
                adb_trace::visible(&fault)
            );
        }
    }
}

/// Takes the terminal, whatever a shell has done to it meanwhile.
pub fn take() -> io::Result<()> {
    let was_taken = IS_TAKEN.swap(true, Ordering::SeqCst);
    if was_taken {
        terminal::disable_raw_mode()?;
    }
    terminal::enable_raw_mode()?;
    execute!(io::stdout(), EnterAlternateScreen, EnableMouseCapture, EnableBracketedPaste, Clear(ClearType::All))
}

pub fn is_taken() -> bool {
    IS_TAKEN.load(Ordering::SeqCst)
}

/// Gives the terminal back, if the interface has it. It is for whatever ends the process without unwinding.
pub fn restore_terminal() {
    // Under the lock, so that no frame is drawn half before and half after.
    let mut output = io::stdout().lock();
    if IS_TAKEN.swap(false, Ordering::SeqCst) {
        // A terminal that has gone needs no restoring.
        let _ = execute!(output, EndSynchronizedUpdate, DisableBracketedPaste, DisableMouseCapture, style::ResetColor);
        let _ = execute!(output, LeaveAlternateScreen, cursor::Show);
        let _ = terminal::disable_raw_mode();
    }
}

#[cfg(test)]
mod tests {
    use std::ffi::OsStr;
    use std::fs::File;
    use std::io::Read;
    use std::os::unix::ffi::OsStrExt;
    use std::process::Command;

    use rustix::{pty, termios};

    use super::*;

    const IS_THE_CHILD: &str = "ADB_TEST_PANICS";

    /// It runs itself again on a terminal of its own, and panics there.
    #[test]
    fn a_panic_gives_the_terminal_back_before_it_is_told() {
        if std::env::var_os(IS_THE_CHILD).is_some() {
            let _takeover = Takeover::begin().unwrap();
            assert!(terminal::is_raw_mode_enabled().unwrap());
            panic!("on purpose");
        }
        let ours = pty::openpt(pty::OpenptFlags::RDWR | pty::OpenptFlags::NOCTTY).unwrap();
        pty::grantpt(&ours).and_then(|()| pty::unlockpt(&ours)).unwrap();
        let name = pty::ptsname(&ours, Vec::new()).unwrap();
        let theirs = || File::options().read(true).write(true).open(OsStr::from_bytes(name.as_bytes())).unwrap();
        let before = termios::tcgetattr(&ours).unwrap().local_modes;
        let status = Command::new(std::env::current_exe().unwrap())
            .args(["a_panic_gives", "--nocapture"])
            .env(IS_THE_CHILD, "1")
            .stdin(theirs())
            .stdout(theirs())
            .stderr(theirs())
            .status();
        assert!(!status.unwrap().success());
        assert_eq!(termios::tcgetattr(&ours).unwrap().local_modes, before);

        // Linux ends a terminal's output with an error.
        let mut written = Vec::new();
        let _ = File::from(ours).read_to_end(&mut written);
        let written = String::from_utf8_lossy(&written);
        let (_, afterwards) = written.split_once("\x1b[?1049l").unwrap();
        assert!(afterwards.contains("on purpose"), "{written:?}");
    }
}

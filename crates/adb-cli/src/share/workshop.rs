//! The temporary folder in which the copy is made. SQLite needs it to have a name, so Ctrl-C must remove it.

use std::path::PathBuf;
use std::{fs, io};

use anyhow::anyhow;
use signal_hook::consts::TERM_SIGNALS;
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;
use tempfile::TempDir;

pub struct Workshop {
    folder: TempDir,
}

impl Workshop {
    pub fn new() -> anyhow::Result<Self> {
        Self::guarded().map_err(|cause| {
            anyhow!("cannot make a temporary folder: {cause}; set TMPDIR to a writable folder with room for the trace")
        })
    }

    fn guarded() -> io::Result<Self> {
        // Signals wait in here until there is a folder to remove.
        let mut signals = Signals::new(TERM_SIGNALS)?;
        let folder = adb_trace::private_folder()?;
        let path = folder.path().to_owned();
        adb_trace::spawn_quietly("adb-tidy", move || {
            for signal in &mut signals {
                // SQLite may add its journal meanwhile, but only once.
                let _ = fs::remove_dir_all(&path).or_else(|_| fs::remove_dir_all(&path));
                let _ = emulate_default_handler(signal);
            }
        })?;
        Ok(Self { folder })
    }

    pub fn trace(&self) -> PathBuf {
        self.folder.path().join("copy.adb")
    }
}

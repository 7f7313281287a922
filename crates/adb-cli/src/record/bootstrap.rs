//! The private folder whose `sitecustomize` starts the recorder inside each real interpreter.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::{env, fs, io};

use anyhow::Context;
use tempfile::TempDir;

use super::{Job, Launch};

const PREFIX: &str = "adb-bootstrap-";

/// Dropping it removes the folder, so that a process that starts from then on is not recorded.
pub struct Bootstrap {
    folder: TempDir,
}

impl Bootstrap {
    pub fn create(within: &Path, arguments: &Launch, trace: &Path, job: &Job) -> io::Result<Self> {
        let mut builder = tempfile::Builder::new();
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder = builder.prefix(PREFIX).tempdir_in(within)?;
        fs::write(folder.path().join("sitecustomize.py"), include_str!("sitecustomize.py"))?;
        fs::write(folder.path().join("settings"), settings(arguments, trace, job)?)?;
        if let Some(purpose) = job.purpose {
            fs::write(folder.path().join(format!("purpose-{}", std::process::id())), purpose)?;
        }
        // A file in this folder's place keeps Python from writing bytecode.
        fs::write(folder.path().join("__pycache__"), "")?;
        Ok(Self { folder })
    }

    /// The program's `PYTHONPATH`: this folder, then whatever the user has there. `adb._children` takes it apart again.
    pub fn python_path(&self) -> anyhow::Result<OsString> {
        let mut folders = vec![self.folder.path().to_owned()];
        match env::var_os("PYTHONPATH") {
            None => {}
            // An empty entry would mean the working folder, so the folder stands twice for an empty variable.
            Some(own) if own.is_empty() => folders.extend_from_within(..),
            // Under another `adb record`, this one takes over.
            Some(own) => folders.extend(env::split_paths(&own).filter(|folder| !is_bootstrap(folder))),
        }
        env::join_paths(folders).context("the temporary folder cannot go on PYTHONPATH; set TMPDIR to another")
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }
}

fn is_bootstrap(folder: &Path) -> bool {
    folder.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(PREFIX.as_bytes()))
}

/// `name=value` entries, each ended by a NUL, which no path or argument can contain.
fn settings(launch: &Launch, trace: &Path, job: &Job) -> io::Result<Vec<u8>> {
    let (arguments, mut bytes) = (&launch.recording, Vec::new());
    let mut put = |name: &str, value: &OsStr| {
        bytes.extend([name.as_bytes(), b"=", value.as_encoded_bytes(), b"\0"].concat());
    };
    put("path", std::path::absolute(trace)?.as_os_str());
    put("parent", std::process::id().to_string().as_ref());
    put("command", job.is_command.to_string().as_ref());
    put("exact", arguments.exact.to_string().as_ref());
    put("lines", (!arguments.no_lines).to_string().as_ref());
    put("redact", (!arguments.no_redact).to_string().as_ref());
    arguments.max_size.iter().for_each(|bytes| put("max_size", bytes.to_string().as_ref()));
    arguments.keep.iter().for_each(|files| put("keep_files", files.to_string().as_ref()));
    put("directory", env::current_dir().unwrap_or_default().as_os_str());
    launch.settings_folders().iter().for_each(|folder| put("settings_folder", folder.as_os_str()));
    arguments.include.iter().for_each(|pattern| put("include", pattern.as_ref()));
    arguments.exclude.iter().for_each(|pattern| put("exclude", pattern.as_ref()));
    arguments.memory_renderer.iter().for_each(|class| put("memory_renderer", class.as_ref()));
    arguments.state_renderer.iter().for_each(|class| put("state_renderer", class.as_ref()));
    job.settings.iter().for_each(|(name, value)| put(name, value));
    Ok(bytes)
}

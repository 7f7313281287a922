//! The private folder whose `sitecustomize` starts the recorder inside the real interpreter.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::{fs, io};

use anyhow::Context;
use tempfile::TempDir;

use super::Arguments;
use crate::text::units;

pub struct Bootstrap {
    folder: TempDir,
}

impl Bootstrap {
    pub fn create(arguments: &Arguments) -> io::Result<Self> {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder = builder.prefix("adb-").tempdir()?;
        fs::write(folder.path().join("sitecustomize.py"), include_str!("sitecustomize.py"))?;
        fs::write(folder.path().join("settings"), settings(arguments)?)?;
        // A file in this folder's place keeps Python from writing bytecode.
        fs::write(folder.path().join("__pycache__"), "")?;
        Ok(Self { folder })
    }

    /// The child's `PYTHONPATH`: this folder, then whatever the user has there.
    pub fn python_path(&self) -> anyhow::Result<OsString> {
        let own = std::env::var_os("PYTHONPATH").filter(|path| !path.is_empty());
        let folders = own.iter().flat_map(std::env::split_paths);
        std::env::join_paths([self.folder.path().to_owned()].into_iter().chain(folders))
            .context("the temporary folder cannot go on PYTHONPATH; set TMPDIR to another")
    }

    /// Why the recorder did not start, if it did not.
    pub fn into_failure(self, python: &Path) -> Option<String> {
        let report = |name| fs::read_to_string(self.folder.path().join(name)).ok();
        let python = python.display().to_string();
        let not_installed = report("not-installed").map(|cause| {
            format!(
                "{python} cannot import adb ({cause}); install it beside your agent with: \
                 {} -m pip install adb-timetravel",
                units::shell_word(&python)
            )
        });
        not_installed.or_else(|| report("failed"))
    }
}

/// `name=value` entries, each ended by a NUL, which no path or argument can contain.
fn settings(arguments: &Arguments) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut put = |name: &str, value: &OsStr| {
        bytes.extend([name.as_bytes(), b"=", value.as_encoded_bytes(), b"\0"].concat());
    };
    put("path", std::path::absolute(&arguments.output)?.as_os_str());
    put("exact", arguments.exact.to_string().as_ref());
    put("lines", (!arguments.no_lines).to_string().as_ref());
    arguments.include.iter().for_each(|pattern| put("include", pattern));
    arguments.exclude.iter().for_each(|pattern| put("exclude", pattern));
    std::env::var_os("PYTHONPATH").iter().for_each(|path| put("python_path", path));
    Ok(bytes)
}

//! What users set outside the command line: `[tool.adb]` in pyproject.toml.

use std::path::{Path, PathBuf};
use std::{fs, io};

use adb_engine::FindingKind;
use adb_trace::Redactor;
use anyhow::{Context, anyhow};
use serde::{Deserialize, Deserializer, de};

const FILE_NAME: &str = "pyproject.toml";

/// The table `[tool.adb]`. A mistyped key is refused, since ignoring it could let a secret through.
#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Settings {
    redact: bool,
    #[serde(alias = "redact_names")]
    redact_names: Vec<String>,
    #[serde(alias = "redact_patterns")]
    redact_patterns: Vec<String>,
    #[serde(deserialize_with = "finding_kinds")]
    pub(crate) ignore: Vec<FindingKind>,
    #[serde(skip)]
    file: PathBuf,
}

impl Default for Settings {
    fn default() -> Self {
        let (redact_names, redact_patterns, ignore, file) = Default::default();
        Self { redact: true, redact_names, redact_patterns, ignore, file }
    }
}

fn finding_kinds<'de, D: Deserializer<'de>>(list: D) -> Result<Vec<FindingKind>, D::Error> {
    Vec::<String>::deserialize(list)?.iter().map(|name| FindingKind::named(name).map_err(de::Error::custom)).collect()
}

#[derive(Deserialize)]
struct Project {
    tool: Option<Tools>,
}

#[derive(Deserialize)]
struct Tools {
    adb: Option<Settings>,
}

impl Settings {
    /// The first `[tool.adb]` in one of these folders or above it, or else the defaults.
    pub fn find(folders: &[PathBuf]) -> anyhow::Result<Self> {
        let folders: Vec<_> = folders.iter().filter_map(|folder| fs::canonicalize(folder).ok()).collect();
        let mut files = folders.iter().flat_map(|folder| folder.ancestors()).map(|folder| folder.join(FILE_NAME));
        let settings = files.find_map(|file| Self::read(&file).transpose()).transpose()?.unwrap_or_default();
        if !settings.redact_patterns.is_empty() {
            settings.redactor()?;
        }
        Ok(settings)
    }

    fn read(file: &Path) -> anyhow::Result<Option<Self>> {
        let bytes = match file.is_file().then(|| fs::read(file)) {
            Some(Ok(bytes)) => bytes,
            Some(Err(error)) if error.kind() != io::ErrorKind::PermissionDenied => {
                return Err(anyhow!("cannot read {}: {error}; repair it or move it away", file.display()));
            }
            _ => return Ok(None),
        };
        let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
        match toml::from_str::<Project>(&text) {
            Ok(project) => {
                Ok(project.tool.and_then(|tools| tools.adb).map(|found| Self { file: file.into(), ..found }))
            }
            // Other people's settings may be broken without stopping a recording.
            Err(_) if !text.contains("tool.adb") && !text.contains("redact") => Ok(None),
            Err(error) => {
                let line = text[..error.span().unwrap_or_default().start].matches('\n').count() + 1;
                Err(anyhow!("{}:{line}: {}; correct [tool.adb] there", file.display(), error.message().trim_end()))
            }
        }
    }

    /// What keeps secrets out of a trace, unless that is switched off.
    pub fn redactor(&self) -> anyhow::Result<Option<Redactor>> {
        self.redact.then(|| self.redactor_with(&[])).transpose()
    }

    /// The same with more patterns, whether or not it is switched off.
    pub(crate) fn redactor_with(&self, more: &[String]) -> anyhow::Result<Redactor> {
        Redactor::new(&self.redact_names, &[&self.redact_patterns, more].concat()).map_err(|error| {
            anyhow!("{}: {}; correct that entry of redact-patterns", self.file.display(), in_one_line(error))
        })
    }
}

/// A regular expression that a redactor takes.
pub(crate) fn parse_pattern(text: &str) -> anyhow::Result<String> {
    Redactor::new(&[], &[text.into()]).map(|_| text.into()).map_err(|error| anyhow!(in_one_line(error)))
}

/// The message about a pattern has the pattern, a row of carets and the cause on lines of their own.
fn in_one_line(error: impl ToString) -> String {
    let message = error.to_string();
    Vec::from_iter(message.lines().map(str::trim).filter(|line| !line.chars().all(|mark| mark == '^'))).join(" ")
}

/// Where settings are looked for: beside a script or a trace, and then in the working directory.
pub(crate) fn folders_near(here: &Path, file: Option<&Path>) -> Vec<PathBuf> {
    file.map(|file| here.join(file.with_file_name("."))).into_iter().chain([here.into()]).collect()
}

/// The script among the words of a command.
pub(crate) fn script_in(words: &[impl AsRef<Path>]) -> Option<&Path> {
    words.iter().map(AsRef::as_ref).find(|word| word.extension() == Some("py".as_ref()))
}

/// A number of bytes such as `200MB`, `1.5 GiB` or `65536`.
pub fn parse_size(text: &str) -> anyhow::Result<u64> {
    let size = parse_size::parse_size(text.trim()).ok().filter(|&size| size > 0);
    size.with_context(|| format!("{text:?} is not a size; give one such as 200MB"))
}

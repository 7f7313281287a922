//! `langgraph.json`, in which a project names its graphs.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, anyhow, bail};
use serde::Deserialize;

use crate::live::Variables;

const FILE_NAME: &str = "langgraph.json";

#[derive(Deserialize)]
pub struct Project {
    graphs: BTreeMap<String, Graph>,
    #[serde(default)]
    dependencies: Vec<String>,
    env: Option<Environment>,
    #[serde(skip)]
    folder: PathBuf,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Graph {
    Bare(String),
    Described { path: String },
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Environment {
    File(PathBuf),
    Listed(BTreeMap<String, String>),
}

impl Project {
    /// That of the working folder, or of the nearest above it.
    pub fn find() -> anyhow::Result<Option<Self>> {
        let here = env::current_dir().unwrap_or_default();
        let Some(folder) = here.ancestors().find(|folder| folder.join(FILE_NAME).is_file()) else { return Ok(None) };
        let file = folder.join(FILE_NAME);
        let bytes =
            fs::read(&file).with_context(|| format!("cannot read {}; check its permissions", file.display()))?;
        let project: Self = serde_json::from_str(&encoding_rs::UTF_8.decode(&bytes).0)
            .map_err(|error| anyhow!("{}: {error}; correct it, or name the graph as FILE.py:NAME", file.display()))?;
        Ok(Some(Self { folder: folder.into(), ..project }))
    }

    /// Where the graph of a name is, or the only one. Nothing if that is rather the name of a module here.
    pub fn graph(&self, name: Option<&str>) -> anyhow::Result<Option<String>> {
        let only = self.graphs.values().next().filter(|_| self.graphs.len() == 1);
        let Some(Graph::Bare(path) | Graph::Described { path }) = name.map_or(only, |name| self.graphs.get(name))
        else {
            let names = Vec::from_iter(self.graphs.keys().map(String::as_str)).join(", ");
            return match name {
                Some(name) if Path::new(name).is_dir() || Path::new(name).with_extension("py").is_file() => Ok(None),
                Some(name) => bail!("{FILE_NAME} has no graph `{name}`; it has {names}"),
                None => bail!("{FILE_NAME} has the graphs {names}; name one, as in `adb attach NAME`"),
            };
        };
        let is_file = path.split(':').next().is_some_and(|source| source.ends_with(".py"));
        Ok(Some(if is_file {
            self.folder.join(path.trim_start_matches("./")).to_string_lossy().into()
        } else {
            path.clone()
        }))
    }

    /// A file that it names and that is not there is passed over, as LangGraph's server does.
    pub fn set_variables(&self, variables: &mut Variables) -> anyhow::Result<()> {
        match &self.env {
            Some(Environment::File(file)) if self.folder.join(file).exists() => {
                variables.read(&self.folder.join(file))?
            }
            Some(Environment::Listed(listed)) => {
                variables.0.extend(listed.iter().map(|(name, value)| (name.clone(), Some(value.clone()))))
            }
            _ => {}
        }
        Ok(())
    }

    /// Those of its own packages, which need not be installed.
    pub fn import_folders(&self) -> impl Iterator<Item = PathBuf> {
        let local = self.dependencies.iter().filter(|it| it.starts_with('.')).map(|it| self.folder.join(it));
        local.flat_map(|folder| [folder.join("src"), folder]).filter_map(|folder| folder.canonicalize().ok())
    }
}

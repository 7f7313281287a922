//! `adb attach`.

mod process;
mod project;

use std::path::Path;

use anyhow::ensure;

use self::project::Project;
use crate::live::{Debugging, Starting, Subject, Target, Variables};
use crate::record::{Launch, Recording};

/// Chat with a graph under the debugger, or join a recording
#[derive(clap::Args)]
#[command(
    before_help = "  adb attach my_agent.graph:graph\n  adb attach 4242",
    after_help = "A graph is MODULE:NAME, FILE.py:NAME or a name from langgraph.json. NAME may be a function that makes it.\n\
                  A recording is a process id or its trace; `adb sessions` lists them.\n\
                  Without a target, it is the one graph of langgraph.json, or else the one recording."
)]
pub struct Arguments {
    /// A graph, or a recording in progress
    target: Option<String>,
    /// The graph, or its name within the target
    #[arg(long, value_name = "GRAPH")]
    graph: Option<String>,
    #[command(flatten)]
    debugging: Debugging,
    #[command(flatten)]
    recording: Recording,
}

impl Arguments {
    pub fn resolve(mut self) -> anyhow::Result<(Debugging, Target)> {
        let graph = match (self.target.take().as_deref(), self.graph.as_deref()) {
            (Some(target), None) if target.parse::<u64>().is_ok() => return self.join(process::with_id(target)?),
            (Some(target), None) if is_a_trace(target.as_ref()) => {
                return self.join(process::writing(target.as_ref())?);
            }
            (None, None) if Project::find()?.is_none() => return self.join(process::the_only_one()?),
            (Some(source), Some(name)) => Some(format!("{source}:{name}")),
            (target, graph) => target.or(graph).map(String::from),
        };
        let (mut settings, mut variables) = (Vec::new(), Variables::default());
        let is_a_name = graph.as_ref().is_none_or(|graph| !graph.contains([':', '.', '/']));
        let listed = match is_a_name.then(Project::find).transpose()?.flatten() {
            Some(project) if let Some(listed) = project.graph(graph.as_deref())? => {
                project.set_variables(&mut variables)?;
                settings.extend(project.import_folders().map(|folder| ("import_folder", folder.into())));
                Some(listed)
            }
            _ => None,
        };
        let graph = listed.or(graph).unwrap_or_default();
        let (source, name) = graph.rsplit_once(':').unwrap_or((&graph, ""));
        settings.push(("graph", source.into()));
        settings.extend((!name.is_empty()).then(|| ("graph_name", name.into())));
        let launch = Launch { recording: self.recording, module: vec!["adb._live".into()], script: Vec::new() };
        Ok((self.debugging, Target::Start(Subject { launch, is_chat: true, settings, variables }.into())))
    }

    fn join(self, pid: u32) -> anyhow::Result<(Debugging, Target)> {
        ensure!(
            self.debugging.starting == Starting::default() && self.recording == Recording::default(),
            "process {pid} is running already, so options for starting and recording it do not apply; leave them out"
        );
        Ok((self.debugging, Target::Join(pid)))
    }
}

fn is_a_trace(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "adb")
        || path.is_file() && adb_trace::format_of(path).is_ok_and(|it| it.is_some())
}

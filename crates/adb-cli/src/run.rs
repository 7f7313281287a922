//! `adb run`.

use crate::live::{Debugging, Subject, Target, Variables};
use crate::record::Launch;

/// Debug a program while it runs, and step back into its past
#[derive(clap::Args)]
#[command(
    before_help = "  adb run agent.py\n  adb run -c 'break tool send_email' -c continue -c 'print $args' agent.py",
    override_usage = "adb run [OPTIONS] SCRIPT [ARG]...\n       adb run [OPTIONS] -m MODULE [ARG]...",
    after_help = "Everything after the script or the module is the program's.\n\
                  A script that defines a graph and does not run it gets a chat with that graph.\n\
                  On the full screen the program starts at once; otherwise it waits for `continue` or `step`."
)]
pub struct Arguments {
    #[command(flatten)]
    debugging: Debugging,
    /// In a chat, which of the script's graphs to take
    #[arg(long, value_name = "NAME")]
    graph: Option<String>,
    #[command(flatten)]
    launch: Launch,
}

impl Arguments {
    pub fn resolve(self) -> (Debugging, Target) {
        let settings = Vec::from_iter(self.graph.map(|name| ("graph_name", name.into())));
        let subject = Subject { launch: self.launch, is_chat: false, settings, variables: Variables::default() };
        (self.debugging, Target::Start(subject.into()))
    }
}

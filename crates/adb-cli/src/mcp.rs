//! `adb mcp`.

use std::path::PathBuf;

use adb_mcp::Folders;

use crate::SUCCESS;
use crate::reading::Ceiling;
use crate::silencing::open_with_settings;

/// Serve a coding agent, over the Model Context Protocol
#[derive(clap::Args)]
#[command(
    before_help = "  adb mcp ~/projects/my-agent",
    after_help = "A client starts this, and speaks to it on standard input and output. See docs/coding-agents.md."
)]
pub struct Arguments {
    /// The folders whose traces it may read, with all below them
    #[arg(value_name = "FOLDER", default_value = ".")]
    folders: Vec<PathBuf>,
    #[command(flatten)]
    ceiling: Ceiling,
}

impl Arguments {
    pub fn run(self) -> anyhow::Result<i32> {
        let folders = Folders::new(&self.folders)?;
        self.ceiling.watch(&[])?;
        adb_mcp::serve(folders, &open_with_settings)?;
        Ok(SUCCESS)
    }
}

//! `adb dap`.

use std::ffi::OsString;
use std::io::{self, BufReader};
use std::path::PathBuf;

use adb_dap::{Configuration, Subject};
use adb_engine::Session;
use anyhow::{Context, anyhow, bail};
use clap::Parser;

use crate::front::Mode;
use crate::live::Target;
use crate::reading::Ceiling;
use crate::silencing::open_with_settings;
use crate::{Command, SUCCESS};

/// Serve an editor, over the Debug Adapter Protocol
#[derive(clap::Args)]
#[command(after_help = "An editor starts this, and speaks to it on standard input and output. See docs/editors.md.")]
pub struct Arguments {
    #[command(flatten)]
    ceiling: Ceiling,
}

impl Arguments {
    pub fn run(self, python: Option<PathBuf>) -> anyhow::Result<i32> {
        let mut open = |subject: Subject<'_>, configuration: &Configuration| {
            self.open(subject, configuration, python.clone()).map_err(|error| error.to_string())
        };
        adb_dap::serve(BufReader::new(io::stdin()), &mut io::stdout().lock(), &mut open)?;
        Ok(SUCCESS)
    }

    /// A program is started as the command line would, so that a configuration can have any of its options.
    fn open(
        &self,
        subject: Subject<'_>,
        configuration: &Configuration,
        python: Option<PathBuf>,
    ) -> anyhow::Result<Session> {
        if let Some(folder) = &configuration.cwd {
            std::env::set_current_dir(folder)
                .with_context(|| format!("there is no folder {}; correct `cwd`", folder.display()))?;
        }
        let (command, named): (_, Vec<OsString>) = match subject {
            Subject::Trace(path) => return Ok(self.ceiling.watch(&[path]).map(|()| open_with_settings(path))??),
            Subject::Script(script) => ("run", vec![adb_engine::as_argument(script).into()]),
            Subject::Module(module) => ("run", vec!["-m".into(), module.into()]),
            Subject::Attached(target) => ("attach", vec!["--".into(), target.into()]),
        };
        // The editor has an exception filter for what stops at errors.
        let own = ["adb", command, "--no-break-on-error"]
            .into_iter()
            .chain(configuration.stop_on_entry.then_some("--break-at-start"));
        let words = own.chain(configuration.options.iter().map(String::as_str)).map(OsString::from);
        let words = words.chain(named).chain(configuration.args.iter().map(OsString::from));
        let parsed = crate::Arguments::try_parse_from(words).map_err(|error| {
            let complaint = error.to_string();
            anyhow!("{}; `options` takes those of `adb {command}`", complaint.lines().next().unwrap_or_default())
        })?;
        let (debugging, mut target) = match parsed.command {
            Command::Run(run) => run.resolve(),
            Command::Attach(attach) => attach.resolve()?,
            _ => bail!("that is no program to debug"),
        };
        if let Target::Start(subject) = &mut target {
            subject.variables.0.extend(configuration.env.clone());
        }
        debugging.open(target, Mode::Editor, python)
    }
}

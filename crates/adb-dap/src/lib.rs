//! A Debug Adapter Protocol server on a [`Session`], for a trace or a running program.
//!
//! `wire` frames the messages, `adapter` sees the conversation through, and `debuggee` has a file for each topic of
//! requests.

mod adapter;
mod client;
mod configuration;
mod debuggee;
mod error;
mod wire;

use std::io::{self, BufRead, Write};
use std::sync::Arc;
use std::sync::mpsc::channel;

use adb_engine::Session;

use self::adapter::{Adapter, Interrupter};
use self::client::Client;
pub use self::configuration::{Configuration, Subject};

/// Opens what an editor has asked for. An error is a message for the user.
pub type Opener<'a> = &'a mut dyn FnMut(Subject<'_>, &Configuration) -> Result<Session, String>;

/// Serves one editor until it disconnects or its input ends.
pub fn serve(mut input: impl BufRead + Send + 'static, output: &mut dyn Write, open: Opener<'_>) -> io::Result<()> {
    let ((sender, inbox), interrupter) = (channel(), Arc::<Interrupter>::default());
    let listener = interrupter.clone();
    adb_trace::spawn_quietly("adb-requests", move || {
        let requests = std::iter::from_fn(|| wire::read(&mut input));
        requests.inspect(|request| listener.overhear(request)).try_for_each(|request| sender.send(request))
    })?;
    Adapter::new(Client::new(output), open, interrupter).run(&inbox)
}

use std::io::{self, BufRead, BufReader, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

/// One end of a link. Each message is a line of JSON. One thread can send while another receives.
pub struct Connection {
    stream: UnixStream,
    sending: Mutex<()>,
    received: Mutex<BufReader<UnixStream>>,
}

impl Connection {
    /// Connects to a program's socket.
    pub fn to(socket: &Path) -> io::Result<Self> {
        Self::over(UnixStream::connect(socket)?)
    }

    pub(crate) fn over(stream: UnixStream) -> io::Result<Self> {
        let received = BufReader::new(crate::door::out_of_the_way(&stream)?.into()).into();
        Ok(Self { stream, sending: Mutex::default(), received })
    }

    /// Sends a message. If the other end has gone, the next [`receive`](Self::receive) says so.
    pub fn send(&self, message: &impl Serialize) {
        let _turn = self.sending.lock().unwrap_or_else(PoisonError::into_inner);
        if let Ok(line) = serde_json::to_string(message) {
            _ = (&self.stream).write_all((line + "\n").as_bytes());
        }
    }

    /// Waits for a message, perhaps only for so long.
    pub fn receive<T: DeserializeOwned>(&self, patience: Option<Duration>) -> io::Result<T> {
        let (mut received, mut line) = (self.received.lock().unwrap_or_else(PoisonError::into_inner), String::new());
        self.stream.set_read_timeout(patience)?;
        received.read_line(&mut line)?;
        Ok(serde_json::from_str(&line)?)
    }

    /// Ends the link for both ends, even if a forked child has a copy of it.
    pub fn close(&self) {
        _ = self.stream.shutdown(Shutdown::Both);
    }
}

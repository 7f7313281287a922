use std::fs::{self, Permissions};
use std::io;
use std::os::fd::{AsFd, IntoRawFd, OwnedFd};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::PathBuf;

use crate::{Connection, socket_of};

/// The socket at which a recorded process listens. Dropping it removes it.
pub struct Door {
    /// None once the program has closed it behind adb's back, as a daemon does.
    listener: Option<UnixListener>,
    identity: Option<Identity>,
    path: PathBuf,
    pid: u32,
}

type Identity = (u128, u128);

impl Door {
    /// Opens this process's.
    pub fn open() -> io::Result<Self> {
        Self::at(socket_of(std::process::id())?)
    }

    fn at(path: PathBuf) -> io::Result<Self> {
        // A process that was killed may have had the same id.
        _ = fs::remove_file(&path);
        let listener = UnixListener::from(out_of_the_way(&UnixListener::bind(&path)?)?);
        fs::set_permissions(&path, Permissions::from_mode(0o600))?;
        listener.set_nonblocking(true)?;
        Ok(Self { identity: identity(&listener), listener: Some(listener), path, pid: std::process::id() })
    }

    /// Whoever is waiting to be let in.
    pub fn visitor(&mut self) -> Option<Connection> {
        self.check_descriptor();
        let stream = UnixStream::from(out_of_the_way(&self.listener.as_ref()?.accept().ok()?.0).ok()?);
        // On macOS it inherits the listener's mode.
        stream.set_nonblocking(false).and_then(|()| Connection::over(stream)).ok()
    }

    /// The number may by now be that of the program's own server, which must be neither answered nor closed.
    fn check_descriptor(&mut self) {
        let taken = self.listener.take_if(|listener| identity(listener) != self.identity);
        _ = taken.map(IntoRawFd::into_raw_fd);
    }
}

impl Drop for Door {
    fn drop(&mut self) {
        self.check_descriptor();
        // A forked child has only a copy.
        if self.pid == std::process::id() {
            _ = fs::remove_file(&self.path);
        }
    }
}

fn identity(listener: &UnixListener) -> Option<Identity> {
    rustix::fs::fstat(listener).ok().map(|file| (file.st_dev as u128, file.st_ino.into()))
}

/// A copy of a descriptor with a high number, so that the program's own files get the numbers that they would have.
pub(crate) fn out_of_the_way(socket: &impl AsFd) -> io::Result<OwnedFd> {
    /// Linux has room for 64 at first, and making more stalls the process.
    const HIGH: i32 = 56;
    rustix::io::fcntl_dupfd_cloexec(socket, HIGH).or_else(|_| socket.as_fd().try_clone_to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Cause, News};

    #[test]
    fn only_its_user_can_open_it_and_it_leaves_nothing_behind() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("1.sock");
        let mut door = Door::at(path.clone()).unwrap();
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);
        assert!(door.visitor().is_none());

        let (outside, inside) = (Connection::to(&path).unwrap(), door.visitor().unwrap());
        inside.send(&News::Halted(Cause::Turn));
        inside.close();
        assert_eq!(outside.receive::<News>(None).unwrap(), News::Halted(Cause::Turn));
        assert!(outside.receive::<News>(None).is_err());
        drop(door);
        assert!(!path.exists());
    }
}

//! The link between a debugger and a program that is being recorded.
//!
//! No recorded value crosses it: the debugger reads those from the trace. It sends [`Trap`]s, the places at which the
//! program is to halt, and hears when it has. The program listens at a [`Door`], a socket that only its user can open.

mod connection;
mod door;
mod folder;
mod messages;
mod traps;

pub use connection::Connection;
pub use door::Door;
pub use folder::{forget_dead, is_running, listening, own_folder, socket_of};
pub use messages::*;
pub use traps::*;

//! Following a value back to where it entered.

use crate::{Origin, Result, Session};

pub fn explain(_session: &Session, _expression: &str) -> Result<Origin> {
    Ok(Origin {})
}

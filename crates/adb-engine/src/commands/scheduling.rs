//! `why node`.

use crate::{Reply, Result, Session};

pub fn why(session: &mut Session, text: &str) -> Result<Reply> {
    Ok(Reply::Origin(crate::origins::explain(session, text)?.into()))
}

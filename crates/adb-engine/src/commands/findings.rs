//! `findings`.

use super::numbered;
use crate::{Error, Findings, Reason, Reply, Result, Session};

pub fn findings(session: &mut Session, number: &str) -> Result<Reply> {
    let all = session.findings()?.clone();
    if number.is_empty() {
        return Ok(Reply::Findings(all.into()));
    }
    if all.findings.is_empty() {
        return Err(Error::NotFound("there is no finding to go to; `findings` says what was checked".into()));
    }
    let chosen = numbered(&all.findings, number, "findings")?.clone();
    let stop = Some(session.go_to(chosen.position, Reason::Finding)?);
    Ok(Reply::Findings(Findings { findings: vec![chosen], stop, ..all }.into()))
}

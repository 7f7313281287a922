//! `print`, `locals`, `args` and `globals`.

use adb_expr::Expr;
use adb_trace::Code;

use crate::scope::Binding;
use crate::{Error, Reply, Result, Session, Shown, Variable, sources};

pub fn print(session: &mut Session, text: &str) -> Result<Reply> {
    if text.is_empty() {
        return Err(Error::usage("the expression is missing"));
    }
    let (expression, heap) = (Expr::parse(text)?, session.heap());
    Ok(Reply::Value(match session.view().evaluate(&heap, &expression) {
        Ok(value) => Shown { repr: heap.repr(&value)?, certainty: heap.doubt().into() },
        Err(error) => Shown::unknown(&error, &heap).ok_or(error)?,
    }))
}

pub fn locals(session: &mut Session, _: &str) -> Result<Reply> {
    code(session)?;
    reply(session, session.view().locals(&session.heap())?)
}

pub fn parameters(session: &mut Session, _: &str) -> Result<Reply> {
    let code = code(session)?;
    let names: Vec<_> = code.variables.iter().take(code.parameters as usize).collect();
    let mut locals = session.view().locals(&session.heap())?;
    locals.retain(|local| names.contains(&&local.name));
    reply(session, locals)
}

pub fn globals(session: &mut Session, _: &str) -> Result<Reply> {
    code(session)?;
    reply(session, session.view().globals(&session.heap())?)
}

/// The code whose names are in scope.
fn code(session: &Session) -> Result<&Code> {
    match session.view().frame()? {
        Some((_, code)) => Ok(code),
        None if session.timeline.has_lines => Err(Error::NotFound("no code has run yet, so `step` first".into())),
        None => Err(sources::no_code(&session.timeline.trace)),
    }
}

fn reply(session: &Session, bindings: Vec<Binding>) -> Result<Reply> {
    let variables = bindings.into_iter().map(|Binding { name, value, doubt }| {
        let type_name = session.heap().type_name(&value)?;
        Ok(Variable { name, type_name, value: session.show(&value, doubt)? })
    });
    Ok(Reply::Variables { variables: variables.collect::<Result<_>>()? })
}

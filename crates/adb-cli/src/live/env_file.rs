//! `.env` files, read as python-dotenv reads them. The crates for this take a `$` in a password for a variable.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use anyhow::anyhow;

/// Environment variables for a program. A later one replaces an earlier one, and adb's own. `None` takes it away.
#[derive(Default)]
pub struct Variables(pub BTreeMap<String, Option<String>>);

impl Variables {
    pub fn read(&mut self, file: &Path) -> anyhow::Result<()> {
        let name = file.display();
        let bytes = fs::read(file).map_err(|cause| anyhow!("cannot read {name}: {cause}; check the path"))?;
        let text = encoding_rs::UTF_8.decode(&bytes).0.replace("\r\n", "\n");
        // The line itself may hold a secret.
        self.parse(&text).map_err(|line| anyhow!("{name}:{line} is not NAME=VALUE; correct it, or put a # before it"))
    }

    /// Fails with the number of a line.
    fn parse(&mut self, text: &str) -> Result<(), usize> {
        let mut rest = text.trim_start();
        while !rest.is_empty() {
            let line = || text[..text.len() - rest.len()].matches('\n').count() + 1;
            rest = self.take_entry(rest).ok_or_else(line)?.trim_start();
        }
        Ok(())
    }

    /// Returns what follows it.
    fn take_entry<'a>(&mut self, text: &'a str) -> Option<&'a str> {
        let (line, after) = text.split_once('\n').unwrap_or((text, ""));
        let Some((name, _)) = line.split_once('=').filter(|_| !line.starts_with('#')) else {
            return (line.starts_with('#') || !line.trim().contains(' ')).then_some(after);
        };
        let written = text[name.len() + 1..].trim_start_matches([' ', '\t']);
        let (value, after) = match written.chars().next() {
            Some(quote @ ('"' | '\'')) => quoted(&written[1..], quote)?,
            _ => (line[name.len() + 1..].split(" #").next()?.trim().into(), after),
        };
        let name = name.strip_prefix("export ").unwrap_or(name).trim();
        let value = if written.starts_with('\'') { value } else { self.expanded(&value) };
        let is_valid =
            !(name.is_empty() || name.contains(char::is_whitespace) || name.contains('\0') || value.contains('\0'));
        is_valid.then(|| self.0.insert(name.into(), Some(value))).map(|_| after)
    }

    /// With `${NAME}` and `${NAME:-default}` filled in.
    fn expanded(&self, mut text: &str) -> String {
        let mut whole = String::new();
        while let Some((before, (field, after))) =
            text.split_once("${").and_then(|(a, b)| Some((a, b.split_once('}')?)))
        {
            let (name, default) = field.split_once(":-").unwrap_or((field, ""));
            let value = self.0.get(name).cloned().unwrap_or_else(|| env::var(name).ok());
            whole.extend([before, value.as_deref().unwrap_or(default)]);
            text = after;
        }
        whole + text
    }

    /// `prepared` is what the command has so far, whose `PYTHONPATH` leads to the recorder.
    pub fn apply(&self, command: &mut Command, prepared: &BTreeMap<OsString, OsString>) {
        const PATH: &str = "PYTHONPATH";
        for (name, value) in &self.0 {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        if let Some((ours, theirs)) = prepared.get(OsStr::new(PATH)).zip(self.0.get(PATH)) {
            let folders = env::split_paths(ours).take(1).chain(theirs.iter().flat_map(env::split_paths));
            command.env(PATH, env::join_paths(folders).unwrap_or_else(|_| ours.clone()));
        }
    }
}

/// The value up to its closing quote, and what follows that.
fn quoted(text: &str, quote: char) -> Option<(String, &str)> {
    let (mut value, mut letters) = (String::new(), text.chars());
    loop {
        match letters.next()? {
            letter if letter == quote => return Some((value, letters.as_str())),
            '\\' => match (letters.next()?, quote) {
                ('n', '"') => value.push('\n'),
                ('r', '"') => value.push('\r'),
                ('t', '"') => value.push('\t'),
                (letter, _) if letter == quote || letter == '\\' => value.push(letter),
                (letter, _) => value.extend(['\\', letter]),
            },
            letter => value.push(letter),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Vec<String>, usize> {
        let mut variables = Variables::default();
        variables.parse(text)?;
        Ok(variables.0.into_iter().map(|(name, value)| format!("{name}={}", value.unwrap())).collect())
    }

    #[test]
    fn values_are_read_as_people_write_them() {
        let text = "# keys\nexport A = pa$$ word # mine\nB=\"x\\n\\\"y\" # two\nC='${A}\nz'\nD=${A}${NO_SUCH:-!}\nE=\nF=a#b\nG";
        assert_eq!(parse(text).unwrap(), ["A=pa$$ word", "B=x\n\"y", "C=${A}\nz", "D=pa$$ word!", "E=", "F=a#b"]);
    }

    #[test]
    fn a_wrong_line_is_named() {
        assert_eq!(["A=1\n\nnot a pair", "A=1\nB=\"open", "=1"].map(parse), [Err(3), Err(2), Err(1)]);
    }
}

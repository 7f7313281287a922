use crate::error::raise;
use crate::{Datum, Result, text};

/// What a function was called with.
pub(crate) struct Arguments {
    /// The function's name, for errors.
    pub function: &'static str,
    pub positional: Vec<Datum>,
    pub keywords: Vec<(Vec<u8>, Datum)>,
}

impl Arguments {
    pub fn of(positional: Vec<Datum>) -> Self {
        Self { function: "<lambda>", positional, keywords: Vec::new() }
    }

    /// Takes out an argument that can only be given by name.
    pub fn keyword(&mut self, name: &str) -> Option<Datum> {
        let index = self.keywords.iter().position(|(keyword, _)| keyword == name.as_bytes())?;
        Some(self.keywords.remove(index).1)
    }

    /// Any number of positional arguments.
    pub fn all(self) -> Result<Vec<Datum>> {
        match self.keywords.first() {
            Some((name, _)) => {
                raise!(Type, "{}() got an unexpected keyword argument '{}'", self.function, text::to_string(name))
            }
            None => Ok(self.positional),
        }
    }

    /// Exactly so many positional arguments.
    pub fn exactly<const COUNT: usize>(self) -> Result<[Datum; COUNT]> {
        self.bind::<COUNT, 0>(&[]).map(|(required, [])| required)
    }

    /// The required arguments and the optional ones. Those that have one of `names` may be given by it.
    pub fn bind<const REQUIRED: usize, const OPTIONAL: usize>(
        self,
        names: &[&str],
    ) -> Result<([Datum; REQUIRED], [Option<Datum>; OPTIONAL])> {
        let mut values = self.assign(names, REQUIRED, REQUIRED + OPTIONAL)?.into_iter();
        let required = std::array::from_fn(|_| values.next().flatten().unwrap_or(Datum::None));
        Ok((required, std::array::from_fn(|_| values.next().flatten())))
    }

    /// A value or none for each of `count` parameters, of which the first `required` have one.
    pub fn assign(mut self, names: &[impl AsRef<str>], required: usize, count: usize) -> Result<Vec<Option<Datum>>> {
        let (function, given) = (self.function, self.positional.len() + self.keywords.len());
        let by_name = (self.positional.len()..count).map(|index| names.get(index).map(AsRef::as_ref));
        let by_name: Vec<_> = by_name.map(|name| self.keyword(name.filter(|name| !name.is_empty())?)).collect();
        let values: Vec<_> = self.all()?.into_iter().map(Some).chain(by_name).collect();
        if values.len() > count || values.iter().take(required).any(Option::is_none) {
            let wanted = if required == count { count.to_string() } else { format!("from {required} to {count}") };
            raise!(
                Type,
                "{function}() takes {wanted} argument{} ({given} given)",
                if wanted == "1" { "" } else { "s" }
            );
        }
        Ok(values)
    }
}

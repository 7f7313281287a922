//! Values as JSON trees, in which a doubt stays with the part that it is about.

mod convert;

use std::rc::Rc;

use serde::{Serialize, Serializer};

use crate::Doubt;

/// A JSON value whose objects keep their order. Cloning is cheap.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Json {
    /// `null`.
    #[default]
    Null,
    /// `true` or `false`.
    Bool(bool),
    /// A whole number.
    Int(i64),
    /// A finite number.
    Float(f64),
    /// A string.
    Text(Rc<str>),
    /// An array.
    Array(Rc<[Json]>),
    /// An object, whose keys differ from one another.
    Object(Rc<[(Rc<str>, Json)]>),
    /// A value that may differ from the program's. It is serialized bare, so whoever does that owes [`Json::doubts`].
    Doubtful(Doubt, Rc<Json>),
}

impl Json {
    /// An object with these entries.
    pub fn object<K: Into<Rc<str>>>(entries: impl IntoIterator<Item = (K, Self)>) -> Self {
        Self::Object(entries.into_iter().map(|(key, value)| (key.into(), value)).collect())
    }

    /// This value under a doubt, if there is one.
    #[must_use]
    pub fn doubted(self, doubt: Option<Doubt>) -> Self {
        match doubt {
            Some(doubt) => Self::Doubtful(doubt, self.into()),
            None => self,
        }
    }

    /// The value under any doubts about the whole of it.
    pub fn bare(&self) -> &Self {
        match self {
            Self::Doubtful(_, value) => value.bare(),
            value => value,
        }
    }

    /// Whether it is `null`.
    pub fn is_null(&self) -> bool {
        *self.bare() == Self::Null
    }

    /// Its text, if it is a string.
    pub fn as_str(&self) -> Option<&str> {
        match self.bare() {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    /// An object's entry with the doubts about the object, or else `null`.
    #[must_use]
    pub fn get(&self, key: &str) -> Self {
        match self {
            Self::Doubtful(doubt, value) => value.get(key).doubted(Some(*doubt)),
            Self::Object(entries) => entries.iter().find(|it| &*it.0 == key).map(|it| it.1.clone()).unwrap_or_default(),
            _ => Self::Null,
        }
    }

    /// This value, or another if it is `null`.
    #[must_use]
    pub fn or(self, other: Self) -> Self {
        if self.is_null() { other } else { self }
    }

    /// Each doubt, with the JSON Pointer of the part that it is about. One that holds for a whole is not repeated for
    /// its parts.
    pub fn doubts(&self) -> Vec<(String, Doubt)> {
        let mut found = Vec::new();
        self.gather(&mut Vec::new(), &mut Vec::new(), &mut found);
        found
    }

    fn gather<'a>(&'a self, path: &mut Vec<Token<'a>>, around: &mut Vec<Doubt>, found: &mut Vec<(String, Doubt)>) {
        let mut enter = |token, part: &'a Self| {
            path.push(token);
            part.gather(path, around, found);
            path.pop();
        };
        match self {
            Self::Array(items) => items.iter().enumerate().for_each(|(index, item)| enter(Token::Index(index), item)),
            Self::Object(entries) => entries.iter().for_each(|(key, value)| enter(Token::Key(key), value)),
            Self::Doubtful(doubt, value) => {
                if !around.contains(doubt) {
                    found.push((path.iter().map(Token::spelled).collect(), *doubt));
                }
                around.push(*doubt);
                value.gather(path, around, found);
                around.pop();
            }
            _ => {}
        }
    }
}

/// One step of a JSON Pointer.
enum Token<'a> {
    Index(usize),
    Key(&'a str),
}

impl Token<'_> {
    fn spelled(&self) -> String {
        match self {
            Self::Index(index) => format!("/{index}"),
            Self::Key(key) => format!("/{}", key.replace('~', "~0").replace('/', "~1")),
        }
    }
}

impl Serialize for Json {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null => serializer.serialize_unit(),
            Self::Bool(value) => serializer.serialize_bool(*value),
            Self::Int(value) => serializer.serialize_i64(*value),
            Self::Float(value) => serializer.serialize_f64(*value),
            Self::Text(text) => serializer.serialize_str(text),
            Self::Array(items) => serializer.collect_seq(items.iter()),
            Self::Object(entries) => serializer.collect_map(entries.iter().map(|(key, value)| (key, value))),
            Self::Doubtful(_, value) => value.serialize(serializer),
        }
    }
}

impl From<bool> for Json {
    fn from(value: bool) -> Self {
        Self::Bool(value)
    }
}

impl From<i64> for Json {
    fn from(value: i64) -> Self {
        Self::Int(value)
    }
}

impl From<u64> for Json {
    fn from(value: u64) -> Self {
        i64::try_from(value).map_or_else(|_| value.to_string().into(), Self::Int)
    }
}

impl From<usize> for Json {
    fn from(value: usize) -> Self {
        (value as u64).into()
    }
}

/// JSON has no number for these three, so they are spelled as JavaScript and Protobuf do.
impl From<f64> for Json {
    fn from(value: f64) -> Self {
        match value {
            f64::INFINITY => "Infinity".into(),
            f64::NEG_INFINITY => "-Infinity".into(),
            _ if value.is_nan() => "NaN".into(),
            _ => Self::Float(value),
        }
    }
}

impl From<&str> for Json {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl From<String> for Json {
    fn from(text: String) -> Self {
        Self::Text(text.into())
    }
}

impl<T: Into<Self>> From<Option<T>> for Json {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

impl<T: Into<Self>> FromIterator<T> for Json {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self::Array(items.into_iter().map(Into::into).collect())
    }
}

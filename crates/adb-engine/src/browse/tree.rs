//! Values as a tree that is unfolded by hand. Only the open branches and the rows that are asked for are read.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::rc::Rc;

use adb_expr::{Datum, Doubt, Expr, Heap, Key, Parts};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::roots::as_operand;
use super::{Effort, TreeKind};
use crate::{Certainty, Change, Error, Result, Session, Shown};

/// A longer key is cut in its label, and gives no expression.
const KEY_LENGTH: usize = 200;

/// The labels that lead to a row, each with its index among its siblings.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ValuePath(Vec<(String, usize)>);

/// Which rows were opened or closed. They go by their labels, so they outlast a move.
#[derive(Debug, Default)]
pub struct Folds {
    is_open: Option<bool>,
    /// Where it was among its siblings, and most likely still is.
    index: usize,
    inner: BTreeMap<String, Folds>,
}

impl Folds {
    /// Opens or closes a row.
    pub fn set(&mut self, path: &ValuePath, is_open: bool) {
        let folds = path.0.iter().fold(self, |folds, (label, index)| {
            let inner = folds.inner.entry(label.clone()).or_default();
            inner.index = *index;
            inner
        });
        folds.is_open = Some(is_open);
    }
}

/// One row of a tree.
#[derive(Clone, Debug)]
pub struct ValueRow {
    /// How many rows it is inside.
    pub depth: usize,
    /// Its name, key or index.
    pub label: String,
    /// What gives its value, if anything does.
    pub expression: Option<String>,
    /// The beginning of its value. A group of names has none, and nor has a watch that fails.
    pub repr: Option<String>,
    /// Why it has no value, or when it gets it.
    pub note: Option<String>,
    /// Whether that can be trusted.
    pub certainty: Certainty,
    /// How many items it holds, if it is a container or a group.
    pub length: Option<usize>,
    /// Whether it is open, if it has parts.
    pub is_open: Option<bool>,
    /// How it differs from what it was at the previous stop.
    pub change: Option<Change>,
    /// Whether a change may show with more [`Effort`].
    pub is_rough: bool,
    /// The id of the watch that it is.
    pub watch: Option<u32>,
}

#[derive(Clone)]
pub(super) struct Node {
    pub label: String,
    pub expression: Option<String>,
    pub content: Content,
    pub doubt: Option<Doubt>,
    pub before: Before,
    pub note: Option<String>,
    /// Whether it is open until it is closed.
    pub is_open: bool,
    pub watch: Option<u32>,
}

#[derive(Clone)]
pub(super) enum Content {
    Value(Datum),
    Group(Rc<[Node]>),
    Missing(String),
}

/// What a row was at the previous stop.
#[derive(Clone)]
pub(super) enum Before {
    Unknown,
    Absent,
    Was(Datum),
}

impl Before {
    /// From a look-up in something that may itself be unknown.
    pub fn of(found: Option<Option<Datum>>) -> Self {
        found.map_or(Self::Unknown, |found| found.map_or(Self::Absent, Self::Was))
    }
}

impl Node {
    pub fn new(label: &str, content: Content) -> Self {
        let (expression, doubt, note, is_open, watch) = Default::default();
        Self { label: label.into(), expression, content, doubt, before: Before::Unknown, note, is_open, watch }
    }

    pub fn value(label: &str, expression: Option<String>, value: Datum, doubt: Option<Doubt>) -> Self {
        Self { expression, doubt, ..Self::new(label, Content::Value(value)) }
    }

    pub fn group(label: &str, members: Vec<Self>) -> Self {
        Self::new(label, Content::Group(members.into()))
    }
}

/// A tree at the cursor, with its open branches.
pub struct ValueTree(Branch);

struct Branch {
    node: Node,
    children: Children,
    /// The children that are open, by index.
    open: Vec<(usize, Branch)>,
    /// How many rows there are under it.
    rows: usize,
}

enum Children {
    Members(Rc<[Node]>),
    Parts { now: Labelled, before: Option<Labelled>, doubt: Option<Doubt> },
}

/// A value's parts, to be found by label.
struct Labelled {
    parts: Parts,
    indexes: OnceCell<FxHashMap<String, usize>>,
}

impl Labelled {
    fn of(heap: &Heap<'_>, value: &Datum) -> Result<Option<Self>> {
        match heap.parts(value).map_err(Error::from) {
            Err(error) if error.is_about_a_value() => Ok(None),
            parts => Ok(parts?.map(|parts| Self { parts, indexes: OnceCell::new() })),
        }
    }

    fn get(&self, heap: &Heap<'_>, index: usize) -> Result<Option<(String, Key, Datum)>> {
        let Some((key, value)) = self.parts.get(heap, index)? else { return Ok(None) };
        Ok(Some((part_label(heap, &key, &value)?, key, value)))
    }

    /// All the labels are read only if a part has left its place.
    fn find(&self, heap: &Heap<'_>, label: &str, likely: usize) -> Result<Option<usize>> {
        if self.get(heap, likely)?.is_some_and(|(found, ..)| found == label) {
            return Ok(Some(likely));
        } else if matches!(self.parts.get(heap, 0)?, Some((Key::Index(_), _))) {
            return Ok(None);
        }
        let labels = (0..self.parts.count()).map(|index| Ok(self.get(heap, index)?.map(|(label, ..)| (label, index))));
        Ok(super::once(&self.indexes, || labels.filter_map(Result::transpose).collect())?.get(label).copied())
    }
}

impl Branch {
    fn closed(session: &Session, node: Node) -> Result<Option<Self>> {
        let heap = session.heap();
        let children = match (&node.content, &node.before) {
            (Content::Missing(_), _) => return Ok(None),
            (Content::Group(members), _) => Children::Members(members.clone()),
            (Content::Value(value), before) => {
                let Some(now) = Labelled::of(&heap, value)? else { return Ok(None) };
                let before = if let Before::Was(old) = before { Labelled::of(&session.heap(), old)? } else { None };
                Children::Parts { now, before, doubt: node.doubt.or(heap.doubt()) }
            }
        };
        Ok(Some(Self { rows: children.count(), node, children, open: Vec::new() }))
    }

    fn unfold(session: &Session, node: Node, folds: Option<&Folds>) -> Result<Option<Self>> {
        let Some(mut branch) = Self::closed(session, node)? else { return Ok(None) };
        for (index, folds) in branch.children.to_open(&session.heap(), folds)? {
            let inner = Self::unfold(session, branch.child(session, index)?, folds)?;
            branch.rows += inner.as_ref().map_or(0, |inner| inner.rows);
            branch.open.extend(inner.map(|inner| (index, inner)));
        }
        Ok(Some(branch))
    }

    fn child(&self, session: &Session, index: usize) -> Result<Node> {
        let (now, before, doubt) = match &self.children {
            Children::Members(members) => return Ok(members[index].clone()),
            Children::Parts { now, before, doubt } => (now, before, doubt),
        };
        let (heap, aside) = (session.heap(), session.heap());
        let (label, key, value) = now.get(&heap, index)?.ok_or_else(gone)?;
        let old = |before: &Labelled| match before.find(&aside, &label, index)? {
            Some(index) => Ok::<_, Error>(before.parts.get(&aside, index)?.map(|(_, value)| value)),
            None => Ok(None),
        };
        let before = Before::of(before.as_ref().map(old).transpose()?);
        let is_name = |name: &str| name.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
        let step = match key {
            Key::Index(_) => Some(label.clone()),
            Key::Attribute(name) => is_name(&name).then(|| format!(".{name}")),
            Key::Entry(key) if is_literal(&aside, &key)? && label.chars().count() <= KEY_LENGTH => {
                Some(format!("[{label}]"))
            }
            Key::Entry(_) | Key::Member => None,
        };
        let expression = self.node.expression.as_ref().zip(step).map(|(whole, step)| format!("{whole}{step}"));
        Ok(Node { before, ..Node::value(&label, expression, value, doubt.or(heap.doubt())) })
    }

    /// The node in a row under it, and whether that is open.
    fn locate(&self, session: &Session, mut row: usize, path: &mut ValuePath) -> Result<(Node, bool)> {
        for (index, inner) in &self.open {
            if row < *index {
                break;
            } else if row <= index + inner.rows {
                path.0.push((inner.node.label.clone(), *index));
                return match (row - index).checked_sub(1) {
                    Some(row) => inner.locate(session, row, path),
                    None => Ok((inner.node.clone(), true)),
                };
            }
            row -= inner.rows;
        }
        let node = self.child(session, row)?;
        path.0.push((node.label.clone(), row));
        Ok((node, false))
    }
}

impl Children {
    fn count(&self) -> usize {
        match self {
            Self::Members(members) => members.len(),
            Self::Parts { now, .. } => now.parts.count(),
        }
    }

    /// The indexes of those that are open, each with the folds inside it.
    fn to_open<'f>(&self, heap: &Heap<'_>, folds: Option<&'f Folds>) -> Result<BTreeMap<usize, Option<&'f Folds>>> {
        let mut open = BTreeMap::new();
        match self {
            Self::Members(members) => {
                for (index, member) in members.iter().enumerate() {
                    let inner = folds.and_then(|folds| folds.inner.get(&member.label));
                    open.extend(inner.and_then(|it| it.is_open).unwrap_or(member.is_open).then_some((index, inner)));
                }
            }
            Self::Parts { now, .. } => {
                for (label, inner) in folds.iter().flat_map(|it| &it.inner).filter(|(_, it)| it.is_open == Some(true)) {
                    open.extend(now.find(heap, label, inner.index)?.map(|index| (index, Some(inner))));
                }
            }
        }
        Ok(open)
    }
}

pub(super) fn part_label(heap: &Heap<'_>, key: &Key, value: &Datum) -> Result<String> {
    Ok(match key {
        Key::Index(index) => format!("[{index}]"),
        Key::Member => format!("{{{}}}", label_of(heap, value)?),
        Key::Entry(key) => label_of(heap, key)?,
        Key::Attribute(name) => name.clone(),
    })
}

/// A long key is cut, and a hash of all of it tells it from others that begin alike.
fn label_of(heap: &Heap<'_>, key: &Datum) -> Result<String> {
    let whole = heap.repr(key)?;
    Ok(match whole.char_indices().nth(KEY_LENGTH) {
        Some((end, _)) => format!("{}… #{:08x}", &whole[..end], FxBuildHasher.hash_one(&whole) as u32),
        None => whole,
    })
}

/// Whether a key's `repr` is an expression for it.
fn is_literal(heap: &Heap<'_>, key: &Datum) -> Result<bool> {
    use Datum::{BigInt, Bool, Bytes, Int, Str};
    let is_scalar = |key: &Datum| matches!(key, Datum::None | Bool(_) | Int(_) | BigInt(_) | Str(_) | Bytes(_));
    Ok(is_scalar(key) || heap.type_name(key)? == "tuple" && heap.items(key)?.iter().flatten().all(is_scalar))
}

fn gone() -> Error {
    Error::NotFound("that value is not there at this position".into())
}

impl ValueTree {
    /// How many rows it has.
    pub fn count(&self) -> usize {
        self.0.rows
    }

    /// One of them.
    pub fn row(&self, session: &Session, index: usize, effort: Effort) -> Result<ValueRow> {
        session.begin_query()?;
        let (mut path, heap) = (ValuePath::default(), session.heap());
        let (node, is_open) = self.0.locate(session, index, &mut path)?;
        let Node { label, expression, content, doubt, before, mut note, watch, .. } = node;
        let (mut repr, mut certainty, mut length, mut parts) = (None, doubt.into(), None, 0);
        let (mut change, mut is_rough) = (None, false);
        match content {
            Content::Missing(reason) => note = Some(reason),
            Content::Group(members) => (length, parts) = (Some(members.len()), members.len()),
            Content::Value(value) => {
                heap.note_whole_text(&value);
                let shown = session.show(&value, doubt.or(heap.doubt()))?;
                (repr, certainty) = (Some(shown.repr), shown.certainty);
                if let Some(Labelled { parts: inner, .. }) = Labelled::of(&heap, &value)? {
                    (length, parts) = (inner.are_contents().then_some(inner.count()), inner.count());
                }
                match before {
                    Before::Unknown => {}
                    Before::Absent => change = Some(Change::Added),
                    Before::Was(old) => match session.are_same(&heap, &old, &value, effort)? {
                        Some(is_same) => change = (!is_same).then_some(Change::Changed),
                        None => is_rough = effort == Effort::Quick,
                    },
                }
            }
        }
        let (depth, is_open) = (path.0.len() - 1, (parts > 0).then_some(is_open));
        Ok(ValueRow { depth, label, expression, repr, note, certainty, length, is_open, change, is_rough, watch })
    }

    /// The parts of a row as a tree of their own, all closed, if it has any.
    pub fn inside(&self, session: &Session, index: usize) -> Result<Option<Self>> {
        session.begin_query()?;
        let (node, _) = self.0.locate(session, index, &mut ValuePath::default())?;
        Ok(Branch::closed(session, node)?.filter(|branch| branch.rows > 0).map(Self))
    }

    /// What leads to a row.
    pub fn path(&self, session: &Session, index: usize) -> Result<ValuePath> {
        session.begin_query()?;
        let mut path = ValuePath::default();
        self.0.locate(session, index, &mut path).map(|_| path)
    }

    /// All of a row's value: a `str` as its text, and anything else as its `repr`.
    pub fn whole(&self, session: &Session, index: usize) -> Result<Option<Shown>> {
        session.begin_query()?;
        let (node, heap) = (self.0.locate(session, index, &mut ValuePath::default())?.0, session.heap());
        let Content::Value(value) = node.content else { return Ok(None) };
        let repr = heap.as_text(&value)?.map_or_else(|| heap.repr(&value), Ok)?;
        Ok(Some(Shown { repr, certainty: node.doubt.or(heap.doubt()).into() }))
    }

    /// The row that a path leads to, or else the last that is shown on the way there.
    pub fn find(&self, session: &Session, path: &ValuePath) -> Result<Option<usize>> {
        session.begin_query()?;
        let (mut branch, mut found) = (&self.0, None);
        for (label, likely) in &path.0 {
            let index = match &branch.children {
                Children::Members(members) => members.iter().position(|member| member.label == *label),
                Children::Parts { now, .. } => now.find(&session.heap(), label, *likely)?,
            };
            let Some(index) = index else { break };
            let above = branch.open.iter().take_while(|(other, _)| *other < index).map(|(_, inner)| inner.rows);
            found = Some(found.map_or(0, |row| row + 1) + index + above.sum::<usize>());
            let Some((_, inner)) = branch.open.iter().find(|(other, _)| *other == index) else { break };
            branch = inner;
        }
        Ok(found)
    }
}

impl ValuePath {
    /// The path of the row that it is inside, if there is one.
    pub fn parent(&self) -> Option<Self> {
        self.0.split_last().filter(|(_, outer)| !outer.is_empty()).map(|(_, outer)| Self(outer.into()))
    }
}

impl Session {
    /// A tree of values at the cursor.
    pub fn value_tree(&self, kind: TreeKind, folds: &Folds) -> Result<ValueTree> {
        self.begin_query()?;
        Branch::unfold(self, Node::group("", self.roots(kind)?), Some(folds))?.map(ValueTree).ok_or_else(gone)
    }

    /// The same with every row closed.
    pub fn values(&self, kind: TreeKind) -> Result<ValueTree> {
        self.begin_query()?;
        self.closed_tree(self.roots(kind)?)
    }

    /// A tree whose one row is the value of an expression.
    pub fn value_of(&self, expression: &str) -> Result<ValueTree> {
        self.begin_query()?;
        let heap = self.heap();
        let value = self.view().evaluate(&heap, &Expr::parse(expression)?)?;
        self.closed_tree(vec![Node::value(expression, Some(as_operand(expression)), value, heap.doubt())])
    }

    fn closed_tree(&self, roots: Vec<Node>) -> Result<ValueTree> {
        Branch::closed(self, Node::group("", roots))?.map(ValueTree).ok_or_else(gone)
    }
}

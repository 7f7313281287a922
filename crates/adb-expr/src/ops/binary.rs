//! Arithmetic, and the operators that containers borrow from it.

use adb_trace::Kind;

use super::listing::is_set_view;
use super::table::Table;
use super::{Operand, is_set};
use crate::class::ClassExt;
use crate::error::raise;
use crate::syntax::Binary::{self, *};
use crate::syntax::Unary;
use crate::types::path::Path;
use crate::types::{datetime, int, numpy};
use crate::view::View;
use crate::{Datum, Error, Heap, Result, Text};

impl Heap<'_> {
    pub(crate) fn unary(&self, operator: Unary, datum: &Datum) -> Result<Datum> {
        let [symbol, method] = operator.spelling();
        self.dispatch([(datum, method)], || {
            let result = match (self.operand(datum)?, operator) {
                (_, Unary::Invert) if self.is_flag(datum)? => None,
                (Operand::Number(number), _) => number.unary(operator),
                (Operand::Object(view), Unary::Minus | Unary::Plus) if view.kind() == Kind::TimeDelta => {
                    let sign = if operator == Unary::Minus { -1 } else { 1 };
                    Some(datetime::duration(sign * datetime::micros(&view)?)?)
                }
                _ => None,
            };
            let Some(result) = result else {
                self.require_known_operators(symbol, datum)?;
                raise!(Type, "bad operand type for unary {symbol}: '{}'", self.type_name(datum)?);
            };
            Ok(result)
        })
    }

    pub(crate) fn binary(&self, operator: Binary, left: &Datum, right: &Datum) -> Result<Datum> {
        if let (Datum::Int(left), Datum::Int(right)) = (left, right)
            && let Some(result) = int::narrow(operator, *left, *right)
        {
            return Ok(result);
        }
        let [symbol, method, reflected] = operator.spelling();
        self.dispatch([(left, method), (right, reflected)], || {
            let Some(result) = self.apply(operator, left, right)? else {
                self.require_known_operators(symbol, left)?;
                self.require_known_operators(symbol, right)?;
                let (left, right) = (self.type_name(left)?, self.type_name(right)?);
                raise!(Type, "unsupported operand type(s) for {symbol}: '{left}' and '{right}'");
            };
            Ok(result)
        })
    }

    pub(super) fn is_flag(&self, datum: &Datum) -> Result<bool> {
        Ok(self.class_of(datum)?.is_some_and(|class| class.inherits("enum.Flag")))
    }

    /// Refuses a value that has operators beyond those that are worked out here.
    pub(crate) fn require_known_operators(&self, symbol: &str, datum: &Datum) -> Result<()> {
        let kind = self.class_of(datum)?.map(|class| class.kind);
        if matches!(kind, Some(Kind::Decimal | Kind::NdArray | Kind::Counter | Kind::Array))
            || matches!(datum, Datum::Class(..) | Datum::Type(_) | Datum::DType(_))
            || self.is_flag(datum)?
        {
            let name = self.type_name(datum)?;
            return Err(Error::not_computed(format_args!("{symbol} on a '{name}' object")));
        }
        Ok(())
    }

    /// The result of an operator, if it is known to apply to such values.
    fn apply(&self, operator: Binary, left: &Datum, right: &Datum) -> Result<Option<Datum>> {
        let (ours, theirs) = (self.operand(left)?, self.operand(right)?);
        let involves = |kind| [ours.kind(), theirs.kind()].contains(&Some(kind));
        let is_bitwise = matches!(operator, And | Or | Xor);
        match (operator, &ours, &theirs) {
            _ if is_bitwise && (self.is_flag(left)? || self.is_flag(right)?) => Ok(None),
            (And | Or | Xor | Subtract, ..) if is_set_view(left) || is_set_view(right) => {
                self.combine_set_views(operator, left, right).map(Some)
            }
            (_, Operand::Number(ours), Operand::Number(theirs)) => {
                let is_logical = is_bitwise && matches!((left, right), (Datum::Bool(_), Datum::Bool(_)));
                Ok(ours.binary(self, operator, theirs)?.map(|result| match result {
                    Datum::Int(bit) if is_logical => Datum::Bool(bit != 0),
                    result => result,
                }))
            }
            (Modulo, Operand::Str(template), _) => {
                Ok(Some(Datum::Str(Text::whole(self.interpolate(template, right)?))))
            }
            (Modulo, ..) if ours.binary_data()?.is_some() => Err(Error::not_computed("% on bytes")),
            _ if involves(Kind::NdArray) => numpy::binary(self, operator, left, right).map(Some),
            (Divide, ..) if involves(Kind::Path) => join_paths(&ours, &theirs),
            (Add, ..) if is_sequence(&ours) => self.concatenate(&ours, &theirs),
            (Multiply, ..) if is_sequence(&ours) => self.repeat(&ours, right),
            (Multiply, ..) if is_sequence(&theirs) => self.repeat(&theirs, left),
            (_, Operand::Object(ours), Operand::Object(theirs)) if is_set(ours.kind()) && is_set(theirs.kind()) => {
                self.combine_sets(operator, ours, theirs)
            }
            (Or, Operand::Object(ours), Operand::Object(theirs))
                if ours.kind().is_mapping() && theirs.kind().is_mapping() =>
            {
                // An `OrderedDict` reads the other's values by subscript.
                let hook = (ours.kind() == Kind::OrderedDict).then_some((right, "__getitem__"));
                self.dispatch(hook, || self.merge(ours, theirs))
            }
            _ => datetime::binary(operator, &ours, &theirs),
        }
    }

    fn concatenate(&self, left: &Operand, right: &Operand) -> Result<Option<Datum>> {
        let join = |left: &[u8], right: &[u8]| self.spend(left.len() + right.len()).map(|()| [left, right].concat());
        if let Some((ours, theirs)) = left.binary_data()?.zip(right.binary_data()?) {
            return Ok(Some(Datum::binary_data(join(&ours, &theirs)?, left.kind().is_some())));
        }
        match (left, right) {
            (Operand::Str(left), Operand::Str(right)) => Ok(Some(Datum::Str(Text::whole(join(left, right)?)))),
            (Operand::Object(left), Operand::Object(right)) if left.kind() == right.kind() => {
                self.spend_items(left.len() + right.len())?;
                sequence_like(left, left.items().chain(right.items()).collect::<Result<_>>()?)
            }
            _ => Ok(None),
        }
    }

    fn repeat(&self, sequence: &Operand, times: &Datum) -> Result<Option<Datum>> {
        let Some(times) = self.as_index(times)? else { return Ok(None) };
        let Ok(times) = isize::try_from(times).map(|times| times.max(0).unsigned_abs()) else {
            raise!(Overflow, "cannot fit 'int' into an index-sized integer");
        };
        let repeat = |bytes: &[u8]| self.spend(bytes.len().saturating_mul(times)).map(|()| bytes.repeat(times));
        match (sequence, sequence.binary_data()?) {
            (_, Some(bytes)) => Ok(Some(Datum::binary_data(repeat(&bytes)?, sequence.kind().is_some()))),
            (Operand::Str(text), _) => Ok(Some(Datum::Str(Text::whole(repeat(text)?)))),
            (Operand::Object(view), _) => {
                let count = view.len().saturating_mul(times);
                self.spend_items(count)?;
                let items = view.items().take(count).collect::<Result<Vec<_>>>()?;
                sequence_like(view, items.iter().cycle().take(count).cloned().collect())
            }
            _ => Ok(None),
        }
    }

    fn combine_sets(&self, operator: Binary, left: &View, right: &View) -> Result<Option<Datum>> {
        let members = |view: &View, other: &View, shared: bool| -> Result<Vec<Datum>> {
            let (other, mut kept) = (Table::of(other)?, Vec::new());
            for member in view.members() {
                let member = member?;
                if other.get(&member)?.is_some() == shared {
                    kept.push(member);
                }
            }
            Ok(kept)
        };
        let result = match operator {
            // Of two equal members, such as 1 and 1.0, Python keeps the smaller set's.
            And if left.len() < right.len() => members(left, right, true)?,
            And => members(right, left, true)?,
            Or => [Table::of(left)?.into_keys(), members(right, left, false)?].concat(),
            Subtract => members(left, right, false)?,
            Xor => [members(left, right, false)?, members(right, left, false)?].concat(),
            _ => return Ok(None),
        };
        Ok(Some(self.set_of_distinct(left.kind(), result)))
    }

    /// `left | right` for mappings.
    fn merge(&self, left: &View, right: &View) -> Result<Option<Datum>> {
        if (left.kind(), right.kind()) == (Kind::Counter, Kind::Counter) {
            return Ok(None);
        }
        let mut table = Table::of(left)?;
        for entry in right.entries() {
            let (key, value) = entry?;
            table.insert(key, value)?;
        }
        let keeps_class = |view: &View| matches!(view.kind(), Kind::OrderedDict | Kind::DefaultDict);
        // A subclass on the right has the first say.
        let defers = left.class.is("builtins.dict") || left.kind() == Kind::Counter;
        match if defers { right } else { left } {
            model if keeps_class(model) => model.rebuilt(&[], table.into_items()).map(Some),
            _ => Ok(Some(table.into_dict())),
        }
    }
}

fn is_sequence(operand: &Operand) -> bool {
    matches!(operand, Operand::Str(_) | Operand::Bytes(_))
        || matches!(operand.kind(), Some(Kind::List | Kind::Tuple | Kind::Deque | Kind::ByteArray))
}

/// A list, a tuple or a deque, as `model` is.
fn sequence_like(model: &View, mut items: Vec<Datum>) -> Result<Option<Datum>> {
    if model.kind() != Kind::Deque {
        return Ok(Some(Datum::builtin(model.kind(), items)));
    }
    if let Datum::Int(limit @ 0..) = model.required("maxlen")? {
        items.drain(..items.len().saturating_sub(limit as usize));
    }
    model.rebuilt(&[], items).map(Some)
}

fn join_paths(left: &Operand, right: &Operand) -> Result<Option<Datum>> {
    let path = |operand: &Operand| match operand {
        Operand::Str(text) => Ok(Some(Path::parse(text))),
        Operand::Object(view) if view.kind() == Kind::Path => Path::of(view).map(Some),
        _ => Ok(None),
    };
    match (path(left)?.zip(path(right)?), left, right) {
        (Some((head, tail)), Operand::Object(model), _) | (Some((head, tail)), _, Operand::Object(model)) => {
            head.join(tail).like(model).map(Some)
        }
        _ => Ok(None),
    }
}

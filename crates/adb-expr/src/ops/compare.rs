//! Identity, equality and order.

use std::cmp::Ordering;
use std::sync::Arc;

use adb_trace::Kind;

use super::table::Table;
use super::{Operand, is_set};
use crate::class::ClassExt;
use crate::error::raise;
use crate::syntax::{Comparison, Order};
use crate::types::array::Array;
use crate::types::number::{Exact, Number};
use crate::types::path::Path;
use crate::types::{datetime, decimal, numpy, range};
use crate::view::View;
use crate::{Datum, Doubt, Error, Heap, Result};

/// CPython has one object for each of these ints.
const SHARED_INTS: std::ops::RangeInclusive<i64> = -5..=256;

impl Heap<'_> {
    pub(crate) fn compare(&self, how: Comparison, left: &Datum, right: &Datum) -> Result<Datum> {
        Ok(Datum::Bool(match how {
            Comparison::Is => self.identical(left, right)?,
            Comparison::IsNot => !self.identical(left, right)?,
            Comparison::In => self.contains(right, left)?,
            Comparison::NotIn => !self.contains(right, left)?,
            _ if self.is_numpy(left)? || self.is_numpy(right)? => {
                return numpy::compare(self, how, left, right);
            }
            Comparison::Equal => self.equal(left, right)?,
            Comparison::NotEqual => {
                !self.dispatch([(left, "__ne__"), (right, "__ne__")], || self.equal(left, right))?
            }
            Comparison::Order(order) => self.ordered(order, left, right)?,
        }))
    }

    #[inline]
    fn is_numpy(&self, datum: &Datum) -> Result<bool> {
        Ok(self.class_of(datum)?.is_some_and(|class| class.kind == Kind::NdArray)
            && self.operand(datum)?.kind().is_some())
    }

    /// `left is right`.
    pub(crate) fn identical(&self, left: &Datum, right: &Datum) -> Result<bool> {
        Ok(match (left, right) {
            (Datum::Recorded(left, _), Datum::Recorded(right, _)) => left == right,
            (Datum::Computed(left), Datum::Computed(right)) => Arc::ptr_eq(left, right),
            (Datum::Int(left), Datum::Int(right)) if SHARED_INTS.contains(left) => left == right,
            (Datum::Bool(_) | Datum::None | Datum::Ellipsis, _)
            | (Datum::Class(..) | Datum::Type(_) | Datum::Opaque { .. }, _)
            | (Datum::Callable(_) | Datum::Lazy(_) | Datum::Listing(_), _) => self.same_atom(left, right),
            // The addresses of numbers and texts are not recorded, so equal ones may still be two.
            _ if self.same_atom(left, right) => {
                self.note(Doubt::Opaque);
                true
            }
            _ => false,
        })
    }

    /// Equality as containers judge it, for which an object always equals itself.
    pub(crate) fn matches(&self, left: &Datum, right: &Datum) -> Result<bool> {
        self.spend_items(1)?;
        match (left, right) {
            _ if left.address().is_some() && left.address() == right.address() => Ok(true),
            (Datum::Opaque { .. }, _) if self.same_atom(left, right) => Ok(true),
            (Datum::Float(value), _) if value.is_nan() => self.identical(left, right),
            _ => self.equal(left, right),
        }
    }

    /// The truth of `left == right`.
    pub(crate) fn equal(&self, left: &Datum, right: &Datum) -> Result<bool> {
        if let (Datum::Int(left), Datum::Int(right)) = (left, right) {
            return Ok(left == right);
        } else if self.are_set_views(left, right)? {
            return Ok(self.len(left)? == self.len(right)? && self.order_set_views(Order::AtMost, left, right)?);
        }
        self.dispatch([(left, "__eq__"), (right, "__eq__")], || {
            let operands = (self.operand(left)?, self.operand(right)?);
            if [operands.0.kind(), operands.1.kind()].contains(&Some(Kind::NdArray)) {
                return self.truth(&numpy::compare(self, Comparison::Equal, left, right)?);
            } else if let Some(ordering) = self.scalar_order(&operands.0, &operands.1)? {
                return Ok(ordering == Some(Ordering::Equal));
            }
            match (operands, left, right) {
                ((Operand::Object(ours), Operand::Object(theirs)), ..) => {
                    let equal = self.descend(|| self.equal_objects(&ours, &theirs))?;
                    equal.map_or_else(|| self.identical(left, right), Ok)
                }
                ((Operand::Number(ours), Operand::Number(theirs)), ..) => Ok(ours.equals(&theirs)),
                (_, Datum::DType(ours), Datum::DType(theirs)) => Ok(ours == theirs),
                (_, Datum::DType(_), _) | (_, _, Datum::DType(_)) => {
                    Err(Error::not_computed("a comparison of a dtype with something else"))
                }
                _ => Ok(self.same_atom(left, right)),
            }
        })
    }

    /// The order of two real numbers or two texts, in which a NaN has none. None for other pairs.
    fn scalar_order(&self, left: &Operand, right: &Operand) -> Result<Option<Option<Ordering>>> {
        let texts = |left: &[u8], right: &[u8]| {
            self.spend(left.len().min(right.len()) / 16).map(|()| Some(Some(left.cmp(right))))
        };
        let is_complex = |number: &Number| number.imaginary().is_some();
        match (left, right) {
            (Operand::Number(left), Operand::Number(right)) => {
                Ok((!is_complex(left) && !is_complex(right)).then(|| left.order(right)))
            }
            (Operand::Str(left), Operand::Str(right)) => texts(left, right),
            _ if [left.kind(), right.kind()].contains(&Some(Kind::Decimal)) => {
                Ok(exact(left)?.zip(exact(right)?).map(|(left, right)| left.order(&right)))
            }
            _ => match left.binary_data()?.zip(right.binary_data()?) {
                Some((left, right)) => texts(&left, &right),
                None => Ok(None),
            },
        }
    }

    /// Whether two objects are equal, or none if that is a matter of their identity.
    fn equal_objects(&self, left: &View, right: &View) -> Result<Option<bool>> {
        use Kind::*;
        let field = |name| self.matches(&left.required(name)?, &right.required(name)?);
        let dicts = |name| match (left.dict(name)?, right.dict(name)?) {
            (Some(left), Some(right)) => self.equal_mappings(&left, &right),
            (left, right) => Ok(left.or(right).is_none_or(|dict| dict.len() == 0)),
        };
        let is_namespace = |view: &View| view.class.inherits("types.SimpleNamespace");
        Ok(Some(match (left.kind(), right.kind()) {
            (List, List) | (Tuple, Tuple) | (Deque, Deque) => {
                left.len() == right.len() && self.first_difference(left.items(), right.items())?.is_none()
            }
            (ours, theirs) if is_set(ours) && is_set(theirs) => {
                left.len() == right.len() && self.is_subset(left, right)?
            }
            (ours, theirs) if ours.is_mapping() && theirs.is_mapping() => self.equal_mappings(left, right)?,
            (Dataclass, Dataclass) if left.origin == right.origin => {
                let [ours, theirs] = [self.declared_values(left)?, self.declared_values(right)?];
                self.equal(&Datum::tuple(ours), &Datum::tuple(theirs))?
            }
            (Model, Model) if is_same_model(left, right) => {
                dicts("__pydantic_private__")? && dicts("__pydantic_extra__")? && dicts("__dict__")?
            }
            (Instance, Instance) if is_namespace(left) && is_namespace(right) => dicts("__dict__")?,
            (Enum, Enum) => left.origin == right.origin && field("name")? && field("value")?,
            (Date, Date) | (Time, Time) | (DateTime, DateTime) | (TimeDelta, TimeDelta) => {
                datetime::difference(left, right)? == Some(0)
            }
            (TimeZone, TimeZone) => {
                let offsets = datetime::fixed_offset(left)?.zip(datetime::fixed_offset(right)?);
                return Ok(offsets.map(|(ours, theirs)| ours == theirs));
            }
            (Range, Range) => range::equal(range::numbers(left)?, range::numbers(right)?),
            (Slice, Slice) => field("start")? && field("stop")? && field("step")?,
            (Uuid, Uuid) => field("int")?,
            (Path, Path) => self.order_paths(left, right)?.is_eq(),
            (Array, Array) => self.equal(&array_items(left)?, &array_items(right)?)?,
            (Cell, Cell) => return Err(Error::not_computed("a comparison of cells")),
            _ => return Ok(None),
        }))
    }

    fn equal_mappings(&self, left: &View, right: &View) -> Result<bool> {
        let both = |kind| left.kind() == kind && right.kind() == kind;
        if both(Kind::Counter) {
            let zero = Some(&Datum::Int(0));
            return Ok(self.agrees(left, right, zero)? && self.agrees(right, left, zero)?);
        } else if left.len() != right.len() {
            return Ok(false);
        } else if self.first_difference(left.members(), right.members())?.is_none() {
            let values = |view| (0..left.len()).map(move |index| View::value(view, index));
            return Ok(self.first_difference(values(left), values(right))?.is_none());
        }
        Ok(!both(Kind::OrderedDict) && self.agrees(left, right, None)?)
    }

    /// Whether `right` has each entry of `left`, where a key that it lacks has the value `missing`.
    fn agrees(&self, left: &View, right: &View, missing: Option<&Datum>) -> Result<bool> {
        let table = Table::of(right)?;
        for entry in left.entries() {
            let (key, ours) = entry?;
            match table.get(&key)?.or(missing) {
                Some(theirs) if self.matches(&ours, theirs)? => {}
                _ => return Ok(false),
            }
        }
        Ok(true)
    }

    fn is_subset(&self, left: &View, right: &View) -> Result<bool> {
        let table = Table::of(right)?;
        for member in left.members() {
            if table.get(&member?)?.is_none() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn first_difference(
        &self,
        left: impl Iterator<Item = Result<Datum>>,
        right: impl Iterator<Item = Result<Datum>>,
    ) -> Result<Option<(Datum, Datum)>> {
        for (ours, theirs) in left.zip(right) {
            let (ours, theirs) = (ours?, theirs?);
            if !self.matches(&ours, &theirs)? {
                return Ok(Some((ours, theirs)));
            }
        }
        Ok(None)
    }

    /// The truth of `left < right` and its like.
    pub(crate) fn ordered(&self, order: Order, left: &Datum, right: &Datum) -> Result<bool> {
        if let (Datum::Int(left), Datum::Int(right)) = (left, right) {
            return Ok(order.holds(Some(left.cmp(right))));
        } else if self.are_set_views(left, right)? {
            return self.order_set_views(order, left, right);
        }
        let [symbol, method, reflected] = order.spelling();
        self.dispatch([(left, method), (right, reflected)], || {
            let (ours, theirs) = (self.operand(left)?, self.operand(right)?);
            let involves = |kind| [ours.kind(), theirs.kind()].contains(&Some(kind));
            let outcome = match (self.scalar_order(&ours, &theirs)?, &ours, &theirs) {
                _ if involves(Kind::NdArray) => {
                    Some(self.truth(&numpy::compare(self, Comparison::Order(order), left, right)?)?)
                }
                (Some(None), ..) if involves(Kind::Decimal) => raise!(Value, "a NaN has no order"),
                (Some(ordering), ..) => Some(order.holds(ordering)),
                (_, Operand::Object(ours), Operand::Object(theirs)) => {
                    self.descend(|| self.ordered_objects(order, ours, theirs))?
                }
                _ => None,
            };
            outcome.map_or_else(
                || {
                    self.require_known_operators(symbol, left)?;
                    self.require_known_operators(symbol, right)?;
                    let (left, right) = (self.type_name(left)?, self.type_name(right)?);
                    raise!(Type, "'{symbol}' not supported between instances of '{left}' and '{right}'")
                },
                Ok,
            )
        })
    }

    /// Whether two objects are in an order, or none if they have none.
    fn ordered_objects(&self, order: Order, left: &View, right: &View) -> Result<Option<bool>> {
        use Kind::*;
        let by_size = || order.holds(Some(left.len().cmp(&right.len())));
        Ok(Some(match (left.kind(), right.kind()) {
            (List, List) | (Tuple, Tuple) | (Deque, Deque) => {
                match self.first_difference(left.items(), right.items())? {
                    Some((ours, theirs)) => self.ordered(order, &ours, &theirs)?,
                    None => by_size(),
                }
            }
            (ours, theirs) if is_set(ours) && is_set(theirs) => match order {
                Order::Less | Order::AtMost => by_size() && self.is_subset(left, right)?,
                Order::Greater | Order::AtLeast => by_size() && self.is_subset(right, left)?,
            },
            // Without an ordering method, a dataclass has no order, whatever its fields are.
            (Dataclass, Dataclass) if left.origin == right.origin && left.class.hides(order.spelling()[1]) => {
                let [ours, theirs] = [self.declared_values(left)?, self.declared_values(right)?];
                self.ordered(order, &Datum::tuple(ours), &Datum::tuple(theirs))?
            }
            (Date, Date) | (Time, Time) | (DateTime, DateTime) | (TimeDelta, TimeDelta) => {
                match datetime::difference(left, right)? {
                    Some(difference) => order.holds(Some(difference.cmp(&0))),
                    None => raise!(Type, "can't compare offset-naive and offset-aware values"),
                }
            }
            (Uuid, Uuid) => self.ordered(order, &left.required("int")?, &right.required("int")?)?,
            (Path, Path) => order.holds(Some(self.order_paths(left, right)?)),
            (Array, Array) => self.ordered(order, &array_items(left)?, &array_items(right)?)?,
            (Counter, Counter) | (Slice, Slice) | (Cell, Cell) => {
                let name = left.class.short_name();
                return Err(Error::not_computed(format_args!("the order of '{name}' objects")));
            }
            _ => return Ok(None),
        }))
    }

    fn order_paths(&self, left: &View, right: &View) -> Result<Ordering> {
        Ok(Path::of(left)?.order(&Path::of(right)?, self.python()))
    }
}

fn exact(operand: &Operand) -> Result<Option<Exact>> {
    match operand {
        Operand::Number(Number::Complex(_)) => {
            Err(Error::not_computed("a comparison of a Decimal with a complex number"))
        }
        Operand::Number(number) => Ok(Some(number.exact())),
        Operand::Object(view) if view.kind() == Kind::Decimal => decimal::exact(view).map(Some),
        _ => Ok(None),
    }
}

fn array_items(view: &View) -> Result<Datum> {
    let array = Array::of(view)?;
    view.heap.spend_items(array.len())?;
    Ok(Datum::list(array.items().collect()))
}

/// Pydantic takes `Box[int]` and `Box` for one class.
fn is_same_model(left: &View, right: &View) -> bool {
    let generic = |view: &View| view.class.name.split_once('[').map(|(name, _)| name.to_owned());
    left.origin == right.origin
        || match (generic(left), generic(right)) {
            (None, None) => false,
            (ours, theirs) => ours.as_ref().unwrap_or(&left.class.name) == theirs.as_ref().unwrap_or(&right.class.name),
        }
}

//! The `repr` of sequences, sets and mappings.

use adb_trace::Kind;

use super::printer::{Printed, Printer};
use crate::class::ClassExt;
use crate::heap::with_stack;
use crate::ops::Operand;
use crate::types::number::Number;
use crate::view::View;
use crate::{Datum, Listing, Result};

impl Printer<'_> {
    pub(super) fn enclosed(&mut self, open: &str, view: &View, close: &str) -> Printed {
        self.write(open)?;
        self.values(view.items())?;
        self.write(close)
    }

    pub(super) fn tuple(&mut self, view: &View) -> Printed {
        let names = &view.class.declared;
        if names.is_empty() || names.len() != view.len() {
            return self.enclosed("(", view, if view.len() == 1 { ",)" } else { ")" });
        }
        let fields = names.iter().zip(view.items()).map(|(name, item)| Ok((name.clone(), item?)));
        self.keywords(view.class.short_name(), fields)
    }

    pub(super) fn set(&mut self, view: &View) -> Printed {
        let name = view.class.short_name();
        match view.len() {
            0 => self.write(&format!("{name}()")),
            _ if view.class.is("builtins.set") => self.enclosed("{", view, "}"),
            _ => self.enclosed(&format!("{name}({{"), view, "})"),
        }
    }

    pub(super) fn listing(&mut self, datum: &Datum, listing: &Listing) -> Printed {
        let heap = self.heap;
        self.is_pythons &= listing.class.name.contains("dict");
        self.write(&format!("{}([", listing.class.name))?;
        let mut members = heap.members(datum)?;
        with_stack(|| self.values(std::iter::from_fn(|| heap.budgeted(|| members.next(heap)).transpose())))?;
        self.write("])")
    }

    pub(super) fn deque(&mut self, view: &View) -> Printed {
        self.enclosed(&format!("{}([", view.class.short_name()), view, "]")?;
        if let Some(limit) = view.field("maxlen")?.filter(|limit| !limit.is_none()) {
            self.write(", maxlen=")?;
            self.value(&limit)?;
        }
        self.write(")")
    }

    pub(super) fn mapping(&mut self, view: &View) -> Printed {
        if matches!(view.kind(), Kind::Dict | Kind::Namespace) {
            return self.braces(view, 0..view.len());
        }
        self.write(view.class.short_name())?;
        self.write("(")?;
        match view.kind() {
            Kind::DefaultDict => {
                self.value(&view.required("default_factory")?)?;
                self.write(", ")?;
                self.braces(view, 0..view.len())?;
            }
            _ if view.len() == 0 => {}
            Kind::Counter => self.braces(view, most_common(view)?)?,
            _ if self.heap.python() >= 12 => self.braces(view, 0..view.len())?,
            _ => {
                self.write("[")?;
                self.separated(view.entries(), |printer, (key, value)| {
                    printer.write("(")?;
                    printer.values([Ok(key), Ok(value)])?;
                    printer.write(")")
                })?;
                self.write("]")?;
            }
        }
        self.write(")")
    }

    fn braces(&mut self, view: &View, order: impl IntoIterator<Item = usize>) -> Printed {
        self.write("{")?;
        self.separated(order.into_iter().map(Ok), |printer, index| {
            printer.value(&view.member(index)?)?;
            printer.write(": ")?;
            printer.value(&view.value(index)?)
        })?;
        self.write("}")
    }
}

/// The indexes of a `Counter`'s entries from the largest count down, if the counts are numbers.
fn most_common(view: &View) -> Result<Vec<usize>> {
    let mut order: Vec<usize> = (0..view.len()).collect();
    let mut counts: Vec<Number> = Vec::new();
    for &index in &order {
        match view.heap.operand(&view.value(index)?)? {
            Operand::Number(count) if !count.is_nan() && count.imaginary().is_none() => counts.push(count),
            _ => return Ok(order),
        }
    }
    order.sort_by(|&left, &right| counts[right].order(&counts[left]).unwrap_or(std::cmp::Ordering::Equal));
    Ok(order)
}

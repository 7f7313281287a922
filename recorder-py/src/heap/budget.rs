//! How much checking the recorder may do beyond what each operation pays for.
//!
//! Work is counted in units of about one comparison, or some eight nanoseconds.

use std::time::{Duration, Instant};

/// Every recording starts with this much, which keeps small programs exact however fast they run.
const FLOOR: usize = 2_000_000;

/// Larger jobs do not draw on the floor, as a few of them would use it up.
const FLOOR_JOB: usize = 20_000;

/// A second allowance, which sweeps cannot use up, for checking large objects that an instruction is known to change.
const RESERVE: usize = 24_000_000;

/// What a unit takes if the objects are in the processor's cache.
const NANOS_OF_WORK: u128 = 8;

/// A unit is earned in this many nanoseconds, which holds checking to about a tenth of the elapsed time.
/// So the wait for a model pays for exactness.
const NANOS_PER_UNIT: u128 = 10 * NANOS_OF_WORK;

/// A long wait earns no more than this many of the job at hand, beyond the floor's size.
const SAVED_JOBS: usize = 8;

/// With no sign of a change, a sweep waits for this many steps for each unit that it costs.
const QUIET_STEPS_PER_UNIT: u64 = 2;

#[derive(Clone)]
pub struct Budget {
    exact: bool,
    floor: usize,
    reserve: usize,
    earned: usize,
    /// Work that turned out to be needed after a job was paid for. Earnings repay it first.
    owed: usize,
    /// Whether the latest job was paid for with earnings, which get back what it does not need.
    paid_with_earnings: bool,
    /// None if time earns nothing, which makes recordings repeatable.
    earning_since: Option<Instant>,
}

impl Budget {
    /// `fixed` replaces the floor and the earnings.
    pub fn new(exact: bool, fixed: Option<usize>) -> Self {
        let (floor, reserve) = if fixed.is_some() { (0, 0) } else { (FLOOR, RESERVE) };
        Self {
            exact,
            floor,
            reserve,
            earned: fixed.unwrap_or(0),
            owed: 0,
            paid_with_earnings: false,
            earning_since: fixed.is_none().then(Instant::now),
        }
    }

    /// Pays for checking an object that has probably changed.
    pub fn spend_on_target(&mut self, cost: usize) -> bool {
        draw(&mut self.reserve, cost) || self.spend(cost)
    }

    /// Pays for checking an object that a library was handed, and probably only reads.
    pub fn spend_on_argument(&mut self, cost: usize) -> bool {
        cost <= FLOOR_JOB && self.reserve > RESERVE / 8 * 7 && draw(&mut self.reserve, cost)
    }

    /// Pays for a job if it can.
    pub fn spend(&mut self, cost: usize) -> bool {
        if self.exact {
            return true;
        }
        if self.earned < cost
            && let Some(since) = &mut self.earning_since
        {
            let now = Instant::now();
            let units = (now - std::mem::replace(since, now)).as_nanos() / NANOS_PER_UNIT;
            let repaid = self.owed.min(units as usize);
            self.owed -= repaid;
            self.earned = self.earned.saturating_add(units as usize - repaid).min(FLOOR + SAVED_JOBS * cost);
        }
        self.paid_with_earnings = draw(&mut self.earned, cost);
        self.paid_with_earnings || (cost <= FLOOR_JOB && draw(&mut self.floor, cost))
    }

    pub fn owe(&mut self, cost: usize) {
        if !draw(&mut self.reserve, cost) {
            self.owed += cost;
        }
    }

    /// Holds a job that was paid for against what it took. One that misses the cache takes more, and is charged
    /// up to four times its cost, since the thread may only have been kept waiting. Unchanged dicts take less.
    pub fn settle(&mut self, cost: usize, took: Duration) {
        let units = (took.as_nanos() / NANOS_OF_WORK) as usize;
        match cost.checked_sub(units) {
            None => self.owed += units.min(4 * cost) - cost,
            Some(saved) if self.paid_with_earnings && self.earning_since.is_some() => self.earned += saved,
            Some(_) => {}
        }
    }

    /// Pays for a sweep that nothing calls for but caution: from the first half of the floor, and later rarely.
    #[inline]
    pub fn spend_on_caution(&mut self, cost: usize, steps_since_sweep: u64) -> bool {
        if cost <= FLOOR_JOB / 4 && self.floor > FLOOR / 2 {
            self.floor -= cost;
            return true;
        }
        self.exact || (steps_since_sweep >= cost as u64 * QUIET_STEPS_PER_UNIT && self.earning_since.is_some())
    }
}

/// When to look for garbage cycles before a young collection: once the heap has grown, and for a twentieth of the time.
pub struct CyclePace {
    objects: usize,
    not_before: Instant,
}

impl CyclePace {
    /// After a search that left this many objects.
    pub fn after(began: Instant, objects: usize) -> Self {
        Self { objects: objects + objects / 4 + 256, not_before: began + 20 * began.elapsed() }
    }

    pub fn is_due(&self, objects: usize) -> bool {
        objects >= self.objects && Instant::now() >= self.not_before
    }
}

fn draw(purse: &mut usize, cost: usize) -> bool {
    purse.checked_sub(cost).map(|left| *purse = left).is_some()
}

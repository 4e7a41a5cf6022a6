//! Two limits on evaluation: the server's cost, and holdfast's own steps.
//!
//! Cost decides verdicts. It does not bound time or memory, since the server charges one unit
//! for comparing or joining untyped values of any size. Steps do.

use std::cell::Cell;

use super::error::{ErrorKind, EvalError, Outcome};

/// What the server lets one expression cost.
pub(super) const EXPRESSION_COST: u64 = 1_000_000;

/// A step is a value visited, a byte allocated, or `BYTES_PER_STEP` bytes read.
const STEPS: usize = 100_000_000;
const BYTES_PER_STEP: usize = 16;

/// What is left for all the expressions of one object, or of one binding.
#[derive(Debug)]
pub struct Budget {
    cost: Cell<u64>,
    steps: Cell<usize>,
}

impl Default for Budget {
    fn default() -> Self {
        Self::new(10_000_000)
    }
}

impl Budget {
    pub fn new(cost: u64) -> Self {
        Self {
            cost: Cell::new(cost),
            steps: Cell::new(STEPS),
        }
    }

    /// The server's smaller budget for a policy's match conditions.
    pub fn for_match_conditions() -> Self {
        Self::new(2_500_000)
    }

    pub(super) fn spend(&self, cost: u64) -> Outcome<()> {
        let left = self.cost.get().checked_sub(cost);
        self.cost.set(left.unwrap_or(0));
        left.map(drop).ok_or_else(|| {
            EvalError::new(
                ErrorKind::OutOfBudget,
                "validation failed due to running out of cost budget, \
                 no further validation rules will be run",
            )
        })
    }

    #[inline]
    pub(super) fn step(&self, steps: usize) -> Outcome<()> {
        let left = self.steps.get().checked_sub(steps);
        self.steps.set(left.unwrap_or(0));
        left.map(drop).ok_or_else(|| {
            EvalError::new(
                ErrorKind::Unknown,
                "evaluation needs more than holdfast's limit of 100,000,000 steps",
            )
        })
    }

    pub(super) fn read(&self, bytes: usize) -> Outcome<()> {
        self.step(bytes / BYTES_PER_STEP)
    }

    pub(super) fn allocate_values(&self, count: usize) -> Outcome<()> {
        self.step(count.saturating_mul(size_of::<super::Value>()))
    }
}

//! The budgets for the estimated cost of one expression, and of all in a schema.

use holdfast_core::FieldPath;

use crate::field_error::{FieldError, Reason};
use crate::place::Place;

const EXPRESSION_BUDGET: u64 = 10_000_000;
const SCHEMA_BUDGET: u64 = 100_000_000;
/// How many of the dearest expressions are blamed for a schema's total.
const MOST_BLAMED: usize = 4;

pub struct Costs {
    /// Not if the schema is the one that the CRD already has.
    limits_each: bool,
    /// With the key that holds each expression.
    expressions: Vec<(FieldPath, &'static str, u64)>,
}

impl Costs {
    pub fn new(limits_each: bool) -> Self {
        Self {
            limits_each,
            expressions: Vec::new(),
        }
    }

    pub fn add(&mut self, path: FieldPath, key: &'static str, cost: u64) {
        self.expressions.push((path, key, cost));
    }

    pub fn faults(mut self, schema: &Place) -> Vec<FieldError> {
        let mut faults = Vec::new();
        for (path, key, cost) in self.expressions.iter().filter(|_| self.limits_each) {
            faults.extend(excess(
                path.clone(),
                &format!("estimated {key} cost"),
                *cost,
                EXPRESSION_BUDGET,
            ));
        }
        let total = self
            .expressions
            .iter()
            .map(|it| it.2)
            .fold(0, u64::saturating_add);
        let subject =
            "x-kubernetes-validations estimated rule cost total for entire OpenAPIv3 schema";
        if let Some(fault) = excess(schema.path(), subject, total, SCHEMA_BUDGET) {
            self.expressions.retain(|it| it.2 >= SCHEMA_BUDGET / 100);
            self.expressions.sort_by_key(|it| std::cmp::Reverse(it.2));
            let detail = "contributed to estimated rule cost total exceeding cost limit for entire OpenAPIv3 schema";
            let blamed = self.expressions.into_iter().take(MOST_BLAMED);
            faults
                .extend(blamed.map(|(path, ..)| FieldError::new(Reason::Forbidden, path, detail)));
            faults.push(fault);
        }
        faults
    }
}

fn excess(path: FieldPath, subject: &str, cost: u64, budget: u64) -> Option<FieldError> {
    let factor = match cost as f64 / budget as f64 {
        _ if cost <= budget => return None,
        factor if factor > 100.0 => "more than 100".into(),
        factor if factor < 1.5 => format!("{factor:.6}"),
        factor => format!("{factor:.1}"),
    };
    let detail = format!(
        "{subject} exceeds budget by factor of {factor}x (try simplifying the rule, or adding maxItems, \
         maxProperties, and maxLength where arrays, maps, and strings are declared)"
    );
    Some(FieldError::new(Reason::Forbidden, path, detail))
}

//! Equality and order.

use std::cmp::Ordering;

use super::{Origin, Value};
use crate::Budget;
use crate::error::{EvalError, Outcome};

impl Value<'_> {
    /// `None` if a library's type meets another type. The server makes that an error for `==`,
    /// `true` for `!=`, and overlooks it inside a list or map.
    pub(crate) fn equality(&self, other: &Self, budget: &Budget) -> Outcome<Option<bool>> {
        use Value::*;
        budget.step(1)?;
        Ok(Some(match (self, other) {
            (String(a), String(b)) => {
                budget.read(a.len().min(b.len()))?;
                **a == **b
            }
            (Bytes(a), Bytes(b)) => {
                budget.read(a.len().min(b.len()))?;
                a == b
            }
            (Null, other) | (other, Null) => matches!(other, Null),
            (List(a), List(b)) => a.equals(b, budget)?,
            (Map(a), Map(b)) => a.equals(b, budget)?,
            (Optional(Some(a)), Optional(Some(b))) => return a.equality(b, budget),
            (Optional(a), Optional(b)) => a.is_none() && b.is_none(),
            (Type(a), Type(b)) => a == b,
            (Quantity(a, _), Quantity(b, Origin::Parsed)) => a == b,
            (Ip(a), Ip(b)) => a == b,
            (Cidr(a), Cidr(b)) => a == b,
            (Url(a), Url(b)) => a == b,
            (Semver(a), Semver(b)) => a.cmp_precedence(b).is_eq(),
            (NamedFormat(a), NamedFormat(b)) => a.name == b.name,
            (Fault(error), _) | (_, Fault(error)) => return Err(error.clone()),
            (Quantity(..) | Ip(_) | Cidr(_) | Url(_) | Semver(_) | NamedFormat(_), _) => {
                return Ok(None);
            }
            _ => self.partial_order(other) == Some(Ordering::Equal),
        }))
    }

    pub(crate) fn order(&self, other: &Self) -> Outcome<Ordering> {
        self.partial_order(other)
            .ok_or_else(|| match (self.as_number(), other.as_number()) {
                (Some(_), Some(_)) => EvalError::failed("NaN values cannot be ordered"),
                _ => EvalError::no_overload(),
            })
    }

    pub(crate) fn partial_order(&self, other: &Self) -> Option<Ordering> {
        use Value::*;
        Some(match (self, other) {
            (Int(a), Int(b)) | (Duration(a), Duration(b)) => a.cmp(b),
            (Uint(a), Uint(b)) => a.cmp(b),
            (Int(a), Uint(b)) => i128::from(*a).cmp(&(*b).into()),
            (Uint(a), Int(b)) => i128::from(*a).cmp(&(*b).into()),
            (Bool(a), Bool(b)) => a.cmp(b),
            (String(a), String(b)) => (**a).cmp(b),
            (Bytes(a), Bytes(b)) => a.cmp(b),
            (Timestamp(a), Timestamp(b)) => a.unix_nanos().cmp(&b.unix_nanos()),
            _ => self.as_number()?.partial_cmp(&other.as_number()?)?,
        })
    }

    /// Rounds a large integer, as the server does before it compares one with a double.
    pub(crate) fn as_number(&self) -> Option<f64> {
        match self {
            Self::Int(value) => Some(*value as f64),
            Self::Uint(value) => Some(*value as f64),
            Self::Double(value) => Some(*value),
            _ => None,
        }
    }
}

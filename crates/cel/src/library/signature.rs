//! The types that functions take and give, in a form that needs no building at start.

use std::sync::Arc;

use super::Cost;
use crate::{Opaque, Type, Value};

pub(super) use Shape::{
    Bool, Bytes, Double, Duration, Dyn, Int, List, Map, Meta, Optional, Str, Timestamp, Uint,
};

/// Any type, the same wherever it stands in one signature.
pub(super) const A: Shape = Shape::Parameter(0);
pub(super) const B: Shape = Shape::Parameter(1);

#[derive(Clone, Copy, Debug)]
pub(crate) enum Shape {
    Dyn,
    Bool,
    Int,
    Uint,
    Double,
    Str,
    Bytes,
    Timestamp,
    Duration,
    List(&'static Shape),
    Map(&'static Shape, &'static Shape),
    Optional(&'static Shape),
    Meta(&'static Shape),
    Opaque(Opaque),
    Parameter(usize),
}

impl Shape {
    /// Of a list, the server looks at the first item.
    pub fn admits(self, value: &Value) -> bool {
        match (self, value) {
            (List(item), Value::List(list)) => list
                .get(0)
                .is_none_or(|first| first.is_ok_and(|it| item.admits(&it))),
            (Self::Opaque(opaque), value) => opaque.name() == value.type_name(),
            (Dyn | Self::Parameter(_), _)
            | (Bool, Value::Bool(_))
            | (Int, Value::Int(_))
            | (Uint, Value::Uint(_))
            | (Double, Value::Double(_))
            | (Str, Value::String(_))
            | (Bytes, Value::Bytes(_))
            | (Timestamp, Value::Timestamp(_))
            | (Duration, Value::Duration(_))
            | (Map(..), Value::Map(_))
            | (Optional(_), Value::Optional(_))
            | (Meta(_), Value::Type(_)) => true,
            _ => false,
        }
    }

    pub fn to_type(self, parameter: &mut impl FnMut(usize) -> Type) -> Type {
        match self {
            Dyn => Type::Dyn,
            Bool => Type::Bool,
            Int => Type::Int,
            Uint => Type::Uint,
            Double => Type::Double,
            Str => Type::String,
            Bytes => Type::Bytes,
            Timestamp => Type::Timestamp,
            Duration => Type::Duration,
            List(item) => Type::list(item.to_type(parameter)),
            Map(key, value) => Type::map_from(key.to_type(parameter), value.to_type(parameter)),
            Optional(value) => Type::optional(value.to_type(parameter)),
            Meta(named) => Type::Meta(Arc::new(named.to_type(parameter))),
            Self::Opaque(opaque) => Type::Opaque(opaque),
            Self::Parameter(slot) => parameter(slot),
        }
    }
}

#[derive(Debug)]
pub(crate) struct Signature {
    /// Called on its first parameter: `a.f(b)`.
    pub method: bool,
    pub parameters: &'static [Shape],
    pub result: Shape,
    /// Replaces the function's cost.
    pub cost: Option<Cost>,
}

pub(super) const fn global(parameters: &'static [Shape], result: Shape) -> Signature {
    Signature {
        method: false,
        parameters,
        result,
        cost: None,
    }
}

pub(super) const fn method(parameters: &'static [Shape], result: Shape) -> Signature {
    Signature {
        method: true,
        ..global(parameters, result)
    }
}

impl Signature {
    pub(super) const fn costing(mut self, cost: Cost) -> Self {
        self.cost = Some(cost);
        self
    }
}

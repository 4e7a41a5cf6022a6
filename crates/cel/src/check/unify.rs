//! Type inference by the server's rules, in which `dyn` agrees with everything.

use std::cell::Cell;
use std::sync::Arc;

use crate::Type;

/// Types can double in size with each step of an expression, so inference needs a limit.
const FUEL: usize = 2_000_000;
const MAX_DEPTH: usize = 600;

#[derive(Default)]
pub(super) struct Unifier {
    bindings: Vec<Option<Type>>,
    /// What the current attempt overwrote.
    undo: Vec<(usize, Option<Type>)>,
    burnt: Cell<usize>,
}

impl Unifier {
    pub fn fresh(&mut self) -> Type {
        self.bindings.push(None);
        Type::Variable(self.bindings.len() - 1)
    }

    /// After this, no answer can be trusted.
    pub fn exhausted(&self) -> bool {
        self.burnt.get() > FUEL
    }

    fn burn(&self, depth: usize) -> bool {
        let cost = if depth > MAX_DEPTH { FUEL } else { 1 };
        self.burnt.set(self.burnt.get().saturating_add(cost));
        !self.exhausted()
    }

    pub fn assign(&mut self, given: &Type, wanted: &Type) -> bool {
        self.assign_all(std::slice::from_ref(given), std::slice::from_ref(wanted))
    }

    /// Learns from the pairs only if all of them agree.
    pub fn assign_all(&mut self, given: &[Type], wanted: &[Type]) -> bool {
        let agreed = self.unify_all(given, wanted, 0);
        while let Some((variable, earlier)) = self.undo.pop() {
            if !agreed {
                self.bindings[variable] = earlier;
            }
        }
        agreed
    }

    /// The type of a literal that holds both.
    pub fn join(&mut self, earlier: Option<Type>, next: &Type) -> Type {
        match earlier {
            None => next.clone(),
            Some(earlier) if self.assign(&earlier, next) => most_general(&earlier, next).clone(),
            Some(_) => Type::Dyn,
        }
    }

    /// With all that is known filled in.
    pub fn resolve(&self, ty: &Type) -> Type {
        self.substitute(ty, false, 0)
    }

    /// As `resolve`, and what is still open is `dyn`.
    pub fn finish(&self, ty: &Type) -> Type {
        self.substitute(ty, true, 0)
    }

    fn substitute(&self, ty: &Type, finish: bool, depth: usize) -> Type {
        if !self.burn(depth) {
            return Type::Dyn;
        }
        let inner = |ty| self.substitute(ty, finish, depth + 1);
        match ty {
            Type::Variable(variable) => match &self.bindings[*variable] {
                Some(bound) => inner(bound),
                None if finish => Type::Dyn,
                None => ty.clone(),
            },
            Type::List(list) => Type::list(inner(&list.item)),
            Type::Map(entry) => Type::map_from(inner(&entry[0]), inner(&entry[1])),
            Type::Optional(value) => Type::optional(inner(value)),
            Type::Meta(named) => Type::Meta(Arc::new(inner(named))),
            plain => plain.clone(),
        }
    }

    fn unify_all(&mut self, a: &[Type], b: &[Type], depth: usize) -> bool {
        a.len() == b.len() && a.iter().zip(b).all(|(a, b)| self.unify(a, b, depth))
    }

    fn unify(&mut self, a: &Type, b: &Type, depth: usize) -> bool {
        if !self.burn(depth) {
            return false;
        }
        match (a, b) {
            (_, Type::Variable(variable)) => {
                self.bind(*variable, a, depth)
                    || matches!((a, &self.bindings[*variable]), (Type::Variable(_), None))
                        && self.unify(b, a, depth + 1)
            }
            (Type::Variable(variable), _) => self.bind(*variable, b, depth),
            (Type::Dyn, _) | (_, Type::Dyn) | (Type::Meta(_), Type::Meta(_)) => true,
            (Type::Null, other) | (other, Type::Null) => is_nullable(other),
            _ => a.same_kind(b) && self.unify_all(a.parameters(), b.parameters(), depth + 1),
        }
    }

    fn bind(&mut self, variable: usize, ty: &Type, depth: usize) -> bool {
        if *ty == Type::Variable(variable) {
            return true;
        }
        let (general, was_bound) = match self.bindings[variable].clone() {
            Some(bound) if self.unify(ty, &bound, depth + 1) => {
                (most_general(ty, &bound).clone(), true)
            }
            Some(_) => return false,
            None => (ty.clone(), false),
        };
        if self.occurs(variable, &general, depth) {
            return was_bound;
        }
        let earlier = self.bindings[variable].replace(general);
        self.undo.push((variable, earlier));
        true
    }

    fn occurs(&self, variable: usize, ty: &Type, depth: usize) -> bool {
        let within = |ty| self.occurs(variable, ty, depth + 1);
        !self.burn(depth)
            || match ty {
                Type::Variable(it) => *it == variable || self.bindings[*it].iter().any(within),
                _ => ty.parameters().iter().any(within),
            }
    }
}

fn is_nullable(ty: &Type) -> bool {
    use Type::{Duration, Null, Object, Opaque, Optional, Timestamp};
    matches!(
        ty,
        Null | Duration | Timestamp | Object(_) | Opaque(_) | Optional(_)
    )
}

fn most_general<'t>(a: &'t Type, b: &'t Type) -> &'t Type {
    if is_no_more_specific(a, b) { a } else { b }
}

fn is_no_more_specific(a: &Type, b: &Type) -> bool {
    match (a, b) {
        (Type::Dyn | Type::Variable(_), _) | (Type::Meta(_), Type::Meta(_)) => true,
        _ => {
            let mut parameters = a.parameters().iter().zip(b.parameters());
            a.same_kind(b) && parameters.all(|(a, b)| is_no_more_specific(a, b))
        }
    }
}

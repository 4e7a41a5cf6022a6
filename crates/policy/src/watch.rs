//! The other fields that a rule reads. A write that changes one of them stirs the rule: it runs even
//! where its own field stays as it was. So does a write that brings an object under the policy.

use holdfast_core::{Object, Pattern, Request, same};
use serde_json::Value;

use crate::engine::normal::without;
use crate::expression::path_of;
use crate::render::label_tests;
use crate::render::normal::masked;
use crate::render::syntax::bind;
use crate::render::variables::Variables;
use crate::{Expression, Mask, Rule, ending};

pub struct Watch {
    /// Nothing but names.
    pub path: Pattern,
    on_presence: bool,
    except: Mask,
}

impl Watch {
    /// `variables` are the expression's names for the object.
    pub fn all_of(expression: &Expression, variables: &[&str]) -> Vec<Self> {
        let reads = variables
            .iter()
            .flat_map(|it| expression.program.dependencies(it));
        let watches = reads.map(|read| {
            let (path, mut except) = (path_of(&read.path), Mask::Nothing);
            except.add_bookkeeping(&path, true);
            Self {
                path,
                on_presence: read.on_presence,
                except,
            }
        });
        watches.collect()
    }

    fn has_changed(&self, objects: [&Value; 2]) -> bool {
        let [old, new] = objects.map(|it| {
            self.path
                .leading_names()
                .fold(it, |value, name| &value[name])
        });
        match &self.except {
            _ if self.on_presence => old.is_null() != new.is_null(),
            _ if same(old, new) => false,
            Mask::Nothing => true,
            mask => !same(&without(old.clone(), mask), &without(new.clone(), mask)),
        }
    }

    fn has_changed_in_cel(&self, objects: &str, variables: &mut Variables) -> String {
        let sides = variables.sides(objects, self.path.leading_names());
        let sides = match &self.except {
            _ if self.on_presence => {
                variables.define("present", format!("{sides}.map(v, v != null)"))
            }
            Mask::Nothing => sides,
            mask => variables.define("watched", masked(&sides, mask)),
        };
        format!("{sides}[0] != {sides}[1]")
    }
}

pub fn is_stirred(rule: &Rule, request: &Request, earlier: Option<&Value>) -> bool {
    earlier
        .zip(request.object.as_ref())
        .is_some_and(|(old, new)| {
            rule.runs_always() && !ending::may_finish_deletion(request)
                || !rule.selector.matches(old.labels())
                || rule
                    .watches
                    .iter()
                    .any(|watch| watch.has_changed([old, new]))
        })
}

/// `None` if nothing can stir the rule.
pub fn is_stirred_in_cel(rule: &Rule, objects: &str, variables: &mut Variables) -> Option<String> {
    let always = rule
        .runs_always()
        .then(|| format!("!{}", ending::may_finish_deletion_in_cel(variables)));
    let tests = label_tests(&rule.selector).reduce(|a, b| format!("{a} && {b}"));
    let enters = tests.map(|it| bind("object", "dyn(oldObject)", &format!("!({it})")));
    let changes = rule
        .watches
        .iter()
        .map(|it| it.has_changed_in_cel(objects, variables));
    let any = always
        .into_iter()
        .chain(enters)
        .chain(changes)
        .reduce(|a, b| format!("{a} || {b}"))?;
    Some(variables.define("stirred", format!("oldObject != null && ({any})")))
}

//! MutatingAdmissionPolicy. A mutation's own expression builds typed objects, and is not compiled.

use serde_json::Value;

use super::expressions::{Compiler, is_blank};
use super::policy;
use crate::builtin::Rules;
use crate::edit::Edit;
use crate::release::Release;
use crate::validation::{Errors, Field};

/// There is nothing to mutate in a DELETE.
pub const OPERATIONS: [&str; 4] = ["*", "CONNECT", "CREATE", "UPDATE"];

const PATCHES: [(&str, &str); 2] = [
    ("ApplyConfiguration", "applyConfiguration"),
    ("JSONPatch", "jsonPatch"),
];

pub struct MutatingAdmissionPolicy;

impl Rules for MutatingAdmissionPolicy {
    fn needs_qualified_finalizers(&self) -> bool {
        false
    }

    fn complete(&self, object: &mut Value, _: Option<&Value>, _: &Release) {
        object.within("spec", |spec| spec.fill("failurePolicy", "Fail"));
    }

    fn validate(&self, object: Field, errors: &mut Errors) {
        let spec = object.at("spec");
        policy::common(spec, &OPERATIONS, errors);
        let mut compiler = Compiler::new(spec.at("paramKind").is_set(), None);
        compiler.conditions(spec.at("matchConditions"), errors);
        compiler.variables(spec.at("variables"), errors);
        errors.require_with(
            spec.at("mutations"),
            "mutations must contain at least one item",
        );
        spec.at("mutations")
            .items()
            .for_each(|it| mutation(it, errors));
        errors.require_one_of(spec.at("reinvocationPolicy"), &["IfNeeded", "Never"]);
    }
}

fn mutation(mutation: Field, errors: &mut Errors) {
    let chosen = mutation.at("patchType");
    if !errors.passes(|errors| errors.require_one_of(chosen, &PATCHES.map(|it| it.0))) {
        return;
    }
    let when = format!("be specified when patchType is {}", chosen.text());
    for (patch_type, name) in PATCHES {
        let patch = mutation.at(name);
        match (chosen.is(patch_type), patch.is_set()) {
            (true, false) => errors.required(patch, format!("must {when}")),
            (true, true) if is_blank(patch.at("expression")) => {
                errors.required(patch.at("expression"), "")
            }
            (false, true) => errors.invalid_unquoted(patch, format!("must not {when}")),
            _ => {}
        }
    }
}

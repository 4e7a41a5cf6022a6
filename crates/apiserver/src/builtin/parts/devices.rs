//! What the kinds of dynamic resource allocation share: selectors, configuration, names and taints.

use std::sync::LazyLock;

use holdfast_cel::{Env, Opaque, Type};

use crate::validation::{Errors, Field, names};

/// The limit on most lists of these kinds.
pub const MOST_ITEMS: usize = 32;
const MOST_BYTES: usize = 10 * 1024;

static SELECTOR: LazyLock<Env> = LazyLock::new(|| {
    let by_domain = |value| Type::map(Type::map(value));
    let fields = [
        ("driver", Type::String),
        ("allowMultipleAllocations", Type::Bool),
        ("attributes", by_domain(Type::Dyn)),
        ("capacity", by_domain(Type::Opaque(Opaque::Quantity))),
    ];
    let device = Type::object(
        "kubernetes.DRADevice",
        fields.map(|(name, it)| (name.to_owned(), it)),
    );
    Env::new().variable("device", device)
});

pub fn selectors(list: Field, errors: &mut Errors) {
    errors.at_most_items(list, MOST_ITEMS);
    for cel in list.each("cel") {
        let expression = cel.at("expression");
        if errors.require(expression)
            && errors.passes(|errors| errors.at_most_bytes(expression, MOST_BYTES))
        {
            errors.tolerable(expression.text(), |errors| {
                errors.format(expression, selector_expression)
            });
        }
    }
}

fn selector_expression(source: &str) -> Vec<String> {
    // Only selectors have this macro, so holdfast's CEL can't tell what its variables are.
    if source.contains("cel.bind") {
        return Vec::new();
    }
    match SELECTOR.compile(source) {
        Ok(program) if matches!(program.result_type(), Type::Bool | Type::Dyn) => Vec::new(),
        Ok(program) => vec![format!(
            "must evaluate to bool or the unknown type, not {}",
            program.result_type()
        )],
        Err(error) => vec![format!("compilation failed: {error}")],
    }
}

pub fn configurations(list: Field, errors: &mut Errors) {
    errors.at_most_items(list, MOST_ITEMS);
    for opaque in list.each("opaque") {
        if !errors.require_set(opaque, "") {
            continue;
        }
        errors.require_format(opaque.at("driver"), names::driver);
        let parameters = opaque.at("parameters");
        if errors.require_set(parameters, "") && !parameters.value().is_object() {
            errors.invalid_unquoted(parameters, "must be a valid JSON object");
        }
        if parameters.value().to_string().len() > MOST_BYTES {
            errors.tolerable("large parameters", |errors| {
                errors.too_long(parameters, MOST_BYTES)
            });
        }
    }
}

pub fn pool_name(name: &str) -> Vec<String> {
    let mut faults = names::faults([(name.len() > 253, "may not be more than 253 bytes")]);
    faults.extend(name.split('/').flat_map(names::subdomain));
    faults
}

/// The name of an attribute or capacity: a C identifier, with or without a driver's domain.
pub fn attribute_name(name: &str) -> Vec<String> {
    let (mut faults, id) = match name.split_once('/') {
        // The server has no rule for a name with several slashes.
        Some((_, id)) if id.contains('/') => return Vec::new(),
        Some((domain, id)) => (names::driver(domain), id),
        None => (Vec::new(), name),
    };
    let is_identifier = id.starts_with(|c: char| !c.is_ascii_digit())
        && id.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    faults.extend(names::faults([
        (id.len() > 32, "may not be more than 32 bytes"),
        (!is_identifier, "a valid C identifier must start with alphabetic character or '_', followed by a string of alphanumeric characters or '_'"),
    ]));
    faults
}

pub const EFFECTS: &[&str] = &["NoExecute", "NoSchedule", "None"];

pub fn taint(taint: Field, errors: &mut Errors) {
    errors.require_format(taint.at("key"), names::qualified);
    errors.format(taint.at("value"), names::label_value);
    let effect = taint.at("effect");
    errors.tolerable(effect.text(), |errors| {
        errors.require_one_of(effect, EFFECTS)
    });
}

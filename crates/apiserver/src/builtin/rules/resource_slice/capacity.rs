//! The amounts in which a device's capacity may be requested.

use crate::validation::{Errors, Field, amount};

pub fn validate(capacity: Field, is_shared: bool, errors: &mut Errors) {
    let Some(policy) = capacity.at("requestPolicy").present() else {
        return;
    };
    let [default, options, range] =
        ["default", "validValues", "validRange"].map(|name| policy.at(name));
    match (options.is_set(), range.is_set()) {
        _ if !is_shared => errors.forbidden(policy, "allowMultipleAllocations must be true"),
        (true, true) => errors.forbidden(policy, r#"exactly one policy can be specified, cannot specify "validValues" and "validRange" at the same time"#),
        (false, false) => {}
        _ if !errors.require_set(default, "required when validValues or validRange is defined") => {}
        (true, false) => valid_values(options, default, capacity.at("value"), errors),
        (false, true) => valid_range(range, default, capacity.at("value"), errors),
    }
}

fn valid_values(options: Field, default: Field, whole: Field, errors: &mut Errors) {
    errors.at_most_items(options, 10);
    for (earlier, option) in options.items().zip(options.items().skip(1)) {
        if !amount::exceeds(option, earlier) {
            errors.invalid(option, "values must be sorted in ascending order");
        }
    }
    for option in options
        .items()
        .filter(|option| amount::exceeds(*option, whole))
    {
        errors.invalid(
            option,
            format!("option is larger than capacity value: {}", whole.text()),
        );
    }
    if options
        .items()
        .all(|option| amount::differs(option, default))
    {
        errors.invalid(
            default,
            "default value is not valid according to the requestPolicy",
        );
    }
}

fn valid_range(range: Field, default: Field, whole: Field, errors: &mut Errors) {
    let [min, max, step] = ["min", "max", "step"].map(|name| range.at(name));
    errors.require_set(min, "required when validRange is defined");
    for (low, high, at_fault, detail) in [
        (min, whole, min, "min is larger than capacity value"),
        (min, default, min, "default is less than min"),
        (min, max, max, "min is larger than max"),
        (max, whole, max, "max is larger than capacity value"),
        (default, max, max, "default is more than max"),
    ] {
        if amount::exceeds(low, high) {
            errors.invalid(at_fault, detail);
        }
    }
    let Some((start, stride)) = amount::of(min).zip(amount::of(step)) else {
        return;
    };
    if start.checked_add(&stride) > amount::of(whole) {
        errors.invalid(
            step,
            format!("one step is larger than capacity value: {}", whole.text()),
        );
    }
    for value in [default, max].into_iter().filter_map(amount::of) {
        let steps = (value.approximate() - start.approximate()) / stride.approximate();
        if !steps.is_finite() || (steps - steps.round()).abs() > 1e-6 {
            errors.invalid(
                step,
                format!(
                    "{} is not a multiple of the step from {}",
                    value.canonical(),
                    min.text()
                ),
            );
        }
    }
}

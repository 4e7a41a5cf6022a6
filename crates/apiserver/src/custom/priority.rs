//! The order in which the server prefers a kind's versions.

use std::cmp::Reverse;

/// Stability, the two numbers, and for a name of another form, the alphabet.
pub type Priority = (Option<(u8, u32, u32)>, Reverse<String>);

pub fn of(version: &str) -> Priority {
    (numbers(version), Reverse(version.into()))
}

fn numbers(version: &str) -> Option<(u8, u32, u32)> {
    let rest = version.strip_prefix('v')?;
    for (stability, stage) in [(0, "alpha"), (1, "beta")] {
        if let Some((major, minor)) = rest.split_once(stage) {
            return Some((stability, major.parse().ok()?, minor.parse().ok()?));
        }
    }
    Some((2, rest.parse().ok()?, 0))
}

#[cfg(test)]
mod tests {
    #[test]
    fn stable_versions_come_first_and_odd_names_last() {
        let best_first = [
            "v10", "v2", "v1", "v3beta1", "v1beta2", "v1beta1", "v4alpha1", "early", "late",
        ];
        assert!(best_first.is_sorted_by(|a, b| super::of(a) > super::of(b)));
    }
}

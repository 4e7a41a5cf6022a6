//! What a misspelled name meant.

pub fn nearest<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let allowed = (name.len() / 3).min(2);
    known
        .filter(|other| other.len().abs_diff(name.len()) <= allowed)
        .map(|other| {
            let distance = strsim::osa_distance(&name.to_lowercase(), &other.to_lowercase());
            (distance, other)
        })
        .filter(|(distance, _)| *distance <= allowed)
        .min()
        .map(|(_, other)| other)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_misspelling_gets_the_nearest_name() {
        let known = || ["labels", "name"].into_iter();
        assert_eq!(nearest("lables", known()), Some("labels"));
        assert_eq!(nearest("tables2", known()), None);
    }
}

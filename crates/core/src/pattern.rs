//! Paths as policies write them, which may stand for many fields.

use std::fmt;
use std::str::FromStr;

use serde_json::Value;

use super::{FieldPath, Step};

const MAX_SEGMENTS: usize = 32;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Segment {
    /// `.name`
    Field(String),
    /// `["a/b"]`
    Key(String),
    /// `[name]`: every item of a list, paired with the earlier item that has the same `name`.
    /// The key may be nested or have several parts, as in `[ref.name]` and `[port,protocol]`.
    KeyedItems(String),
    /// `[*]`: every item of a list or value of a map.
    AllItems,
}

impl Segment {
    /// The map entry that this segment picks, if it picks one.
    pub fn name(&self) -> Option<&str> {
        match self {
            Self::Field(name) | Self::Key(name) => Some(name),
            Self::KeyedItems(_) | Self::AllItems => None,
        }
    }

    /// The parts of a list's key, each as the names that lead to it from an item.
    pub fn key_parts(&self) -> impl Iterator<Item = std::str::Split<'_, char>> {
        let key = match self {
            Self::KeyedItems(key) => Some(key),
            _ => None,
        };
        let parts = key.into_iter().flat_map(|key| key.split(','));
        parts.map(|part| part.split('.'))
    }

    /// The step that this segment takes, if it takes only one.
    pub fn step(&self) -> Option<Step> {
        match self {
            Self::Field(name) => Some(Step::Field(name.clone())),
            Self::Key(key) => Some(Step::Key(key.clone())),
            Self::KeyedItems(_) | Self::AllItems => None,
        }
    }
}

/// No segments is the whole object.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Pattern(pub Vec<Segment>);

impl Pattern {
    pub fn of_names(names: &[&str]) -> Self {
        Self(
            names
                .iter()
                .map(|name| Segment::Field((*name).into()))
                .collect(),
        )
    }

    /// The names before the first list.
    pub fn leading_names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map_while(Segment::name)
    }

    pub fn last_name(&self) -> &str {
        self.0
            .iter()
            .rev()
            .find_map(Segment::name)
            .unwrap_or("the object")
    }

    /// How many lists the pattern steps into.
    pub fn item_levels(&self) -> usize {
        self.0
            .iter()
            .filter(|segment| segment.name().is_none())
            .count()
    }

    /// Whether one of the two may reach a value at or below one that the other reaches.
    pub fn overlaps(&self, other: &Self) -> bool {
        self.0
            .iter()
            .zip(&other.0)
            .all(|(a, b)| a.name().zip(b.name()).is_none_or(|(a, b)| a == b))
    }

    /// The rest of it, if it starts with `outer`, whatever the keys by which their lists pair.
    pub fn below(&self, outer: &Self) -> Option<&[Segment]> {
        let (start, rest) = self.0.split_at_checked(outer.0.len())?;
        let mut pairs = start.iter().zip(&outer.0);
        pairs.all(|(a, b)| a.name() == b.name()).then_some(rest)
    }

    /// Every value that the pattern reaches, but nulls.
    pub fn find<'a>(&self, root: &'a Value) -> Vec<(FieldPath, &'a Value)> {
        let mut found = vec![(FieldPath::default(), root)];
        for segment in &self.0 {
            found = found
                .into_iter()
                .flat_map(|(path, value)| children(segment, &path, value))
                .collect();
        }
        found.retain(|(_, value)| !value.is_null());
        found
    }
}

fn children<'a>(
    segment: &Segment,
    path: &FieldPath,
    value: &'a Value,
) -> Vec<(FieldPath, &'a Value)> {
    let at = |step: Step, child: &'a Value| (path.clone().with(step), child);
    match (segment.name().zip(segment.step()), value) {
        (Some((name, step)), _) => value
            .get(name)
            .map(|child| at(step, child))
            .into_iter()
            .collect(),
        (None, Value::Array(items)) => items
            .iter()
            .enumerate()
            .map(|(i, item)| at(Step::Index(i), item))
            .collect(),
        (None, Value::Object(map)) => map
            .iter()
            .map(|(key, item)| at(Step::Key(key.clone()), item))
            .collect(),
        (None, _) => Vec::new(),
    }
}

impl FromStr for Pattern {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text == "." {
            return Ok(Self::default());
        }
        let (first, mut rest) = name(text)?;
        let mut segments = vec![Segment::Field(first.into())];
        while !rest.is_empty() {
            let (segment, after) = next_segment(rest)?;
            segments.push(segment);
            rest = after;
            if segments.len() > MAX_SEGMENTS {
                return Err(format!("a path has at most {MAX_SEGMENTS} segments"));
            }
        }
        Ok(Self(segments))
    }
}

fn name(text: &str) -> Result<(&str, &str), String> {
    let end = text.find(|c: char| !(c.is_alphanumeric() || c == '_' || c == '-'));
    match text.split_at(end.unwrap_or(text.len())) {
        ("", "") => Err("it ends where a field name should follow".into()),
        ("", rest) => Err(format!("expected a field name at {rest:?}")),
        split => Ok(split),
    }
}

fn next_segment(text: &str) -> Result<(Segment, &str), String> {
    if let Some(rest) = text.strip_prefix('.') {
        return name(rest).map(|(name, rest)| (Segment::Field(name.into()), rest));
    }
    let Some(inside) = text.strip_prefix('[') else {
        return Err(format!(
            r#"expected `.` or `[` at {text:?}; write a key with other characters as ["a/b"]"#
        ));
    };
    let (segment, rest) = bracketed(inside)?;
    let rest = rest.strip_prefix(']').ok_or_else(|| {
        format!(r#"expected `]` at {rest:?}; brackets hold `*`, the name of a list's key, or a quoted map key as in ["a/b"]"#)
    })?;
    Ok((segment, rest))
}

fn bracketed(text: &str) -> Result<(Segment, &str), String> {
    if let Some(rest) = text.strip_prefix('*') {
        return Ok((Segment::AllItems, rest));
    }
    if let Some((key, rest)) = text
        .strip_prefix('\'')
        .and_then(|quoted| quoted.split_once('\''))
    {
        return literal(key).map(|()| (Segment::Key(key.into()), rest));
    }
    if text.starts_with('"') {
        let mut strings = serde_json::Deserializer::from_str(text).into_iter::<String>();
        let key = strings
            .next()
            .and_then(Result::ok)
            .ok_or("a quoted key is not closed, or has a bad escape")?;
        let (written, rest) = text.split_at(strings.byte_offset());
        return literal(written).map(|()| (Segment::Key(key), rest));
    }
    let (mut key, mut rest) = (String::new(), text);
    loop {
        let (name, after) = key_name(rest)?;
        key += name;
        match after.split_at_checked(1) {
            Some((separator @ ("." | ","), after)) => {
                key += separator;
                rest = after.trim_start_matches(' ');
            }
            _ => return Ok((Segment::KeyedItems(key), after)),
        }
    }
}

/// Whoever writes a `*` means a glob, which would guard nothing.
fn literal(written: &str) -> Result<(), String> {
    match written.contains('*') {
        true => Err(r#"a quoted key is no glob: name each key, or take all with [*]; a key's own * is written "\u002a""#.into()),
        false => Ok(()),
    }
}

fn key_name(text: &str) -> Result<(&str, &str), String> {
    let (key, rest) = name(text)?;
    if key
        .trim_start_matches('-')
        .bytes()
        .all(|byte| byte.is_ascii_digit())
    {
        return Err(format!(
            "[{key}] is a position, which another item can take; pair items by a key, as in [name], or use [*]"
        ));
    }
    Ok((key, rest))
}

/// The form that parses back.
impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.is_empty() {
            return f.write_str(".");
        }
        self.0
            .iter()
            .enumerate()
            .try_for_each(|(position, segment)| match segment {
                Segment::Field(name) if position == 0 => write!(f, "{name}"),
                Segment::Field(name) => write!(f, ".{name}"),
                Segment::Key(key) => {
                    let quoted = Value::from(key.as_str()).to_string();
                    write!(f, "[{}]", quoted.replace('*', r"\u002a"))
                }
                Segment::KeyedItems(key) => write!(f, "[{key}]"),
                Segment::AllItems => f.write_str("[*]"),
            })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn every_kind_of_segment_parses() {
        let pattern: Pattern = r#"spec.max-age["a\"]/b"]['c.d'][port, ref.name][*]"#
            .parse()
            .unwrap();
        let expected = [
            Segment::Field("spec".into()),
            Segment::Field("max-age".into()),
            Segment::Key("a\"]/b".into()),
            Segment::Key("c.d".into()),
            Segment::KeyedItems("port,ref.name".into()),
            Segment::AllItems,
        ];
        assert_eq!(pattern.0, expected);
    }

    #[test]
    fn a_malformed_path_names_its_fault() {
        for (text, cause) in [
            ("", "field name should follow"),
            ("spec.", "field name should follow"),
            ("spec..a", "expected a field name at \".a\""),
            ("spec.a[", "field name should follow"),
            ("spec.a[0]", "is a position"),
            ("spec.a[\"b", "not closed"),
            ("spec.a[\"b*\"]", "no glob"),
            ("spec.a['*']", "no glob"),
            ("spec.a[b,]", "expected a field name"),
            ("metadata.labels[a/b]", "quoted map key"),
            ("metadata.labels.a/b", "write a key with other characters"),
        ] {
            let fault = text.parse::<Pattern>().unwrap_err();
            assert!(fault.contains(cause), "{text}: {fault}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 2000, ..ProptestConfig::default() })]

        #[test]
        fn what_parses_prints_back(text in r#"a(\.é|\[|\]|"|'|\\|\*|b|,|\["\\u002a"\]|\["\PC{0,2}"\]){0,6}"#) {
            if let Ok(pattern) = text.parse::<Pattern>() {
                prop_assert_eq!(pattern.to_string().parse::<Pattern>(), Ok(pattern));
            }
        }
    }
}

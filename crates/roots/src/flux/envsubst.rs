//! `${VAR}` and the other expressions of Flux's `postBuild`.

use std::collections::BTreeSet;

use holdfast_yaml::MAX_FILE_BYTES;

use crate::unknown::{Unknowns, has_stand_in};

const MAX_NESTING: usize = 32;

/// Matching a pattern against every start of a value is not linear.
const MAX_MATCH_STEPS: usize = 1 << 22;

pub enum Variable<'a> {
    Is(&'a str),
    /// It counts as empty.
    Unset,
    /// Only the cluster has it.
    Unknown,
}

/// An expression that reads an unknown variable becomes a stand-in. `unset` gets the variables that
/// have neither a value nor a default.
pub fn substitute<'a>(
    text: &str,
    variables: &dyn Fn(&str) -> Variable<'a>,
    unknowns: &mut Unknowns,
    unset: &mut BTreeSet<String>,
) -> Result<String, String> {
    let mut reader = Reader {
        rest: text,
        variables,
        unknowns,
        unset,
    };
    let mut output = String::with_capacity(text.len());
    while let Some(at) = reader.rest.find('$') {
        output += &reader.rest[..at];
        reader.rest = &reader.rest[at..];
        if reader.rest.starts_with("${") {
            output += &reader.expression(0)?;
        } else {
            output.push('$');
            reader.take_any(&["$$", "$"]);
        }
        if output.len() > MAX_FILE_BYTES {
            return Err(too_long());
        }
    }
    Ok(output + reader.rest)
}

struct Reader<'t, 'r, 'a> {
    rest: &'t str,
    variables: &'r dyn Fn(&str) -> Variable<'a>,
    unknowns: &'r mut Unknowns,
    unset: &'r mut BTreeSet<String>,
}

impl Reader<'_, '_, '_> {
    fn take_any(&mut self, options: &[&'static str]) -> Option<&'static str> {
        let found = options.iter().find(|it| self.rest.starts_with(**it))?;
        self.rest = &self.rest[found.len()..];
        Some(found)
    }

    fn expression(&mut self, depth: usize) -> Result<String, String> {
        let whole = self.rest;
        let refusal = || {
            let start: String = whole
                .lines()
                .take(1)
                .flat_map(str::chars)
                .take(40)
                .collect();
            let start = start.split_inclusive('}').next().unwrap_or_default();
            format!("Flux can't substitute {start}; write $$ for a literal $")
        };
        let is_length = self.take_any(&["${#", "${"]) == Some("${#");
        let end = self.rest.find(|c: char| !(c.is_alphanumeric() || c == '_'));
        let name;
        (name, self.rest) = self.rest.split_at(end.unwrap_or(self.rest.len()));
        if name.is_empty() || depth > MAX_NESTING {
            return Err(refusal());
        }
        let operators = [
            ":=", ":-", ":?", ":+", "=", ":", ",,", ",", "^^", "^", "//", "/#", "/%", "/", "##",
            "#", "%%", "%",
        ];
        let operator = if is_length {
            "length"
        } else {
            self.take_any(&operators).unwrap_or_default()
        };
        let (first, second) = match operator {
            "" | "length" | "," | ",," | "^" | "^^" => Default::default(),
            ":" => {
                let start = self.argument(":}", false, depth)?;
                let length = self
                    .take_any(&[":"])
                    .map(|_| self.argument("}", false, depth));
                (start, length.transpose()?)
            }
            "/" | "//" | "/#" | "/%" => {
                let pattern = self.argument("/", true, depth)?;
                self.take_any(&["/"]).ok_or_else(refusal)?;
                let has_more = !self.rest.starts_with('}');
                (
                    pattern,
                    has_more
                        .then(|| self.argument("}", true, depth))
                        .transpose()?,
                )
            }
            _ => (self.argument("}", false, depth)?, None),
        };
        self.take_any(&["}"]).ok_or_else(refusal)?;
        let has_default = matches!(operator, "=" | ":=" | ":-" | ":?" | ":+");
        let keeps_value = has_default || operator.is_empty();
        match (self.variables)(name) {
            Variable::Unset => {
                self.unset.extend((!has_default).then(|| name.into()));
                evaluate(operator, "", &first, second.as_deref())
            }
            Variable::Is(value) if keeps_value || !has_stand_in(value) => {
                evaluate(operator, value, &first, second.as_deref())
            }
            _ => Ok(self
                .unknowns
                .stand_in(&whole[..whole.len() - self.rest.len()])),
        }
    }

    fn argument(&mut self, ends: &str, has_escapes: bool, depth: usize) -> Result<String, String> {
        let mut text = String::new();
        while let Some(next) = self.rest.chars().next().filter(|it| !ends.contains(*it)) {
            if self.rest.starts_with("${") {
                text += &self.expression(depth + 1)?;
            } else if has_escapes && let Some(escape) = self.take_any(&["\\/", "\\\\", "$$"]) {
                text += &escape[1..];
            } else {
                text.push(next);
                self.rest = &self.rest[next.len_utf8()..];
            }
            if text.len() > MAX_FILE_BYTES {
                return Err(too_long());
            }
        }
        Ok(text)
    }
}

fn evaluate(
    operator: &str,
    value: &str,
    first: &str,
    second: Option<&str>,
) -> Result<String, String> {
    let (head, tail) = value.split_at(value.chars().next().map_or(0, char::len_utf8));
    let replacement = second.unwrap_or_default();
    Ok(match operator {
        "" => value.into(),
        "length" => value.len().to_string(),
        "," => head.to_lowercase() + tail,
        "^" => head.to_uppercase() + tail,
        ",," => value.to_lowercase(),
        "^^" => value.to_uppercase(),
        ":" => part_of(value, first, second).unwrap_or_else(|| value.into()),
        "/" => value.replacen(first, replacement, 1),
        "//" if value.len().saturating_mul(replacement.len()) > MAX_FILE_BYTES => {
            return Err(too_long());
        }
        "//" => value.replace(first, replacement),
        "/#" | "/%" if second.is_none() => value.into(),
        "/#" => {
            (value.strip_prefix(first)).map_or(value.into(), |rest| format!("{replacement}{rest}"))
        }
        "/%" => {
            (value.strip_suffix(first)).map_or(value.into(), |rest| format!("{rest}{replacement}"))
        }
        "#" | "##" | "%" | "%%" => trimmed(operator, value, first)?,
        _ if value.is_empty() => first.into(),
        _ => value.into(),
    })
}

/// Counted in bytes.
fn part_of(value: &str, start: &str, length: Option<&str>) -> Option<String> {
    let start: isize = start.parse().ok()?;
    let start = usize::try_from(start).unwrap_or(value.len().saturating_sub(start.unsigned_abs()));
    let length = length.map_or(Some(usize::MAX), |it| it.parse().ok())?;
    let bytes: Vec<_> = value.bytes().skip(start).take(length).collect();
    Some(String::from_utf8_lossy(&bytes).into())
}

fn trimmed(operator: &str, value: &str, pattern: &str) -> Result<String, String> {
    if value.len().saturating_mul(value.len().max(pattern.len())) > MAX_MATCH_STEPS {
        return Err("a variable is too long to match a pattern against".into());
    }
    let Ok(glob) = crate::inputs::glob(&pattern.replace('{', "[{]").replace("**", "*"), false)
    else {
        return Ok(value.into());
    };
    let cuts = (0..=value.len()).filter_map(|at| value.split_at_checked(at));
    let is_prefix = operator.starts_with('#');
    let cuts = cuts.map(|(head, tail)| {
        if is_prefix {
            (head, tail)
        } else {
            (tail, head)
        }
    });
    let rests = cuts
        .filter(|(cut, _)| !cut.is_empty() && glob.is_match(cut))
        .map(|it| it.1);
    let rest = match operator.len() {
        1 => rests.max_by_key(|it| it.len()),
        _ => rests.min_by_key(|it| it.len()),
    };
    Ok(rest.unwrap_or(value).into())
}

fn too_long() -> String {
    format!("its variables expand past {} MiB", MAX_FILE_BYTES >> 20)
}

//! The tables as they stand in the repository, for one version.

use std::collections::BTreeMap;
use std::fs;

use anyhow::Result;

use crate::{TABLES, repository};

pub struct Tables {
    /// Those that are stored by default.
    pub kinds: Vec<Kind>,
    /// By type and field, the field's type and the words that follow it.
    pub types: BTreeMap<String, BTreeMap<String, Vec<String>>>,
}

pub struct Kind {
    pub name: String,
    pub api_version: String,
    pub type_name: String,
}

pub fn text(name: &str) -> Result<String> {
    Ok(fs::read_to_string(repository().join(TABLES).join(name))?)
}

impl Tables {
    pub fn of(minor: u16) -> Result<Self> {
        let mut kinds = Vec::new();
        for row in rows(&text("kinds.txt")?, minor) {
            if let [name, api_version, _, type_name, ..] = &row[..]
                && type_name.contains('/')
            {
                let [name, api_version, type_name] =
                    [name, api_version, type_name].map(String::clone);
                kinds.push(Kind {
                    name,
                    api_version,
                    type_name,
                });
            }
        }
        let (mut types, mut name) = (BTreeMap::<_, BTreeMap<_, _>>::new(), String::new());
        for row in rows(&text("types.txt")?, minor) {
            let fields = match &row[..] {
                [heading] => {
                    name.clone_from(heading);
                    None
                }
                [_, field, words @ ..] => Some((field.clone(), words.to_vec())),
                [] => None,
            };
            types.entry(name.clone()).or_default().extend(fields);
        }
        Ok(Self { kinds, types })
    }
}

fn rows(table: &str, minor: u16) -> impl Iterator<Item = Vec<String>> {
    let excludes = move |word: &str| match word.split_once('=') {
        Some(("since", since)) => since.parse().is_ok_and(|since: u16| minor < since),
        Some(("last", last)) => last.parse().is_ok_and(|last: u16| minor > last),
        _ => false,
    };
    let rows = table.lines().filter(|row| !row.starts_with('#'));
    rows.filter(move |row| !row.split(' ').any(excludes))
        .map(|row| row.split(' ').map(String::from).collect())
}

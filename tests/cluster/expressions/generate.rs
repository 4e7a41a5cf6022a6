//! Expands `grammar.txt` at random.

use std::collections::HashMap;

use fastrand::Rng;
use serde_json::{Map, Value};

const MAX_DEPTH: usize = 4;
const FIELDS: [&str; 9] = ["i", "j", "d", "s", "u", "b", "li", "ls", "m"];

pub struct Generator {
    rng: Rng,
    rules: HashMap<&'static str, Vec<&'static str>>,
}

impl Generator {
    pub fn new(seed: u64) -> Self {
        let mut rules = HashMap::from([("", vec![""])]);
        let mut name = "";
        for line in include_str!("grammar.txt")
            .lines()
            .filter(|it| !it.starts_with('#'))
        {
            match line.strip_prefix("  ") {
                Some(choices) => rules.entry(name).or_default().extend(choices.split(" ¦ ")),
                None => name = line.trim_end_matches(':'),
            }
        }
        Self {
            rng: Rng::with_seed(seed),
            rules,
        }
    }

    pub fn expression(&mut self) -> String {
        self.expand("printable", 0)
    }

    /// A field is now and then missing, or of any type.
    pub fn object(&mut self) -> Value {
        let mut object = Map::new();
        for field in FIELDS.into_iter().chain(["w", "x"]) {
            let rule = match self.rng.usize(..30) {
                0 => continue,
                roll if roll == 1 || !FIELDS.contains(&field) => "json_any".into(),
                _ => format!("json_{field}"),
            };
            object.insert(
                field.into(),
                serde_json::from_str(&self.expand(&rule, 0)).unwrap(),
            );
        }
        object.into()
    }

    fn expand(&mut self, rule: &str, depth: usize) -> String {
        let leaf = format!("{rule}_leaf");
        let rule = match (self.rules.contains_key(&*leaf), self.rng.usize(..100)) {
            (false, _) => rule,
            (true, 0..4) if depth > 1 => "stranger",
            (true, roll) if roll < depth.saturating_sub(1) * 100 / (MAX_DEPTH - 1) + 10 => &leaf,
            (true, _) => rule,
        };
        let choices = &self.rules[rule];
        let mut pieces = choices[self.rng.usize(..choices.len())].split('«');
        let mut text = pieces.next().unwrap().to_owned();
        for piece in pieces {
            let (hole, rest) = piece.split_once('»').unwrap();
            text += &self.expand(hole, depth + 1);
            text += rest;
        }
        text
    }
}

//! A template, rewritten so that it runs without what `lookup` would find.
//!
//! Whatever reads a looked-up object is replaced: a condition by a constant, and a value by a word.

use std::collections::HashMap;
use std::ops::Range;

use super::syntax::{Action, actions, operands};

#[derive(Clone, Copy)]
pub struct Assumption {
    /// The outcome of each condition.
    pub holds: bool,
    pub word: &'static str,
}

#[derive(Default)]
struct Block<'a> {
    /// Whether the cluster decides that it runs.
    is_conditional: bool,
    has_looked_up_dot: bool,
    /// Whether each of its variables holds something looked up.
    variables: HashMap<&'a str, bool>,
}

/// The open blocks, from the outermost.
struct Scope<'a>(Vec<Block<'a>>);

/// Deeper than templates are written, and it bounds the search for a variable.
const MAX_DEPTH: usize = 100;

const CHANGE_A_MAP: [&str; 5] = [
    "set",
    "merge",
    "mergeOverwrite",
    "mustMerge",
    "mustMergeOverwrite",
];

/// `None` if what is looked up goes where it can't be followed, such as into `.Values`.
pub fn rewrite(text: &str, assumption: Assumption) -> Option<String> {
    let mut scope = Scope(vec![Block::default()]);
    let (mut rewritten, mut copied) = (String::new(), 0);
    for action in actions(text) {
        let parts = Parts::of(&action);
        let looked_up = scope.enter(&parts)?;
        if !looked_up.is_empty() {
            rewritten += &text[copied..action.start + parts.pipeline_start];
            rewritten += &parts.replacement(action.code, &looked_up, assumption);
            copied = action.start + action.code.len();
        }
    }
    Some(rewritten + &text[copied..])
}

/// An action is `[else] [keyword] [variables :=] pipeline`.
struct Parts<'a> {
    is_else: bool,
    keyword: &'a str,
    variables: Vec<&'a str>,
    /// With `:=`, not `=`.
    declares: bool,
    pipeline: Vec<&'a str>,
    /// Where each of its words starts.
    starts: Vec<usize>,
    pipeline_start: usize,
}

impl<'a> Parts<'a> {
    fn of(action: &Action<'a>) -> Self {
        let words: Vec<_> = action.words().collect();
        let texts: Vec<_> = words.iter().map(|it| it.as_str()).collect();
        let is_else = texts.first() == Some(&"else");
        let keywords = ["if", "with", "range", "define", "block", "end"];
        let keyword = (texts.get(usize::from(is_else))).filter(|it| keywords.contains(it));
        let head = usize::from(is_else) + usize::from(keyword.is_some());
        let sign = texts.iter().position(|it| ["=", ":="].contains(it));
        let first = sign.map_or(head, |it| it + 1);
        Self {
            is_else,
            keyword: keyword.unwrap_or(&""),
            variables: sign.map_or(Vec::new(), |it| texts[head..it].into()),
            declares: sign.is_some_and(|it| texts[it] == ":="),
            pipeline: texts[first..].into(),
            starts: words[first..].iter().map(|it| it.start()).collect(),
            pipeline_start: words[..first].last().map_or(0, |it| it.end()),
        }
    }

    /// `looked_up` says where the words of `code` start that read a looked-up object.
    fn replacement(
        &self,
        code: &str,
        looked_up: &[usize],
        Assumption { holds, word }: Assumption,
    ) -> String {
        let has = |name: &str| self.pipeline.contains(&name);
        let indent = (self.pipeline.windows(2)).rfind(|it| ["indent", "nindent"].contains(&it[0]));
        match (self.keyword, indent) {
            ("range", _) if holds => " list 1".into(),
            ("range", _) => " list".into(),
            ("if" | "with", _) => {
                let condition = Condition {
                    code,
                    looked_up,
                    holds,
                };
                format!(" {}", condition.assumed(self.pipeline_start..code.len(), 0))
            }
            // Most often the whole value of the key above it.
            (_, Some([name, width])) if has("toYaml") => format!(" {word:?} | {name} {width}"),
            _ if indent.is_some() || has("toYaml") || has("fail") => " \"\"".into(),
            _ => format!(" {word:?}"),
        }
    }
}

struct Condition<'a> {
    code: &'a str,
    looked_up: &'a [usize],
    holds: bool,
}

impl Condition<'_> {
    /// The other operands of `and` and `or` stay, so that what the values switch off stays off.
    fn assumed(&self, part: Range<usize>, depth: usize) -> String {
        let text = &self.code[part.clone()];
        let first = self.looked_up.partition_point(|it| *it < part.start);
        if !self
            .looked_up
            .get(first)
            .is_some_and(|it| part.contains(it))
        {
            return text.into();
        }
        let operands = operands(text);
        let texts: Vec<_> = operands.iter().map(|it| &text[it.clone()]).collect();
        let inner =
            |it: Range<usize>| self.assumed(part.start + it.start..part.start + it.end, depth + 1);
        match texts[..] {
            _ if depth > MAX_DEPTH || texts.contains(&"|") => self.holds.to_string(),
            [only] if only.starts_with('(') && only.ends_with(')') => {
                format!("({})", inner(operands[0].start + 1..operands[0].end - 1))
            }
            ["and" | "or", ..] => Vec::from_iter(operands.into_iter().map(inner)).join(" "),
            _ => self.holds.to_string(),
        }
    }
}

impl<'a> Scope<'a> {
    /// Takes in the next action, and tells where the words start that read a looked-up object.
    fn enter(&mut self, action: &Parts<'a>) -> Option<Vec<usize>> {
        if action.keyword == "end" {
            self.0.pop();
            return self.0.last().map(|_| Vec::new());
        }
        // An `else` keeps the variables of its `if`, but not the dot of its `with`.
        if !action.is_else && !action.keyword.is_empty() {
            self.0.push(Block {
                variables: HashMap::new(),
                ..*self.0.last().filter(|_| self.0.len() < MAX_DEPTH)?
            });
        }
        let outer = self.0.iter().nth_back(usize::from(action.is_else))?;
        let is_conditional = self.0.last()?.is_conditional;
        let reads = |word: &str| match word {
            "lookup" => true,
            // A branch that the cluster would not take may well refuse to render.
            "fail" | "required" => is_conditional,
            _ if word.starts_with('.') => outer.has_looked_up_dot,
            _ => {
                self.0
                    .iter()
                    .rev()
                    .find_map(|it| it.variables.get(root(word)))
                    == Some(&true)
            }
        };
        let words = action.pipeline.iter().zip(&action.starts);
        let looked_up: Vec<_> = words.filter(|it| reads(it.0)).map(|it| *it.1).collect();
        let is_looked_up = !looked_up.is_empty();
        let has_looked_up_dot = match action.keyword {
            "with" | "range" => is_looked_up,
            "block" if is_looked_up => return None,
            _ => outer.has_looked_up_dot,
        };
        let block = self.0.last_mut()?;
        block.has_looked_up_dot = has_looked_up_dot;
        block.is_conditional |= is_looked_up && !action.keyword.is_empty();
        for name in &action.variables {
            if action.declares {
                self.0.last_mut()?.variables.insert(name, is_looked_up);
            } else if is_looked_up {
                self.taint(name)?;
            }
        }
        for pair in action.pipeline.windows(2).filter(|_| is_looked_up) {
            if CHANGE_A_MAP.contains(&pair[0]) && !["dict", "deepCopy"].contains(&pair[1]) {
                self.taint(root(pair[1]))?;
            }
        }
        Some(looked_up)
    }

    fn taint(&mut self, name: &str) -> Option<()> {
        let mut blocks = self.0.iter_mut().rev();
        *blocks.find_map(|it| it.variables.get_mut(name))? = true;
        Some(())
    }
}

/// `$secret` of `$secret.data`.
fn root(word: &str) -> &str {
    word.split('.').next().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rewritten(text: &str) -> Option<String> {
        let (holds, word) = (true, "w");
        rewrite(text, Assumption { holds, word })
    }

    #[test]
    fn only_what_reads_a_looked_up_object_is_replaced() {
        for (text, expected) in [
            (
                r#"{{- $s := (lookup "v1" "Secret" "a" "b").data -}} {{ $s.key | quote }} {{ .Values.a }}"#,
                r#"{{- $s := "w" -}} {{  "w" }} {{ .Values.a }}"#,
            ),
            (
                "{{ with lookup a }}{{ .x }}{{ $.y }}{{ else }}{{ .z }}{{ end }}{{ .x }}",
                r#"{{ with true }}{{  "w" }}{{ $.y }}{{ else }}{{ .z }}{{ end }}{{ .x }}"#,
            ),
            (
                "{{ if $s := lookup a }}{{ else if $s }}{{ fail 1 }}{{ end }}{{ fail 2 }}",
                r#"{{ if $s := true }}{{ else if true }}{{  "" }}{{ end }}{{ fail 2 }}"#,
            ),
            (
                "{{ $a := 1 }}{{ range $i, $n := (lookup a).items }}{{ $a = $n }}{{ end }}{{ $a }}",
                r#"{{ $a := 1 }}{{ range $i, $n := list 1 }}{{ $a = "w" }}{{ end }}{{  "w" }}"#,
            ),
            (
                r#"{{ define "a" }}{{ $n := lookup a }}{{ end }}{{ $n := "lookup =" }}{{ $n }}"#,
                r#"{{ define "a" }}{{ $n := "w" }}{{ end }}{{ $n := "lookup =" }}{{ $n }}"#,
            ),
            (
                "{{ $d := dict }}{{ $_ := set $d 1 (lookup a) }}{{ toYaml $d | nindent 2 }}",
                r#"{{ $d := dict }}{{ $_ := "w" }}{{  "w" | nindent 2 }}"#,
            ),
            (
                r#"{{ if and .Values.on (or (lookup "(").a (eq .b ") ")) (not (lookup c)) }}"#,
                r#"{{ if and .Values.on (or true (eq .b ") ")) (true) }}"#,
            ),
        ] {
            assert_eq!(rewritten(text).as_deref(), Some(expected));
        }
    }

    #[test]
    fn what_cannot_be_followed_is_not_rewritten() {
        for text in [
            "{{ $_ := set .Values 1 (lookup a) }}",
            "{{ $_ := merge $.Values (lookup a) }}",
            "{{ end }}",
            &"{{ if lookup a }}".repeat(200),
        ] {
            assert_eq!(rewritten(text), None, "{text}");
        }
    }
}

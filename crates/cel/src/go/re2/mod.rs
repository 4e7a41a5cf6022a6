//! Translates Go's regular expressions for the `regex` crate, and refuses those that Go refuses.
//!
//! The two differ: in Go `\d`, `\w`, `\s` and `\b` are ASCII, `\Q..\E` and octal escapes exist, a
//! stray `{` is a literal, and `[`, `&&` and `--` mean nothing inside a class.

mod characters;

use super::number::split_digits;
use characters::literal;

type Parsed<T> = Result<T, &'static str>;

const MAX_REPEAT: u32 = 1000;
const BAD_GROUP: &str = "invalid or unsupported Perl syntax";
#[derive(Clone, Copy, Default)]
struct Flags {
    ignore_case: bool,
    multi_line: bool,
    dot_all: bool,
    lazy: bool,
}

#[derive(Default)]
struct Group {
    flags: Flags,
    /// The product of the counted repeats within the last atom, if there is one to repeat.
    atom_copies: Option<u32>,
    most_copies: u32,
}

struct Translator<'p> {
    rest: &'p str,
    out: String,
    group: Group,
    outer: Vec<Group>,
}

pub(super) fn translate(pattern: &str) -> Parsed<String> {
    let mut it = Translator {
        rest: pattern,
        out: String::new(),
        group: Group::default(),
        outer: Vec::new(),
    };
    let mut after_repeat = false;
    while !it.rest.is_empty() {
        let repeated = it.repeat()?;
        match (repeated, after_repeat) {
            (true, true) => return Err("invalid nested repetition operator"),
            (true, false) => {}
            (false, _) => it.element()?,
        }
        after_repeat = repeated;
    }
    if it.outer.is_empty() {
        Ok(it.out)
    } else {
        Err("missing closing )")
    }
}

impl Translator<'_> {
    fn eat(&mut self, prefix: &str) -> bool {
        self.rest
            .strip_prefix(prefix)
            .map(|rest| self.rest = rest)
            .is_some()
    }

    fn next(&mut self) -> Option<char> {
        let mut chars = self.rest.chars();
        let next = chars.next();
        self.rest = chars.as_str();
        next
    }

    fn note_copies(&mut self, copies: u32) {
        self.group.atom_copies = Some(copies);
        self.group.most_copies = self.group.most_copies.max(copies);
    }

    fn atom(&mut self, text: &str) {
        match self.group.flags.ignore_case {
            true => self.out.extend(["(?i:", text, ")"]),
            false => self.out.push_str(text),
        }
        self.note_copies(1);
    }

    fn element(&mut self) -> Parsed<()> {
        let flags = self.group.flags;
        match self.next().unwrap_or_default() {
            '(' => self.open()?,
            ')' => {
                let outer = self.outer.pop().ok_or("unexpected )")?;
                let inner = std::mem::replace(&mut self.group, outer);
                self.out.push(')');
                self.note_copies(inner.most_copies.max(1));
            }
            '|' => {
                self.out.push('|');
                self.group.atom_copies = None;
            }
            '^' => self.atom(if flags.multi_line { "(?m:^)" } else { "^" }),
            '$' => self.atom(if flags.multi_line { "(?m:$)" } else { "$" }),
            '.' => self.atom(if flags.dot_all { "(?s:.)" } else { "." }),
            '[' => {
                let class = self.class()?;
                self.atom(&class);
            }
            '\\' => self.escape()?,
            c => self.atom(&literal(c)),
        }
        Ok(())
    }

    /// Whether there was one.
    fn repeat(&mut self) -> Parsed<bool> {
        let (min, max, rest) = match self.rest.split_at_checked(1) {
            Some(("*", rest)) => (0, None, rest),
            Some(("+", rest)) => (1, None, rest),
            Some(("?", rest)) => (0, Some(1), rest),
            Some(("{", rest)) if let Some(counted) = counted_repeat(rest) => counted,
            _ => return Ok(false),
        };
        self.rest = rest;
        let inner = self
            .group
            .atom_copies
            .ok_or("missing argument to repetition operator")?;
        let copies = inner.saturating_mul(max.unwrap_or(min.max(1)));
        if copies > MAX_REPEAT || max.is_some_and(|max| max < min) {
            return Err("invalid repeat count");
        }
        self.note_copies(copies);
        let lazy = if self.eat("?") != self.group.flags.lazy {
            "?"
        } else {
            ""
        };
        let max = max.map(|max| max.to_string()).unwrap_or_default();
        self.out += &format!("{{{min},{max}}}{lazy}");
        Ok(true)
    }

    /// Nothing reads what a group captures.
    fn open(&mut self) -> Parsed<()> {
        let mut flags = self.group.flags;
        if self.eat("?P<") || self.eat("?<") {
            let (name, rest) = self.rest.split_once('>').ok_or("invalid named capture")?;
            if name.is_empty() || !name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_') {
                return Err("invalid named capture");
            }
            self.rest = rest;
        } else if self.eat("?") && self.read_flags(&mut flags)? == ')' {
            self.group.flags = flags;
            return Ok(());
        }
        let inner = Group {
            flags,
            ..Group::default()
        };
        self.outer.push(std::mem::replace(&mut self.group, inner));
        self.out += "(?:";
        Ok(())
    }

    /// Returns the `:` or `)` that ends them.
    fn read_flags(&mut self, flags: &mut Flags) -> Parsed<char> {
        let (mut on, mut previous) = (true, '?');
        loop {
            let c = self.next().ok_or(BAD_GROUP)?;
            match c {
                'i' => flags.ignore_case = on,
                'm' => flags.multi_line = on,
                's' => flags.dot_all = on,
                'U' => flags.lazy = on,
                '-' if on => on = false,
                ':' | ')' if previous != '-' => return Ok(c),
                _ => return Err(BAD_GROUP),
            }
            previous = c;
        }
    }

    fn escape(&mut self) -> Parsed<()> {
        if self.eat("Q") {
            let (quoted, rest) = self.rest.split_once(r"\E").unwrap_or((self.rest, ""));
            quoted.chars().for_each(|c| self.atom(&literal(c)));
            self.rest = rest;
            return Ok(());
        }
        let assertions = [
            ("A", "^"),
            ("z", "$"),
            ("b", r"(?-u:\b)"),
            ("B", r"(?-u:\B)"),
        ];
        let text = match assertions.into_iter().find(|(letter, _)| self.eat(letter)) {
            Some((_, assertion)) => assertion.into(),
            None => match self.class_escape()? {
                Some(class) => class,
                None => literal(self.char_escape()?),
            },
        };
        self.atom(&text);
        Ok(())
    }
}

/// What follows the `{` of `{2}`, `{2,}` or `{2,5}`.
fn counted_repeat(text: &str) -> Option<(u32, Option<u32>, &str)> {
    let count = |digits: &str| {
        (digits == "0" || digits.starts_with(|c| c != '0'))
            .then(|| digits.parse().unwrap_or(u32::MAX))
    };
    let (min, rest) = split_digits(text);
    let (max, rest) = rest.strip_prefix(',').map_or((min, rest), split_digits);
    let max = if max.is_empty() {
        None
    } else {
        Some(count(max)?)
    };
    Some((count(min)?, max, rest.strip_prefix('}')?))
}

//! Translates Go's regular expressions for the `regex` crate, and refuses those that Go refuses.
//!
//! The two differ: in Go `\d`, `\w`, `\s` and `\b` are ASCII, `\Q..\E` and octal escapes exist, a
//! stray `{` is a literal, and `[`, `&&` and `--` mean nothing inside a class.

use super::number::split_digits;

type Parsed<T> = Result<T, &'static str>;

const MAX_REPEAT: u32 = 1000;
const BAD_ESCAPE: &str = "invalid escape sequence";
const BAD_RANGE: &str = "invalid character class range";
const BAD_GROUP: &str = "invalid or unsupported Perl syntax";
const POSIX_CLASSES: [&str; 14] = [
    "alnum", "alpha", "ascii", "blank", "cntrl", "digit", "graph", "lower", "print", "punct",
    "space", "upper", "word", "xdigit",
];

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

    fn class_escape(&mut self) -> Parsed<Option<String>> {
        let Some(letter) = self.rest.chars().next().filter(|c| "dDsSwWpP".contains(*c)) else {
            return Ok(None);
        };
        self.next();
        let mut negated = letter.is_ascii_uppercase();
        let members = match letter.to_ascii_lowercase() {
            'd' => "0-9".into(),
            's' => r"\t\n\f\r ".into(),
            'w' => "0-9A-Za-z_".into(),
            _ if self.eat("{") => {
                negated ^= self.eat("^");
                let name;
                (name, self.rest) = self.rest.split_once('}').ok_or(BAD_RANGE)?;
                unicode_class(name)?
            }
            _ => unicode_class(&self.next().ok_or(BAD_RANGE)?.to_string())?,
        };
        Ok(Some(format!(
            "[{}{members}]",
            if negated { "^" } else { "" }
        )))
    }

    fn char_escape(&mut self) -> Parsed<char> {
        let octal = self
            .rest
            .bytes()
            .take(3)
            .take_while(|b| matches!(b, b'0'..=b'7'))
            .count();
        let (digits, radix, rest) = if octal > 1 || self.rest.starts_with('0') {
            (&self.rest[..octal], 8, &self.rest[octal..])
        } else if self.eat("x") {
            let braced = self
                .rest
                .strip_prefix('{')
                .and_then(|rest| rest.split_once('}'));
            let (digits, rest) = braced.or(self.rest.split_at_checked(2)).ok_or(BAD_ESCAPE)?;
            (digits, 16, rest)
        } else {
            return simple_escape(
                self.next()
                    .ok_or("trailing backslash at end of expression")?,
            );
        };
        self.rest = rest;
        let code = u32::from_str_radix(digits, radix)
            .ok()
            .filter(|_| !digits.starts_with('+'));
        code.and_then(char::from_u32).ok_or(BAD_ESCAPE)
    }

    fn class(&mut self) -> Parsed<String> {
        let mut class = String::from(if self.eat("^") { "[^" } else { "[" });
        loop {
            class += &self.class_member()?;
            if self.eat("]") {
                return Ok(class + "]");
            }
        }
    }

    fn class_member(&mut self) -> Parsed<String> {
        if let Some((name, rest)) = self
            .rest
            .strip_prefix("[:")
            .and_then(|it| it.split_once(":]"))
        {
            self.rest = rest;
            let known = POSIX_CLASSES.contains(&name.strip_prefix('^').unwrap_or(name));
            return known.then(|| format!("[:{name}:]")).ok_or(BAD_RANGE);
        }
        let start = self.rest;
        if self.eat("\\")
            && let Some(class) = self.class_escape()?
        {
            return Ok(class);
        }
        self.rest = start;
        let low = self.class_char()?;
        if self.rest.starts_with("-]") || !self.eat("-") {
            return Ok(literal(low));
        }
        let high = self.class_char()?;
        (low <= high)
            .then(|| format!("{}-{}", literal(low), literal(high)))
            .ok_or(BAD_RANGE)
    }

    fn class_char(&mut self) -> Parsed<char> {
        match self.next().ok_or("missing closing ]")? {
            '\\' => self.char_escape(),
            c => Ok(c),
        }
    }
}

fn literal(c: char) -> String {
    if c.is_ascii_alphanumeric() {
        c.into()
    } else {
        format!(r"\x{{{:x}}}", u32::from(c))
    }
}

fn simple_escape(c: char) -> Parsed<char> {
    Ok(match c {
        'a' => '\x07',
        'f' => '\x0c',
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        'v' => '\x0b',
        _ if c.is_ascii() && !c.is_ascii_alphanumeric() => c,
        _ => return Err(BAD_ESCAPE),
    })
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

/// Go has the general categories and the scripts, and no other property.
fn unicode_class(name: &str) -> Parsed<String> {
    let plain = name
        .bytes()
        .all(|b| b.is_ascii_alphabetic() || b"_- ".contains(&b));
    let classes = ["gc", "sc"].map(|property| format!(r"\p{{{property}={name}}}"));
    (classes
        .into_iter()
        .find(|class| plain && regex_syntax::parse(class).is_ok()))
    .ok_or(BAD_RANGE)
}

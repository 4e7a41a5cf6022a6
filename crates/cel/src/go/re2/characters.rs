//! Escapes and classes: the parts of a pattern that stand for one character.

use super::{Parsed, Translator};

const BAD_ESCAPE: &str = "invalid escape sequence";
const BAD_RANGE: &str = "invalid character class range";
const POSIX_CLASSES: [&str; 14] = [
    "alnum", "alpha", "ascii", "blank", "cntrl", "digit", "graph", "lower", "print", "punct",
    "space", "upper", "word", "xdigit",
];

impl Translator<'_> {
    pub(super) fn class_escape(&mut self) -> Parsed<Option<String>> {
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

    pub(super) fn char_escape(&mut self) -> Parsed<char> {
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

    pub(super) fn class(&mut self) -> Parsed<String> {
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

pub(super) fn literal(c: char) -> String {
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

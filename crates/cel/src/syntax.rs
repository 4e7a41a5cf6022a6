//! Parsing with the `cel` crate, held to the server's grammar and to a safe depth.

use cel::IdedExpr;
use cel::parser::PrattParser;
use cel::parser::pratt_parser::{Lexer, TokenKind};

use super::CompileError;

/// The server's limits.
const MAX_CHARACTERS: usize = 100_000;
pub(super) const MAX_DEPTH: usize = 250;

/// The crate limits only the nesting of brackets, yet it copies and drops trees recursively.
/// The estimate may be above the server's count, so the checker has the last word.
const MAX_ESTIMATED_DEPTH: usize = MAX_DEPTH + 50;

pub(super) const TOO_DEEP: &str = "max recursion depth exceeded";

pub(super) fn parse(source: &str) -> Result<IdedExpr, CompileError> {
    if source.chars().count() > MAX_CHARACTERS {
        let message = format!("expression is longer than {MAX_CHARACTERS} characters");
        return Err(CompileError::at(source, 0, message));
    }
    screen(source).map_err(|(offset, message)| CompileError::at(source, offset, message))?;
    parser().parse(source).map_err(|failure| {
        let Some(first) = failure
            .errors
            .into_iter()
            .min_by_key(|it| (it.pos.0 == 0, it.pos))
        else {
            return CompileError::at(source, 0, "syntax error");
        };
        let [line, column] = [first.pos.0, first.pos.1].map(|it| it.max(1).unsigned_abs());
        CompileError {
            message: first.msg,
            line,
            column,
        }
    })
}

/// Where a node of a parsed expression starts, in bytes.
///
/// The parser hands out its table of positions only with an error, so provoke one past the end.
pub(super) fn offset_of(source: &str, id: u64) -> usize {
    let failure = parser().parse(&format!("{source}\n)")).err();
    failure
        .and_then(|it| it.errors.into_iter().find_map(|error| error.source_info))
        .and_then(|positions| positions.offset_for(id))
        .map_or(0, |(start, _)| start as usize)
}

fn parser() -> PrattParser {
    PrattParser::new()
        .enable_optional_syntax(true)
        .max_recursion_depth(MAX_DEPTH as u16 - 1)
        .error_recovery_limit(1)
}

/// What has been seen between one pair of brackets.
#[derive(Default)]
struct Group {
    /// Where `existsOne` stands, if these are its arguments.
    exists_one: Option<usize>,
    commas: usize,
    conditionals: usize,
    operators: usize,
    /// The depth of the current operand, and of the deepest in this chain of operators.
    operand: usize,
    deepest_operand: usize,
    depth: usize,
}

impl Group {
    /// Returns an upper bound for the depth of the group's tree, not counting `&&` and `||`,
    /// whose trees are balanced.
    fn see(&mut self, token: TokenKind, previous: TokenKind) -> usize {
        use TokenKind::*;
        match token {
            TokDot => self.operand += 1,
            TokQuestion
                if matches!(previous, TokDot | TokLeftBracket | TokLeftBrace | TokComma) => {}
            TokComma | TokQuestion | TokColon | TokLogicalAnd | TokLogicalOr => {
                self.commas += usize::from(token == TokComma);
                self.conditionals = match token {
                    TokComma => 0,
                    _ => self.conditionals + usize::from(token == TokQuestion),
                };
                (self.operators, self.operand, self.deepest_operand) = (0, 0, 0);
            }
            TokPlus | TokMinus | TokAsterisk | TokSlash | TokPercent | TokIn | TokEqualEqual
            | TokExclamationEqual | TokLess | TokLessEqual | TokGreater | TokGreaterEqual => {
                self.operators += 1;
                self.operand = 0;
            }
            _ => {}
        }
        self.deepest_operand = self.deepest_operand.max(self.operand);
        self.depth = (self.conditionals + self.operators + self.deepest_operand).max(self.depth);
        self.depth
    }
}

/// Refuses what is too deep to parse safely, and what the crate accepts but the server does not.
fn screen(source: &str) -> Result<(), (usize, &'static str)> {
    use TokenKind::*;
    let mut lexer = Lexer::new(source);
    let mut outer: Vec<Group> = Vec::new();
    let mut group = Group::default();
    let mut outer_depth = 0;
    // The last three tokens, the latest first.
    let mut recent = [(TokEnd, "", 0); 3];
    loop {
        let token = lexer.lex();
        let text = source.get(token.start..token.end).unwrap_or_default();
        let [previous, second, third] = recent;
        match token.kind {
            TokEnd => return Ok(()),
            TokWhitespace | TokComment => continue,
            TokLeftParen if (third.0, second.0) == (TokDot, TokQuestion) => {
                return Err((token.start, "Syntax error: '.?' can't call a function"));
            }
            TokLeftParen | TokLeftBracket | TokLeftBrace => {
                outer_depth += group.conditionals + 1;
                outer.push(std::mem::take(&mut group));
                group.exists_one =
                    (token.kind == TokLeftParen && previous.1 == "existsOne").then_some(previous.2);
            }
            TokRightParen | TokRightBracket | TokRightBrace => {
                if let (Some(offset), 1) = (group.exists_one, group.commas) {
                    return Err((
                        offset,
                        "undeclared reference to 'existsOne' with one variable: write exists_one",
                    ));
                }
                let inner = std::mem::replace(&mut group, outer.pop().unwrap_or_default());
                outer_depth = outer_depth.saturating_sub(group.conditionals + 1);
                // A method's dot is counted already.
                let own = usize::from(token.kind != TokRightParen || group.operand == 0);
                group.operand = group.operand.max(inner.depth + 1 - own) + own;
            }
            TokInt | TokUint if text.starts_with("0X") => {
                return Err((
                    token.start,
                    "Syntax error: a hexadecimal number starts with 0x",
                ));
            }
            TokBytes if text.starts_with(['r', 'R']) => {
                return Err((token.start, "Syntax error: raw bytes start with br"));
            }
            kind if mixes_signs(second.0, previous.0, kind) => {
                return Err((
                    previous.2,
                    "Syntax error: '!' and '-' need parentheses between them",
                ));
            }
            _ => {}
        }
        if group.see(token.kind, previous.0).max(outer_depth) > MAX_ESTIMATED_DEPTH {
            return Err((token.start, TOO_DEEP));
        }
        recent = [(token.kind, text, token.start), previous, second];
    }
}

/// `!-x`. A minus before a number is part of the number.
fn mixes_signs(first: TokenKind, second: TokenKind, third: TokenKind) -> bool {
    use TokenKind::*;
    (first, second) == (TokExclamation, TokMinus) && !matches!(third, TokInt | TokFloat)
}

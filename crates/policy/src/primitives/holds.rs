//! `rule`.

use holdfast_cel::Type;

use super::Primitive;
use crate::engine::context::Failure;
use crate::engine::rules::Field;
use crate::render::rule::FieldInCel;
use crate::render::syntax::embed;
use crate::render::variables::Variables;
use crate::{Expression, Subject, wording};

/// Finding the parts of a longer rule would take too many tries.
const LONGEST_TO_SPLIT: usize = 4000;

pub struct Holds {
    rule: Expression,
    always: bool,
    on_create: Share,
    /// On an update that adds the field.
    on_addition: Share,
}

/// What is left of a rule where there is no earlier value. As in a CRD, a comparison with one is skipped.
enum Share {
    Whole,
    /// The parts, between `&&`, that do without one.
    Parts(Box<Expression>),
    Nothing,
}

impl Holds {
    pub fn new(rule: Expression, always: bool) -> Self {
        let expects_create = |it: &Expression| {
            it.program.expects_null("oldSelf")
                || it.program.expects_null("oldObject")
                || it.reads_of_request("operation")
        };
        let looks_back =
            |it: &Expression| it.program.uses("oldSelf") || it.program.uses("oldObject");
        Self {
            on_create: Share::of(&rule, |it| !looks_back(it) || expects_create(it)),
            on_addition: Share::of(&rule, |it| {
                !it.program.uses("oldSelf") || it.program.expects_null("oldSelf")
            }),
            rule,
            always,
        }
    }

    fn part<'a>(&'a self, share: &'a Share) -> Option<&'a Expression> {
        match share {
            Share::Whole => Some(&self.rule),
            Share::Parts(parts) => Some(parts),
            Share::Nothing => None,
        }
    }
}

impl Share {
    fn of(rule: &Expression, can_run: impl Fn(&Expression) -> bool) -> Self {
        let parts = conjuncts(rule);
        let runnable: Vec<_> = parts.iter().filter(|it| can_run(it)).map(embed).collect();
        match runnable.len() {
            all if all == parts.len() && can_run(rule) => Self::Whole,
            0 => Self::Nothing,
            _ => compile(&runnable.join(" && ")).map_or(Self::Nothing, |it| Self::Parts(it.into())),
        }
    }
}

fn compile(source: &str) -> Option<Expression> {
    Expression::compile(source, Subject::Field, Some(Type::Bool)).ok()
}

/// The operands that `&&` joins, whatever the parentheses, or none. The syntax tree has no positions, so an `&&` is known
/// to be one of them by the text before it compiling.
fn conjuncts(rule: &Expression) -> Vec<Expression> {
    let source = &rule.source;
    let (mut parts, mut start) = (Vec::new(), 0);
    if !rule.program.is_conjunction() || source.len() > LONGEST_TO_SPLIT {
        return parts;
    }
    // Of `(a) && (b)`, what is left without the outer two does not compile.
    let enclosed = source
        .trim()
        .strip_prefix('(')
        .and_then(|it| it.strip_suffix(')'));
    if let Some(inner) = enclosed.and_then(compile) {
        return conjuncts(&inner);
    }
    for (at, _) in source.match_indices("&&") {
        // The parentheses would be lost in a comment, so an `&&` inside one is passed over.
        if let Some(part) = source
            .get(start..at)
            .and_then(|part| compile(&format!("({part})")))
        {
            parts.push(part);
            start = at + 2;
        }
    }
    let Some(last) = compile(&source[start..]).filter(|_| start > 0) else {
        return Vec::new();
    };
    let split = |part| match conjuncts(&part) {
        inner if inner.is_empty() => vec![part],
        inner => inner,
    };
    parts.into_iter().chain([last]).flat_map(split).collect()
}

impl Primitive for Holds {
    fn is_broken(&self, field: &Field<'_, '_>) -> Result<bool, Failure> {
        let due = match (field.old, field.new) {
            (_, None) => None,
            (Some(_), _) => (field.stirred || field.difference().is_some()).then_some(&self.rule),
            (None, _) if field.is_created() => self.part(&self.on_create),
            (None, _) => self.part(&self.on_addition),
        };
        due.map_or(Ok(false), |rule| Ok(!field.holds(rule)?))
    }

    fn is_broken_in_cel(&self, field: &FieldInCel<'_>, _: &mut Variables) -> String {
        let due = format!("({} || {})", field.stirred, field.differs());
        let fails = |share| {
            self.part(share)
                .map_or("false".into(), |it| format!("!{}", embed(it)))
        };
        let whole = fails(&Share::Whole);
        match [&self.on_create, &self.on_addition].map(fails) {
            first if first.iter().all(|it| *it == whole) => {
                format!("now != null && (was == null || {due}) && {whole}")
            }
            [created, added] => format!(
                "now != null && (was != null ? {due} && {whole} : oldObject == null ? {created} : {added})"
            ),
        }
    }

    fn message(&self, name: &str) -> String {
        wording::must_satisfy(name, &self.rule)
    }

    fn expression(&self) -> Option<&Expression> {
        Some(&self.rule)
    }

    fn compares(&self) -> bool {
        false
    }

    fn judges_create(&self) -> bool {
        self.part(&self.on_create).is_some()
    }

    fn runs_always(&self) -> bool {
        self.always
    }
}

//! The names that an expression may use.

use std::sync::Arc;

use cel::IdedExpr;
use holdfast_core::KubeVersion;

use super::check::NodeTypes;
use super::tree::Node;
use super::{CompileError, Program, Sizes, Type, check, estimate, syntax};

#[derive(Clone, Debug, Default)]
pub struct Env {
    pub(super) variables: Vec<(Arc<str>, Type)>,
    pub(super) definitions: Vec<Definition>,
    pub(super) version: Option<KubeVersion>,
}

/// An expression that later ones read as `variables.NAME`.
#[derive(Clone, Debug)]
pub(super) struct Definition {
    pub name: String,
    pub result: Type,
    pub height: usize,
    nesting: usize,
}

impl Env {
    pub fn new() -> Self {
        Self::default()
    }

    /// Refuses what this server refuses in a new expression. Otherwise the newest decides.
    pub fn on(mut self, version: KubeVersion) -> Self {
        self.version = Some(version.nearest_known());
        self
    }

    /// Values are given to [`Program::eval`] in the order of these calls.
    pub fn variable(mut self, name: &str, declared: Type) -> Self {
        self.variables.push((name.into(), declared));
        self
    }

    /// Declares `variables.NAME`. Programs are given to [`super::Scope`] in the order of these calls.
    pub fn define(&mut self, name: &str, program: &Program) {
        self.definitions.push(Definition {
            name: name.into(),
            result: declarable(program.result_type()),
            height: program.height,
            nesting: self.nesting(&program.root),
        });
    }

    /// The depth of the tree, with each definition in the place where it is read.
    pub(super) fn nesting(&self, node: &Node) -> usize {
        1 + match node {
            Node::Definition { slot, .. } => self.definitions.get(*slot).map_or(0, |it| it.nesting),
            _ => (node.children().into_iter().map(|it| self.nesting(it))).fold(0, usize::max),
        }
    }

    pub fn compile(&self, source: &str) -> Result<Program, CompileError> {
        self.build(source, &syntax::parse(source)?, None)
    }

    /// Also gives the most that the server expects it to cost. `sizes` describes every variable.
    pub fn compile_and_estimate(
        &self,
        source: &str,
        sizes: Sizes,
    ) -> Result<(Program, u64), CompileError> {
        let (parsed, mut types) = (syntax::parse(source)?, NodeTypes::new());
        let program = self.build(source, &parsed, Some(&mut types))?;
        Ok((program, estimate::cost(&parsed, &types, sizes)))
    }

    fn build(
        &self,
        source: &str,
        parsed: &IdedExpr,
        types: Option<&mut NodeTypes>,
    ) -> Result<Program, CompileError> {
        let (checked, since) = check::check(self, parsed, types).map_err(|refusal| {
            CompileError::at(
                source,
                syntax::offset_of(source, refusal.at),
                refusal.message,
            )
        })?;
        Ok(Program {
            source: source.into(),
            variables: self.variables.iter().map(|it| it.0.clone()).collect(),
            root: checked.node,
            result: checked.ty,
            height: checked.height,
            since,
        })
    }

    /// Also refuses any other type of result, even `dyn`, as the server does.
    pub fn compile_to(&self, source: &str, wanted: &Type) -> Result<Program, CompileError> {
        let program = self.compile(source)?;
        match program.result_type() {
            result if result == wanted => Ok(program),
            result => Err(CompileError::at(
                source,
                0,
                format!("must evaluate to {wanted} but got {result}"),
            )),
        }
    }
}

/// The server remembers only plain types for a policy's variables.
fn declarable(result: &Type) -> Type {
    match result {
        Type::List(list) => Type::list(declarable(&list.item)),
        Type::Map(entry) => Type::map_from(declarable(&entry[0]), declarable(&entry[1])),
        Type::Object(_) | Type::Optional(_) | Type::Opaque(_) | Type::Meta(_) => Type::Dyn,
        plain => plain.clone(),
    }
}

//! Runs one policy's expressions for one request and one `params`.

use holdfast_cel::{Budget, ErrorKind, EvalError, Program, Scope, Value};
use holdfast_core::{FieldPath, Object, Step};
use serde_json::Value as Json;

use super::Policy;
use super::inputs::{Context, request_value};
use super::spec::{FailurePolicy, Reason, Validation};

const MAX_MESSAGE_BYTES: usize = 5 * 1024;
const MAX_ANNOTATION_BYTES: usize = 10 * 1024;

pub(super) enum Finding {
    /// The binding's actions say what follows.
    Failed {
        message: String,
        reason: Reason,
    },
    /// Denies, whatever the binding's actions are.
    Broken(String),
    /// It might have failed.
    Unknown(String),
    Annotation {
        key: String,
        value: String,
    },
}

/// The new and the old object, in the version that the policy matched.
pub(super) struct Subject<'a> {
    pub version: &'a str,
    pub objects: [Option<&'a Json>; 2],
}

struct Run<'a> {
    policy: &'a Policy,
    context: &'a Context<'a>,
    params: &'a Json,
    scope: Scope<'a, 'a>,
}

/// What ends the whole run.
type Stop = Option<Finding>;

pub(super) fn evaluate(
    policy: &Policy,
    context: &Context,
    subject: &Subject,
    params: &Json,
) -> Vec<Finding> {
    let programs = &policy.programs;
    let [object, old_object] = subject
        .objects
        .map(|it| it.map_or(Value::Null, Value::json));
    let request = policy
        .reads_request
        .then(|| request_value(context, subject.version));
    let namespace = policy.reads_namespace.then(|| context.namespace_value());
    let authorizer = Value::unknown("only the API server can ask `authorizer`");
    let values = |namespace: Option<_>| {
        let [request, namespace] = [request.clone(), namespace].map(|it| it.unwrap_or(Value::Null));
        [
            object.clone(),
            old_object.clone(),
            request,
            namespace,
            Value::json(params),
            authorizer.clone(),
            authorizer.clone(),
        ]
    };
    // The server gives match conditions no namespace.
    let (for_conditions, for_the_rest) = (values(None), values(namespace));
    let run = |values| Run {
        policy,
        context,
        params,
        scope: Scope::new(values, &programs.variables),
    };
    let outcome = run(&for_conditions).conditions().map(|doubt| {
        let findings = run(&for_the_rest).rules().unwrap_or_else(Vec::from_iter);
        match doubt {
            Some(doubt) => findings
                .into_iter()
                .filter_map(|it| it.doubted(&doubt))
                .collect(),
            None => findings,
        }
    });
    outcome.unwrap_or_else(Vec::from_iter)
}

impl Finding {
    /// What is left of it if the policy may not apply at all.
    pub fn doubted(self, doubt: &str) -> Option<Self> {
        match self {
            Self::Annotation { .. } => None,
            _ => Some(Self::Unknown(doubt.into())),
        }
    }
}

impl<'a> Run<'a> {
    /// Fails only if the budget is spent.
    fn eval(
        &self,
        program: &'a Program,
        budget: &Budget,
    ) -> Result<Result<Value<'a>, EvalError>, Stop> {
        match self.scope.eval(program, budget) {
            Err(error) if error.kind() == ErrorKind::OutOfBudget => {
                Err(self.failure(error.to_string()))
            }
            result => Ok(result),
        }
    }

    /// An error as `failurePolicy` has it.
    fn failure(&self, message: String) -> Option<Finding> {
        let reason = Reason::Invalid;
        (self.policy.spec.failure_policy == FailurePolicy::Fail)
            .then_some(Finding::Failed { message, reason })
    }

    fn explain(&self, program: &Program, error: &EvalError) -> String {
        let cause = if self.may_show_a_secret(program) {
            error.redacted().into()
        } else {
            error.to_string()
        };
        format!(
            "expression '{}' resulted in error: {cause}",
            program.source().trim()
        )
    }

    /// One false condition outweighs any error. Returns why the match is in doubt, if it is.
    fn conditions(&self) -> Result<Option<String>, Stop> {
        let budget = Budget::for_match_conditions();
        let (mut unmet, mut errors, mut doubt) = (false, Vec::new(), None);
        for program in &self.policy.programs.conditions {
            match self.eval(program, &budget)? {
                Ok(value) => unmet |= value.as_bool() == Some(false),
                Err(error) if error.kind() == ErrorKind::Unknown => doubt = Some(error.to_string()),
                Err(error) => errors.push(self.explain(program, &error)),
            }
        }
        match (unmet, errors.is_empty(), doubt) {
            (true, _, _) => Err(None),
            (false, true, doubt) => Ok(doubt),
            (false, false, None) => Err(self.failure(errors.join(", "))),
            (false, false, Some(doubt)) => Err(self
                .failure(String::new())
                .and_then(|it| it.doubted(&doubt))),
        }
    }

    fn rules(&self) -> Result<Vec<Finding>, Stop> {
        if let Some(cause) = &self.policy.unreadable {
            return Ok(vec![Finding::Unknown(cause.clone())]);
        }
        let (spec, programs) = (&self.policy.spec, &self.policy.programs);
        let budget = Budget::default();
        let mut findings = Vec::new();
        let pairs = programs.validations.iter().zip(&programs.messages);
        for (validation, (program, of_message)) in spec.validations.iter().zip(pairs) {
            let verdict = self.eval(program, &budget)?;
            // The server runs it even if the validation passes, and its cost counts.
            let computed = match of_message {
                Some(message) => self.eval(message, &budget)?.ok().zip(Some(message)),
                None => None,
            };
            findings.extend(match verdict {
                Ok(Value::Bool(true)) => None,
                Ok(_) => {
                    let computed = computed.filter(|(_, program)| !self.may_show_a_secret(program));
                    let message =
                        message(validation, computed.as_ref().and_then(|it| it.0.as_str()));
                    Some(Finding::Failed {
                        message,
                        reason: validation.reason,
                    })
                }
                Err(error) if error.kind() == ErrorKind::Unknown => {
                    Some(Finding::Unknown(error.to_string()))
                }
                Err(error) => self.failure(self.explain(program, &error)),
            });
        }
        let budget = Budget::default();
        for (annotation, program) in spec.audit_annotations.iter().zip(&programs.annotations) {
            findings.extend(self.annotation(
                &annotation.key,
                program,
                self.eval(program, &budget)?,
            ));
        }
        Ok(findings)
    }

    fn annotation(
        &self,
        key: &str,
        program: &Program,
        result: Result<Value, EvalError>,
    ) -> Option<Finding> {
        let fails = self.policy.spec.failure_policy == FailurePolicy::Fail;
        match result {
            Ok(Value::Null) => None,
            Ok(Value::String(text)) => {
                let text = Some(text.trim())
                    .filter(|it| !it.is_empty() && !self.may_show_a_secret(program))?;
                let value = text[..text.floor_char_boundary(MAX_ANNOTATION_BYTES)].into();
                Some(Finding::Annotation {
                    key: key.into(),
                    value,
                })
            }
            Ok(_) => Some(Finding::Broken(format!(
                "valueExpression '{}' gave neither a string nor null",
                program.source()
            ))),
            Err(error) if error.kind() == ErrorKind::Unknown => {
                fails.then(|| Finding::Unknown(error.to_string()))
            }
            Err(error) => fails.then(|| Finding::Broken(self.explain(program, &error))),
        }
    }

    fn may_show_a_secret(&self, program: &Program) -> bool {
        let reads = |variable, secrets: &[FieldPath]| {
            let paths = || program.reads_through(variable, &self.policy.programs.variables);
            !secrets.is_empty()
                && paths()
                    .iter()
                    .any(|path| secrets.iter().any(|secret| overlap(path, secret)))
        };
        let in_object = (self.context.sensitive)();
        let in_params = (self.params.kind() == "Secret")
            .then(|| ["data", "stringData"].map(|it| FieldPath::of_fields(&[it])));
        reads("object", &in_object)
            || reads("oldObject", &in_object)
            || in_params.is_some_and(|it| reads("params", &it))
    }
}

/// Whether one lies under the other.
fn overlap(read: &[String], secret: &FieldPath) -> bool {
    read.iter().zip(&secret.0).all(|(read, step)| match step {
        Step::Field(name) | Step::Key(name) => name == read,
        Step::Index(_) => true,
    })
}

fn message(validation: &Validation, computed: Option<&str>) -> String {
    let computed = computed
        .map(str::trim)
        .filter(|it| it.len() <= MAX_MESSAGE_BYTES && !it.contains('\n'));
    let mut texts = computed.into_iter().chain([validation.message.trim()]);
    texts.find(|text| !text.is_empty()).map_or_else(
        || format!("failed expression: {}", validation.expression.trim()),
        String::from,
    )
}

//! Asks both sides, through ValidatingAdmissionPolicies whose warnings print each value.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::support::{Cluster, crd, eventually, run};

const GROUP: &str = "trial.example";
const POLICIES: &str = "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies";
const ERROR: &str = "error";

/// By the expression's place in its list.
type Answers = BTreeMap<usize, String>;

#[derive(Debug, Default)]
pub struct Tally {
    pub refused: usize,
    pub values: usize,
    pub errors: usize,
    /// The expressions that fail on some objects and not on others.
    pub mixed: usize,
}

pub struct Trial(Cluster);

impl Trial {
    pub fn start() -> Self {
        let cluster = Cluster::start();
        cluster.install_crd(GROUP, "Sample");
        Self(cluster)
    }

    /// Panics with every disagreement. The server cuts warnings short, so a policy holds only
    /// `per_policy` expressions.
    pub fn compare(&self, expressions: &[String], objects: &[Value], per_policy: usize) -> Tally {
        let (mut tally, mut differences, mut accepted) = (Tally::default(), Vec::new(), Vec::new());
        for batch in expressions.chunks(200) {
            let as_conditions: Vec<_> = batch
                .iter()
                .map(|it| format!("type({it}\n) == int"))
                .collect();
            let (refusals, types) = (self.refusals(&as_conditions), self.refusals(batch));
            for (index, expression) in batch.iter().enumerate() {
                let [refusals, types] =
                    [&refusals, &types].map(|(a, b)| [a.get(&index), b.get(&index)]);
                match refusals {
                    [Some(_), Some(_)] => tally.refused += 1,
                    [None, None] if static_type(types[0]) == static_type(types[1]) => {
                        accepted.push(expression)
                    }
                    [None, None] => {
                        differences.push(format!("{expression}\n  server and holdfast: {types:?}"))
                    }
                    _ => differences
                        .push(format!("{expression}\n  server and holdfast: {refusals:?}")),
                }
            }
        }
        let mut outcomes = vec![BTreeSet::new(); accepted.len()];
        for (object, theirs, ours) in self.values(&accepted, objects, per_policy) {
            for (index, value) in &theirs {
                *(if value == ERROR {
                    &mut tally.errors
                } else {
                    &mut tally.values
                }) += 1;
                outcomes[*index].insert(value == ERROR);
                if ours.get(index) != Some(value) {
                    let (expression, ours) = (accepted[*index], ours.get(index));
                    differences.push(format!("{expression}\n  on object {object}\n  server:   {value:?}\n  holdfast: {ours:?}"));
                }
            }
        }
        assert!(
            differences.is_empty(),
            "{}\n{:.2000}",
            differences.join("\n"),
            json!(objects).to_string()
        );
        tally.mixed = outcomes.iter().filter(|it| it.len() == 2).count();
        tally
    }

    fn refusals(&self, expressions: &[String]) -> (Answers, Answers) {
        let report = self.check(&[validating(expressions)], &[]);
        let ours = items(&report["errors"]).filter_map(|it| by_validation(text(&it["message"])));
        (self.server_refusals(expressions), ours.collect())
    }

    fn server_refusals(&self, expressions: &[String]) -> Answers {
        let path = format!("{POLICIES}?dryRun=All");
        let reply = self
            .0
            .request("POST", &path, Some(&validating(expressions)));
        // Some expressions make the server's handler panic, which refuses them too.
        if reply.code == 0 {
            let (first, second) = expressions.split_at(expressions.len() / 2);
            if first.is_empty() {
                return Answers::from([(0, reply.message())]);
            }
            let later = self.server_refusals(second).into_iter();
            let later = later.map(|(index, cause)| (first.len() + index, cause));
            return later.chain(self.server_refusals(first)).collect();
        }
        assert!(reply.is_ok() || reply.code == 422, "{reply:?}");
        let line =
            |cause: &Value| format!("{}: {}", text(&cause["field"]), text(&cause["message"]));
        items(&reply.body["details"]["causes"])
            .filter_map(|it| by_validation(&line(it)))
            .collect()
    }

    /// For each object and policy: the object's place, the server's answers and holdfast's.
    fn values(
        &self,
        expressions: &[&String],
        objects: &[Value],
        per_policy: usize,
    ) -> Vec<(usize, Answers, Answers)> {
        let validations: Vec<_> = expressions.iter().enumerate().map(printing).collect();
        let (mut rules, mut samples, mut expected) =
            (vec![crd(GROUP, "Sample")], Vec::new(), Vec::new());
        for (number, batch) in validations.chunks(per_policy).enumerate() {
            let name = format!("p{number}");
            for rule in [policy(&name, batch.to_vec()), binding(&name)] {
                self.0.create(&rule).assert_ok();
                rules.push(rule);
            }
            for (place, object) in objects.iter().enumerate() {
                let mut sample = object.clone();
                sample["apiVersion"] = format!("{GROUP}/v1").into();
                sample["kind"] = "Sample".into();
                sample["metadata"] = json!({"name": format!("{name}-{place}"), "namespace": "default", "labels": {"for": name}});
                samples.push(sample);
                expected.push((place, batch.len()));
            }
        }
        let report = self.check(&rules, &samples);
        let results: BTreeMap<_, _> = items(&report["results"])
            .map(|it| (text(&it["name"]), it))
            .collect();
        assert_eq!(results.len(), samples.len(), "{}", report["errors"]);
        let ask_both = |(sample, (place, count)): (&Value, (usize, usize))| {
            let warnings = items(&results[text(&sample["metadata"]["name"])]["warnings"]);
            let ours = warnings
                .filter_map(|it| printed(text(&it["message"])))
                .collect();
            (place, self.server_values(sample, count), ours)
        };
        samples.iter().zip(expected).map(ask_both).collect()
    }

    fn server_values(&self, sample: &Value, count: usize) -> Answers {
        eventually("the policy takes effect", || {
            let path = format!("/apis/{GROUP}/v1/namespaces/default/samples?dryRun=All");
            let reply = self.0.request("POST", &path, Some(sample));
            let answers: Answers = reply
                .warnings
                .iter()
                .filter_map(|it| printed(&unquoted(it)))
                .collect();
            if answers.len() == count {
                Ok(answers)
            } else {
                Err(format!("{} {:?}", sample["metadata"], reply.warnings))
            }
        })
    }

    fn check(&self, rules: &[Value], objects: &[Value]) -> Value {
        for (name, items) in [("rules.json", rules), ("objects.json", objects)] {
            self.0.write(
                name,
                &json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string(),
            );
        }
        let args = [
            "check",
            "--output",
            "json",
            "--packs",
            "none",
            "--policies",
            "rules.json",
            "objects.json",
        ];
        let finished = run(
            self.0.holdfast(&args).env("HOLDFAST_KUBE_VERSION", "1.34"),
            "",
        );
        serde_json::from_str(&finished.stdout).unwrap_or_else(|_| panic!("{}", finished.stderr))
    }
}

fn policy(name: &str, validations: Vec<Value>) -> Value {
    json!({
        "apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingAdmissionPolicy", "metadata": {"name": name},
        "spec": {"validations": validations, "matchConstraints": {
            "objectSelector": {"matchLabels": {"for": name}},
            "resourceRules": [{"apiGroups": [GROUP], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["samples"]}]}}})
}

fn validating(expressions: &[String]) -> Value {
    policy(
        "p",
        expressions
            .iter()
            .map(|it| json!({"expression": it}))
            .collect(),
    )
}

fn binding(name: &str) -> Value {
    json!({
        "apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingAdmissionPolicyBinding", "metadata": {"name": name},
        "spec": {"policyName": name, "validationActions": ["Warn"]}})
}

/// Always fails, with `#INDEX VALUE`. An error makes the server fall back on `message`.
fn printing((index, expression): (usize, &&String)) -> Value {
    json!({
        "expression": "false",
        "message": format!("#{index} {ERROR}"),
        "messageExpression": format!("'#{index} ' + strings.quote('%s'.format([dyn({expression}\n)])).find('^[^\\\\x00-\\\\x1f\\\\x7f-\\\\x9f]{{0,120}}') + '.'"),
    })
}

fn printed(message: &str) -> Option<(usize, String)> {
    let (index, value) = message.split_once('#')?.1.split_once(' ')?;
    Some((index.parse().ok()?, value.into()))
}

/// The text of a `Warning` header.
fn unquoted(header: &str) -> String {
    let mut chars = header.strip_suffix('"').unwrap().chars();
    std::iter::from_fn(|| {
        chars
            .next()
            .and_then(|c| if c == '\\' { chars.next() } else { Some(c) })
    })
    .collect()
}

fn by_validation(problem: &str) -> Option<(usize, String)> {
    let (index, cause) = problem.strip_prefix("spec.validations[")?.split_once(']')?;
    Some((index.parse().ok()?, cause.into()))
}

/// `None` if the expression is refused for anything but not being a `bool`.
fn static_type(refusal: Option<&String>) -> Option<String> {
    let Some(refusal) = refusal else {
        return Some("bool".into());
    };
    let (_, rest) = refusal.rsplit_once("must evaluate to bool but got ")?;
    let name = rest
        .split(" (at ")
        .next()?
        .replace("google.protobuf.", "")
        .replace("null_type", "null");
    Some(name.to_lowercase())
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

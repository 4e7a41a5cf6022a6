//! A planted secret shows in no format of `check`, and in no answer, log or metric of the webhook.

use std::process::Command;

use base64::prelude::{BASE64_STANDARD, Engine};
use fastrand::Rng;
use serde_json::{Value, json};

use super::harness::{Site, policy, review};
use crate::support::run;

const CASES: usize = 36;
/// So many characters in a row give a secret away.
const WINDOW: usize = 8;
const FORMATS: [&str; 7] = [
    "text",
    "json",
    "markdown",
    "sarif",
    "junit",
    "github",
    "policyreport",
];

/// The ways in which CEL can pass on the text `X`.
const PASSES: [&str; 6] = [
    "'' + X",
    "'<' + X + '>'",
    "X.upperAscii()",
    "X.substring(1)",
    "'%s'.format([[X]])",
    "string(int(X))",
];

struct Planter {
    random: Rng,
    planted: Vec<String>,
}

impl Planter {
    fn secret(&mut self) -> String {
        let length = [12, 24, 200][self.random.usize(..3)];
        let core: String = (0..length).map(|_| self.random.alphanumeric()).collect();
        let secret =
            ["", "a \"b\" ", "é\\", "first line\n"][self.random.usize(..4)].to_owned() + &core;
        self.planted
            .extend([core, BASE64_STANDARD.encode(&secret)[16..].to_owned()]);
        secret
    }

    fn object(&mut self, index: usize) -> Value {
        let metadata = json!({"name": format!("o{index}"), "namespace": "default"});
        let (one, other) = (self.secret(), self.secret());
        if index.is_multiple_of(2) {
            let spec = match self.random.usize(..4) {
                0 => json!({"key": one, "users": [{"name": "a", "password": other}]}),
                1 => json!({"key": one}),
                2 => json!({"key": [one], "users": [{"name": "a", "password": {"x": other}}]}),
                _ => json!({"users": [{"name": "b", "password": other}]}),
            };
            return json!({"apiVersion": "example.com/v1", "kind": "Thing", "metadata": metadata, "spec": spec});
        }
        let mut secret =
            json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "immutable": true});
        let (key, value) = match self.random.usize(..5) {
            0 => ("data", json!({"key": BASE64_STANDARD.encode(one)})),
            1 => ("data", json!({"key": one})),
            2 => ("stringData", json!({"key": one})),
            3 => ("stringData", json!(one)),
            _ => ("password", json!(one)),
        };
        secret[key] = value;
        secret
    }

    /// As JSON on one line, or with a key on each line, and then perhaps running into another object.
    fn text(&mut self, object: &Value) -> String {
        let lines = object
            .as_object()
            .unwrap()
            .iter()
            .map(|(key, value)| format!("{key}: {value}\n"));
        let next = format!(
            "apiVersion: v1\nkind: ConfigMap\nmetadata: {}\n",
            object["metadata"]
        );
        match self.random.usize(..4) {
            0 => format!("---\n{object}\n"),
            1 => format!("---\n{object:#}\n"),
            2 => format!("---\n{}", lines.collect::<String>()),
            _ => format!("---\n{}{next}", lines.collect::<String>()),
        }
    }

    #[track_caller]
    fn assert_hidden(&self, what: &str, output: &str) {
        let output = output.to_ascii_lowercase();
        let shown: std::collections::HashSet<_> = output.as_bytes().windows(WINDOW).collect();
        for secret in self.planted.iter().map(|it| it.to_ascii_lowercase()) {
            if let Some(at) = secret
                .as_bytes()
                .windows(WINDOW)
                .position(|it| shown.contains(it))
            {
                let line = output
                    .lines()
                    .find(|line| line.contains(&secret[at..at + WINDOW]));
                panic!("{what} shows a secret: {}", line.unwrap());
            }
        }
    }
}

/// Every kind of rule, each trying every way to show a secret.
fn rules() -> String {
    let ways = |text: &'static str| PASSES.map(|it| it.replace('X', text));
    let mut fields = vec![
        json!({"path": "spec.key", "sensitive": true, "change": "Never"}),
        json!({"path": "spec.users[name].password", "sensitive": true}),
        json!({"path": "spec", "change": "Never"}),
    ];
    for (index, message) in ways("self").into_iter().enumerate() {
        fields.push(
            json!({"path": "spec.key", "rule": "size(self) == 0", "messageExpression": message}),
        );
        fields.push(json!({"path": "spec.users[name].password", "rule": format!("{message} == ''"), "action": "Warn"}));
        fields.push(
            json!({"path": format!("spec.copy{index}"), "default": ways("object.spec.key")[index]}),
        );
    }
    for message in ways("self.users[0].password") {
        fields.push(json!({"path": "spec", "rule": "size(self) == 0", "messageExpression": message, "action": "Audit"}));
    }
    let texts = [
        "object.spec.key",
        "oldObject.spec.key",
        "object.data.key",
        "object.stringData.key",
    ];
    let validations = texts.into_iter().flat_map(ways);
    let validations: Vec<_> = validations
        .map(|it| json!({"expression": "false", "messageExpression": it}))
        .collect();
    let admission = "admissionregistration.k8s.io/v1";
    let plain = json!({"apiVersion": admission, "kind": "ValidatingAdmissionPolicy", "metadata": {"name": "plain"}, "spec": {
        "matchConstraints": {"resourceRules": [{"apiGroups": ["*"], "apiVersions": ["*"], "operations": ["*"], "resources": ["things", "secrets"]}]},
        "validations": validations,
        "auditAnnotations": [{"key": "seen", "valueExpression": "string(object.?spec.?key.orValue(''))"}],
    }});
    let binding = json!({"apiVersion": admission, "kind": "ValidatingAdmissionPolicyBinding", "metadata": {"name": "plain"},
        "spec": {"policyName": "plain", "validationActions": ["Warn", "Audit"]}});
    let own = ways("oldSelf.key").map(|it| json!({"rule": "self == oldSelf", "messageExpression": it.replace("'%s'.format([[oldSelf.key]])", "oldSelf.key")}));
    let spec = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true, "x-kubernetes-validations": own,
        "properties": {"key": {"type": "string", "pattern": "^[a-z]*$"}}});
    let mut crd = crate::support::crd("example.com", "Thing");
    crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"] =
        json!({"type": "object", "properties": {"spec": spec}});
    [
        policy("things", json!({"fields": fields})),
        plain.to_string(),
        binding.to_string(),
        crd.to_string(),
    ]
    .join("\n")
}

#[test]
fn no_output_shows_a_planted_secret() {
    let mut planter = Planter {
        random: Rng::with_seed(10),
        planted: Vec::new(),
    };
    // Every third object is new.
    let mut pair = |index| {
        (
            (index % 3 > 0).then(|| planter.object(index)),
            planter.object(index),
        )
    };
    let pairs: Vec<_> = (0..CASES).map(&mut pair).collect();
    let site = Site::new();
    site.write("rules.json", &rules());
    let olds = pairs.iter().filter_map(|(old, _)| old.as_ref());
    site.write(
        "old.yaml",
        &olds.map(|it| planter.text(it)).collect::<String>(),
    );
    site.write(
        "new.yaml",
        &pairs
            .iter()
            .map(|(_, new)| planter.text(new))
            .collect::<String>(),
    );

    for format in FORMATS {
        let mut check = Command::new(env!("CARGO_BIN_EXE_holdfast"));
        check
            .current_dir(&site.folder)
            .args(["check", "--policies=rules.json", "--old=old.yaml"]);
        let done = run(check.args(["--prune", "-o", format, "new.yaml"]), "");
        assert_eq!(done.code, Some(1), "{}{}", done.stdout, done.stderr);
        assert!(done.stdout.contains("spec.key"), "{}", done.stdout);
        planter.assert_hidden(format, &(done.stdout + &done.stderr));
    }

    let mut serve = site.serve(&["--offline", "--policies=rules.json"]);
    let answer = |(old, new)| serve.validate(&review(old, new)).to_string() + "\n";
    let answers: String = pairs.into_iter().map(answer).collect();
    assert!(answers.contains("key is immutable"), "{answers}");
    planter.assert_hidden("an answer", &answers);
    planter.assert_hidden("a metric", &serve.metrics());
    serve.process.wait_for("denied");
    let done = serve.process.stop("TERM");
    planter.assert_hidden("the log", &(done.stdout + &done.stderr));
}

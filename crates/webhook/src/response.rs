//! Turns a decision into the AdmissionReview that answers it.

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use holdfast_core::{Decision, Violation};
use serde::Serialize;

use super::review::{API_VERSION, Review};

/// Keeps the answer to a list of ten thousand bad items readable, and within the server's limits.
const MOST_FINDINGS: usize = 100;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Envelope<'a> {
    api_version: &'static str,
    kind: &'static str,
    response: Response<'a>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Response<'a> {
    uid: &'a str,
    allowed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<Status<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    audit_annotations: BTreeMap<&'static str, String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    patch_type: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    patch: Option<String>,
}

/// With code 422 and `details`, kubectl prints one line a cause and nothing else.
#[derive(Serialize)]
struct Status<'a> {
    status: &'static str,
    code: u16,
    reason: &'static str,
    message: String,
    details: Details<'a>,
}

#[derive(Serialize)]
struct Details<'a> {
    group: &'a str,
    kind: &'a str,
    name: &'a str,
    causes: Vec<Cause>,
}

#[derive(Serialize)]
struct Cause {
    reason: &'static str,
    field: String,
    message: String,
}

pub fn encode(review: &Review, decision: &Decision) -> serde_json::Result<Vec<u8>> {
    let allowed = decision.allowed();
    let patch = (allowed && !decision.patch.0.is_empty())
        .then(|| serde_json::to_vec(&decision.patch))
        .transpose()?;
    let response = Response {
        uid: &review.uid,
        allowed,
        status: (!allowed).then(|| status(review, decision)),
        warnings: decision
            .warnings
            .iter()
            .take(MOST_FINDINGS)
            .map(|it| printable(it.line()))
            .collect(),
        audit_annotations: audit_annotations(decision)?,
        patch_type: patch.is_some().then_some("JSONPatch"),
        patch: patch.map(|patch| STANDARD.encode(patch)),
    };
    let envelope = Envelope {
        api_version: API_VERSION,
        kind: "AdmissionReview",
        response,
    };
    let mut body = Vec::with_capacity(if allowed { 256 } else { 1024 });
    serde_json::to_writer(&mut body, &envelope).map(|()| body)
}

fn status<'a>(review: &'a Review, decision: &Decision) -> Status<'a> {
    let cause = |field: String, message: String| Cause {
        reason: "FieldValueInvalid",
        field: printable(field),
        message: printable(message),
    };
    let mut findings = decision.violations.iter().chain(&decision.unjudged);
    let listed = findings.by_ref().take(MOST_FINDINGS).map(|it| {
        // kubectl prints the field and a colon even if there is none.
        cause(
            it.field
                .as_ref()
                .map_or_else(|| it.policy.clone(), ToString::to_string),
            it.sentence(),
        )
    });
    let mut causes: Vec<_> = listed.collect();
    if let more @ 1.. = findings.count() {
        causes.push(cause(
            "holdfast".into(),
            format!("{more} more violations are not shown"),
        ));
    }
    let lines: Vec<_> = causes
        .iter()
        .map(|it| [&it.field, ": ", &it.message].concat())
        .collect();
    // Flux may delete and recreate an object on `Invalid`, which a passing fault must never cause.
    let reason = decision
        .violations
        .first()
        .map_or("InternalError", |it| it.reason.unwrap_or("Invalid"));
    let code = match reason {
        "Unauthorized" => 401,
        "Forbidden" => 403,
        "RequestEntityTooLarge" => 413,
        "InternalError" => 500,
        _ => 422,
    };
    let request = &review.request;
    let details = Details {
        group: &request.kind.group,
        kind: &request.kind.kind,
        name: &request.name,
        causes,
    };
    Status {
        status: "Failure",
        code,
        reason,
        message: lines.join("; "),
        details,
    }
}

/// The server puts the webhook's name before each key, so a key can't hold a policy's.
fn audit_annotations(decision: &Decision) -> serde_json::Result<BTreeMap<&'static str, String>> {
    let mut annotations = BTreeMap::new();
    if !decision.audited.is_empty() {
        let line = |it: &Violation| format!("{}: {}", it.policy, it.line());
        let lines: Vec<_> = decision
            .audited
            .iter()
            .take(MOST_FINDINGS)
            .map(line)
            .collect();
        annotations.insert("violations", serde_json::to_string(&lines)?);
    }
    if !decision.exemptions.is_empty() {
        annotations.insert("exemptions", decision.exemptions.join(","));
    }
    if !decision.audit_annotations.is_empty() {
        annotations.insert(
            "annotations",
            serde_json::to_string(&decision.audit_annotations)?,
        );
    }
    Ok(annotations)
}

/// The server drops a warning that has a control character, and a terminal obeys one.
fn printable(text: String) -> String {
    // Not `any`, whose early exit would keep the loop from being vectorised.
    if (text.bytes()).fold(false, |found, byte| found | !matches!(byte, b' '..=b'~')) {
        text.replace(char::is_control, " ")
    } else {
        text
    }
}

//! Compares what `check` says of a write with what the server says.

use serde_json::Value;

use crate::support::Reply;

/// How the server speaks for itself where an expression has failed.
const FAILURES: [&str; 2] = ["resulted in error", "`holdfast check` lists how"];

/// Gives how many denials, and how many warnings, it has compared word for word.
pub fn compare(offline: &Value, reply: &Reply, guard_fails: bool) -> Result<[usize; 2], String> {
    let message = reply.message();
    let denial = message
        .split_once("denied request: ")
        .map(|(_, said)| said.to_owned());
    if offline["allowed"] != reply.is_ok() || denial.is_some() == reply.is_ok() {
        let server = if reply.is_ok() { "allowed" } else { &message };
        return Err(format!(
            "offline {:?}, but the server: {server}",
            lines(&offline["violations"])
        ));
    }
    let warnings: Vec<_> = reply
        .warnings
        .iter()
        .map(|header| text_of_warning(header))
        .collect();
    Ok([
        same_words(
            &lines(&offline["violations"]),
            denial.as_slice(),
            guard_fails,
        )?,
        same_words(&lines(&offline["warnings"]), &warnings, guard_fails)?,
    ])
}

/// Less the warnings for an exempt user, which only the webhook gives.
fn lines(findings: &Value) -> Vec<String> {
    let line = |it: &Value| {
        let message = it["message"].as_str().unwrap();
        it["field"]
            .as_str()
            .map_or(message.into(), |field| format!("{field}: {message}"))
    };
    let lines = findings.as_array().unwrap().iter().map(line);
    lines.filter(|line| !line.contains("is exempt")).collect()
}

fn text_of_warning(header: &str) -> String {
    let text: String = serde_json::from_str(header.strip_prefix("299 - ").unwrap()).unwrap();
    text.split_once(".warn': ")
        .map_or(&*text, |(_, said)| said)
        .to_owned()
}

fn same_words(offline: &[String], server: &[String], guard_fails: bool) -> Result<usize, String> {
    let (expected, said) = (offline.join("; "), server.join("; "));
    let failed = expected.contains("the expression failed");
    let agrees = match FAILURES.iter().any(|it| said.contains(it)) {
        true if !offline.is_empty() && (failed || guard_fails) => return Ok(0),
        true => false,
        // The server takes a map's entries in any order.
        false => said.len() == expected.len() && offline.iter().all(|line| said.contains(line)),
    };
    match agrees {
        true => Ok(server.len()),
        false => Err(format!("offline: {expected}\nserver:  {said}")),
    }
}

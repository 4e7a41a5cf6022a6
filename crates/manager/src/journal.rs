//! Every outcome is told three ways: as a log line, a metric and an Event.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use holdfast_core::Object;
use holdfast_telemetry::Metrics;
use k8s_openapi::api::core::v1::ObjectReference;
use kube::runtime::events::{Event, EventType, Recorder};
use regex::Regex;
use serde_json::Value;

use super::names;

/// The API server refuses a longer note.
const NOTE_BYTES: usize = 1024;
/// Events are a courtesy, and must not hold up a repair.
const EVENT_TIMEOUT: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, Debug)]
pub enum Action {
    Create,
    Update,
    Delete,
    Reload,
}

#[derive(Clone)]
pub struct Journal {
    recorder: Recorder,
    pub metrics: Arc<Metrics>,
}

impl Journal {
    pub fn new(client: kube::Client, metrics: Arc<Metrics>) -> Self {
        Self {
            recorder: Recorder::new(client, names::REPORTER.into()),
            metrics,
        }
    }

    pub async fn done(&self, action: Action, object: &Value) {
        let outcome = match action {
            Action::Create => "Created",
            Action::Update => "Updated",
            Action::Delete => "Deleted",
            Action::Reload => "Reloaded",
        };
        let (kind, name) = (object.kind(), object.name());
        tracing::info!(kind, name, outcome, "synced");
        let note = format!("{outcome} {kind} {name}");
        self.publish(EventType::Normal, action, outcome, object, &note)
            .await;
    }

    pub async fn failed(&self, action: Action, object: &Value, error: &str) {
        let outcome = match action {
            Action::Create => "CreateFailed",
            Action::Update => "UpdateFailed",
            Action::Delete => "DeleteFailed",
            Action::Reload => "ReloadFailed",
        };
        let error = &shortened(error);
        tracing::error!(
            kind = object.kind(),
            name = object.name(),
            outcome,
            error,
            "cannot sync"
        );
        self.publish(EventType::Warning, action, outcome, object, error)
            .await;
    }

    async fn publish(
        &self,
        type_: EventType,
        action: Action,
        outcome: &'static str,
        object: &Value,
        note: &str,
    ) {
        self.metrics.sync_outcome(object.kind(), outcome);
        let event = Event {
            type_,
            reason: format!("{}{outcome}", object.kind()),
            note: Some(note.into()),
            action: format!("{action:?}"),
            secondary: None,
        };
        let regarding = ObjectReference {
            api_version: Some(object.api_version().into()),
            kind: Some(object.kind().into()),
            namespace: Some(object.namespace().to_owned()).filter(|it| !it.is_empty()),
            name: Some(object.name().into()),
            uid: object["metadata"]["uid"].as_str().map(Into::into),
            ..ObjectReference::default()
        };
        let error =
            match tokio::time::timeout(EVENT_TIMEOUT, self.recorder.publish(&event, &regarding))
                .await
            {
                Ok(Ok(())) => return,
                Ok(Err(error)) => holdfast_cluster::Error::from(error).to_string(),
                Err(error) => error.to_string(),
            };
        tracing::warn!(reason = event.reason, error, "cannot record the Event");
    }
}

/// The server quotes a refused expression, twice, which can take many times the room of the cause.
pub fn shortened(error: &str) -> String {
    static QUOTATIONS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"Invalid value: "(?:[^"\\]|\\.){200,}": |\n \| .*"#)
            .expect("the pattern is valid")
    });
    let mut text = QUOTATIONS.replace_all(error, "").into_owned();
    text.truncate(text.floor_char_boundary(NOTE_BYTES));
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_refusal_keeps_its_cause_and_fits_an_event() {
        let source = r#"object[\"a\"] + "#.repeat(500);
        let refusal = format!(
            "spec.validations[0]: Invalid value: \"{source}\": compilation failed: why\n | {source}\n | ..^"
        );
        assert_eq!(
            shortened(&refusal),
            "spec.validations[0]: compilation failed: why"
        );
        assert_eq!(shortened(&"€".repeat(500)).len(), 1023);
    }
}

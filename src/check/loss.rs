//! What is lost with an object that is deleted or recreated.

use holdfast_core::{Object, Violation};
use serde_json::Value;

use crate::report::{Fate, Finding, Judgement, Loss};

/// The data that goes with the object, if it bears any.
pub fn data_in(object: &Value) -> Option<&'static str> {
    let claims = &object["spec"]["persistentVolumeClaimRetentionPolicy"];
    Some(match (object.api_version(), object.kind()) {
        ("v1", "PersistentVolumeClaim") => "the data in its volume",
        ("v1", "PersistentVolume") => "the data in it",
        ("v1", "Namespace") => "every object and all data in it",
        ("apiextensions.k8s.io/v1", "CustomResourceDefinition") => {
            "every object of its kind, and their data"
        }
        ("apps/v1", "StatefulSet") if claims["whenDeleted"] == "Delete" => "the data in its claims",
        _ => return None,
    })
}

/// Notes the loss, and warns of it unless it is a plain deletion. `cause` is why an update won't do.
pub fn record(judgement: &mut Judgement, object: &Value, how: Fate, cause: Option<Violation>) {
    let (kind, data) = (object.kind(), data_in(object));
    judgement.loss = Some(Loss {
        spares_data: data.is_none(),
        how,
    });
    let with_data = data
        .map(|data| format!(", which destroys {data}"))
        .unwrap_or_default();
    let message = match (how, data) {
        (Fate::Deleted | Fate::DeletedIfPruned, None) => return,
        (Fate::Deleted, _) => format!("this {kind} will be deleted{with_data}"),
        (Fate::DeletedIfPruned, Some(data)) => format!(
            "this {kind} is no longer applied; if what applies it prunes, that destroys {data}"
        ),
        (Fate::Recreated, _) => format!("this {kind} will be destroyed and recreated{with_data}"),
        (Fate::RecreatedIfRefused, _) => format!(
            "this {kind} will be destroyed and recreated if the cluster refuses the update{with_data}"
        ),
    };
    judgement.decision.warnings.push(match cause {
        Some(cause) => Violation {
            message: format!("{message}, because {}", cause.message),
            hint: None,
            ..cause
        },
        None => Finding::own(None, message),
    });
}

//! The one client, and how its requests fail.

use std::time::Duration;

use futures::future::BoxFuture;
use kube::client::AuthError;
use kube::core::Status;
use serde::de::DeserializeOwned;
use tokio::time::{sleep, timeout};

/// For a request with all its tries.
const TIMEOUT: Duration = Duration::from_secs(30);
/// As many as kubectl makes.
const RETRIES: usize = 10;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{}", .0.message)]
    Refused(Box<Status>),
    #[error("no answer from the API server: {0}")]
    Unreachable(String),
    #[error("cannot use the cluster's credentials: {0}")]
    Credentials(String),
    #[error("the cluster's API group {0} is unavailable")]
    Unavailable(String),
    #[error("it belongs to {0}, so holdfast leaves it alone")]
    Foreign(String),
    #[error("cannot build the request: {0}")]
    Request(#[from] kube::core::request::Error),
}

impl Error {
    fn has_code(&self, code: u16) -> bool {
        matches!(self, Self::Refused(status) if status.code == code)
    }

    pub fn is_forbidden(&self) -> bool {
        self.has_code(403)
    }

    pub fn is_not_found(&self) -> bool {
        self.has_code(404)
    }

    /// Someone else wrote first.
    pub fn is_conflict(&self) -> bool {
        self.has_code(409)
    }

    /// Only a server that asks for another try gets one. A dead aggregated API does not ask.
    fn retry_after(&self) -> Option<Duration> {
        let Self::Refused(status) = self else {
            return None;
        };
        let asked = status
            .details
            .as_ref()
            .map_or(0, |it| it.retry_after_seconds);
        (status.code == 429 || (status.code >= 500 && asked > 0))
            .then(|| Duration::from_secs(asked.max(1).into()))
    }
}

impl From<kube::Error> for Error {
    fn from(error: kube::Error) -> Self {
        if let kube::Error::Api(status) = error {
            return Self::Refused(status);
        }
        let error = anyhow::Error::new(error);
        match error.chain().find_map(|it| it.downcast_ref()) {
            // These would quote the plugin's environment and standard output, where the token is.
            Some(AuthError::AuthExecRun { out, .. }) => {
                let said = String::from_utf8_lossy(&out.stderr);
                Self::Credentials(format!(
                    "the exec plugin failed ({}) {}",
                    out.status,
                    said.trim()
                ))
            }
            Some(AuthError::AuthExecParse(_)) => {
                Self::Credentials("the exec plugin printed no ExecCredential".into())
            }
            Some(AuthError::AuthExec(_)) => {
                Self::Credentials("the auth provider gave no token".into())
            }
            Some(other) => Self::Credentials(other.to_string()),
            None => Self::Unreachable(error.root_cause().to_string()),
        }
    }
}

#[derive(Clone)]
pub struct Api {
    pub client: kube::Client,
    pub(super) field_manager: String,
}

impl Api {
    /// For those who write nothing. [`Owner::api`](super::Owner::api) is for the others.
    pub fn reading(client: kube::Client) -> Self {
        Self {
            client,
            field_manager: String::new(),
        }
    }

    pub(super) async fn send<T: DeserializeOwned>(
        &self,
        request: http::Request<Vec<u8>>,
    ) -> Result<T, Error> {
        parse(&self.send_for_text(request).await?)
    }

    /// Boxed, or kube's whole client would be compiled again for each crate that awaits it.
    pub(super) fn send_for_text(
        &self,
        request: http::Request<Vec<u8>>,
    ) -> BoxFuture<'_, Result<String, Error>> {
        let tries = async move {
            let mut retries = 0..RETRIES;
            loop {
                let answer = self
                    .client
                    .request_text(request.clone())
                    .await
                    .map_err(Error::from);
                match answer.as_ref().err().and_then(Error::retry_after) {
                    Some(pause) if retries.next().is_some() => sleep(pause).await,
                    _ => return answer,
                }
            }
        };
        let late = |_| Err(Error::Unreachable(format!("none within {TIMEOUT:?}")));
        Box::pin(async move { timeout(TIMEOUT, tries).await.unwrap_or_else(late) })
    }
}

pub(super) fn get(path: &str) -> Result<http::Request<Vec<u8>>, Error> {
    Ok(http::Request::get(path)
        .body(Vec::new())
        .map_err(kube::core::request::Error::BuildRequest)?)
}

pub(super) fn parse<T: DeserializeOwned>(text: &str) -> Result<T, Error> {
    serde_json::from_str(text)
        .map_err(|_| Error::Unreachable("what answers is no Kubernetes API".into()))
}

pub(super) fn found<T>(answer: Result<T, Error>) -> Result<Option<T>, Error> {
    match answer {
        Err(error) if error.is_not_found() => Ok(None),
        answer => answer.map(Some),
    }
}

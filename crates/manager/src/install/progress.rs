//! Telling the operator what was done, and what is being waited for.

use std::fmt::Display;
use std::io::{self, Write};
use std::time::Duration;

use holdfast_core::{Identity, printable};
use serde_json::Value;
use tokio::time::{Instant, sleep};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(300);
const POLL: Duration = Duration::from_millis(500);

pub fn say(outcome: &str, object: &Value) {
    tell(format_args!("{outcome:<9} {}", Identity::of(object)));
}

/// A line that can't be printed must not stop the work halfway.
pub fn tell(line: impl Display) {
    writeln!(io::stdout(), "{}", printable(&line.to_string())).ok();
}

pub fn warn(message: impl Display) {
    writeln!(io::stderr(), "warning: {}", printable(&message.to_string())).ok();
}

/// Parses `--timeout`.
pub fn duration(text: &str) -> Result<Duration, &'static str> {
    let parsed = text.parse::<jiff::SignedDuration>().ok();
    parsed
        .and_then(|it| it.try_into().ok())
        .ok_or("expected a duration such as 90s or 5m")
}

/// The timeout, if the operator chose one.
#[derive(Clone, Copy, Default)]
pub struct Patience(pub Option<Duration>);

impl Patience {
    /// Polls while `missing` names something, and says each such thing once. True if it had to wait.
    pub async fn wait(
        self,
        mut missing: impl AsyncFnMut() -> anyhow::Result<Option<String>>,
    ) -> anyhow::Result<bool> {
        let (start, timeout) = (Instant::now(), self.0.unwrap_or(DEFAULT_TIMEOUT));
        let mut said = None;
        while let Some(what) = missing().await? {
            if said.as_ref() != Some(&what) {
                tell(format_args!("waiting for {what}"));
            }
            anyhow::ensure!(
                start.elapsed() < timeout,
                "gave up after {timeout:?} of waiting for {what}"
            );
            said = Some(what);
            sleep(POLL).await;
        }
        Ok(said.is_some())
    }
}

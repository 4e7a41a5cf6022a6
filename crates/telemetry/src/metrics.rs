//! Prometheus metrics. Every label's values come from holdfast or its policies, never from a request.

use std::time::Duration;

use prometheus_client::encoding::{EncodeLabelSet, text};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

type Label = [(&'static str, &'static str); 1];
type Labels = [(&'static str, String); 2];

#[derive(Clone, Debug, PartialEq, Eq, Hash, EncodeLabelSet)]
struct Answer {
    route: &'static str,
    resource: String,
    verdict: &'static str,
}

pub struct Metrics {
    registry: Registry,
    requests: Family<Answer, Counter>,
    latency: Family<Label, Histogram>,
    violations: Family<Labels, Counter>,
    refusals: Family<Label, Counter>,
    reloads: Family<Label, Counter>,
    broken: Gauge,
    not_ready: Gauge,
    origins: Family<Labels, Gauge>,
    syncs: Family<Labels, Counter>,
    sync_errors: Counter,
    watch_errors: Counter,
    expiry: Family<Label, Gauge>,
}

impl Default for Metrics {
    fn default() -> Self {
        let mut registry = Registry::with_prefix("holdfast");
        let latency: Family<Label, Histogram> = Family::new_with_constructor(|| {
            Histogram::new(exponential_buckets(0.000_025, 4.0, 10))
        });
        registry.register(
            "request_duration_seconds",
            "Time from a review's last byte to its answer",
            latency.clone(),
        );
        macro_rules! metric {
            ($name:literal, $type:ty, $help:literal) => {{
                let metric = <$type>::default();
                registry.register($name, $help, metric.clone());
                metric
            }};
        }
        Self {
            latency,
            requests: metric!("requests", Family<Answer, Counter>, "Reviews answered"),
            violations: metric!("violations", Family<Labels, Counter>, "Broken rules"),
            refusals: metric!("refusals", Family<Label, Counter>, "Requests and connections refused without a verdict"),
            reloads: metric!("reloads", Family<Label, Counter>, "Reloads of the policy files"),
            broken: metric!(
                "policies_broken",
                Gauge,
                "1 while the policy files don't load and the last good set is in force"
            ),
            not_ready: metric!(
                "field_policies_not_ready",
                Gauge,
                "The cluster's FieldPolicies that are not Ready"
            ),
            origins: metric!("admission_policy_info", Family<Labels, Gauge>, "The policy that each synced ValidatingAdmissionPolicy comes from"),
            syncs: metric!("syncs", Family<Labels, Counter>, "Writes by the manager"),
            sync_errors: metric!("sync_errors", Counter, "Writes by the manager that failed"),
            watch_errors: metric!(
                "fact_watch_errors",
                Counter,
                "Failed lists and watches of facts"
            ),
            expiry: metric!("certificate_expiry_timestamp_seconds", Family<Label, Gauge>, "When a certificate expires"),
            registry,
        }
    }
}

impl Metrics {
    pub fn request(
        &self,
        route: &'static str,
        resource: &str,
        verdict: &'static str,
        took: Duration,
    ) {
        self.requests
            .get_or_create(&Answer {
                route,
                resource: label(resource),
                verdict,
            })
            .inc();
        self.latency
            .get_or_create(&[("route", route)])
            .observe(took.as_secs_f64());
    }

    pub fn violation(&self, policy: &str, action: &str) {
        self.violations
            .get_or_create(&[("policy", label(policy)), ("action", action.into())])
            .inc();
    }

    pub fn refusal(&self, reason: &'static str) {
        self.refusals.get_or_create(&[("reason", reason)]).inc();
    }

    pub fn reload(&self, succeeded: bool) {
        self.reloads
            .get_or_create(&[("result", if succeeded { "success" } else { "failure" })])
            .inc();
        self.broken.set(i64::from(!succeeded));
    }

    /// Each VAP's name, as in the API server's metrics, with its policy's.
    pub fn admission_policies<'a>(&self, origins: impl Iterator<Item = (&'a str, &'a str)>) {
        self.origins.clear();
        for (vap, policy) in origins {
            self.origins
                .get_or_create(&[("admission_policy", label(vap)), ("policy", label(policy))])
                .set(1);
        }
    }

    pub fn policies_not_ready(&self, count: usize) {
        self.not_ready.set(count.try_into().unwrap_or(i64::MAX));
    }

    /// `outcome` is the end of the Event's reason, such as `Created` or `UpdateFailed`.
    pub fn sync_outcome(&self, kind: &str, outcome: &str) {
        self.syncs
            .get_or_create(&[("kind", kind.into()), ("outcome", outcome.into())])
            .inc();
        if outcome.ends_with("Failed") {
            self.sync_errors.inc();
        }
    }

    pub fn watch_error(&self) {
        self.watch_errors.inc();
    }

    pub fn certificate_expiry(&self, certificate: &'static str, unix_seconds: i64) {
        self.expiry
            .get_or_create(&[("certificate", certificate)])
            .set(unix_seconds);
    }

    pub fn encode(&self) -> Result<String, std::fmt::Error> {
        let mut page = String::new();
        text::encode(&mut page, &self.registry).map(|()| page)
    }
}

/// Keeps a name from a policy file from breaking the page.
fn label(name: &str) -> String {
    match name.bytes().any(|byte| b"\"\\\n".contains(&byte)) {
        true => name.replace(['"', '\\', '\n'], "_"),
        false => name.into(),
    }
}

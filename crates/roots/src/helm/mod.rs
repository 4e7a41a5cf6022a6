//! `helm template`, on a copy of the chart.

mod archive;
pub mod assume;
mod bystanders;
mod chart;
mod habits;
mod lookup;
mod post_render;
mod syntax;
mod twin;

use std::path::Path;
use std::sync::{Arc, LazyLock};

use holdfast_core::{KubeVersion, Loose, Problem};
use holdfast_source::Content;
use holdfast_yaml as yaml;
use regex::Regex;
use serde_json::Value;

use super::failure::{Cause, Failure, Result};
use super::root::Object;
use super::tools::{Clock, Job, Program, Tools};
use super::unknown::{has_stand_in, pattern};
use super::work::{Context, Work};
pub use archive::unpack;
pub use chart::{CHART_FILE, Chart};
pub use habits::Habits;

const NEEDS_CLUSTER: &str =
    "its chart can't be rendered unless `lookup` finds something, so a first install may fail";

const VARIES: &str = "its chart reads something that only the cluster knows";

#[derive(Clone)]
pub struct Release {
    pub chart: Chart,
    name: String,
    namespace: String,
    /// A later one outranks an earlier one.
    pub values: Vec<Arc<Content>>,
    /// Each is one whole argument, such as `--set=a=b`.
    pub flags: Vec<String>,
    /// For `--set-file`, by the name of the value.
    pub value_files: Vec<(String, Arc<Content>)>,
    kube_version: String,
    api_versions: Vec<String>,
    pub has_crds: bool,
    /// Whether those of `crds/` are applied even if they exist.
    pub updates_crds: bool,
    /// Helm itself installs it, so its templates see the cluster and a rising revision.
    pub is_installed: bool,
    /// The cluster has more values for it.
    pub lacks_values: bool,
    /// A HelmRelease's `spec`, for its post-renderers and common metadata.
    pub afterwards: Value,
}

impl Release {
    pub fn new(chart: Chart, name: &str, namespace: &str, context: &Context) -> Self {
        let version = context.kube_version.unwrap_or(KubeVersion::NEWEST);
        Self {
            chart,
            name: name.into(),
            namespace: namespace.into(),
            values: Vec::new(),
            flags: Vec::new(),
            value_files: Vec::new(),
            kube_version: format!("{version}.0"),
            api_versions: Vec::new(),
            has_crds: true,
            updates_crds: false,
            is_installed: false,
            lacks_values: false,
            afterwards: Value::Null,
        }
    }

    pub fn values_file(values: &Value) -> Arc<Content> {
        Content::new(yaml::to_yaml(std::slice::from_ref(values)))
    }

    /// Argo CD and kustomize spell these alike.
    pub fn set_capabilities(&mut self, settings: &Value) {
        if let Some(version) = settings["kubeVersion"].given() {
            self.kube_version = version.into();
        }
        (self.api_versions).extend(settings["apiVersions"].texts().map(Into::into));
    }

    /// Renders a root's one chart.
    pub fn finish(self, context: &Context, work: &mut Work) -> Result<Vec<Object>> {
        let objects = self.render(&context.tools, &mut work.problems);
        work.release = self.chart.is_here().then_some(self);
        objects
    }

    pub fn bumped(&self) -> Option<Self> {
        Some(Self {
            chart: self.chart.bumped()?,
            ..self.clone()
        })
    }

    pub fn render(&self, tools: &Tools, problems: &mut Vec<Problem>) -> Result<Vec<Object>> {
        let habits = Habits::of(&self.chart, &self.values);
        let is_partly_unknown = self.values.iter().any(|it| has_stand_in(&it.text()))
            || self.flags.iter().any(|it| has_stand_in(it));
        let mut job = self.job(&habits, is_partly_unknown);
        let mut output = tools.run(&job);
        // A chart may insist on an operator's API, which the cluster presumably has.
        if output.is_err() && self.chart.lack.is_none() && !habits.asks_for.is_empty() {
            job.args
                .insert(1, format!("--api-versions={}", habits.asks_for.join(",")));
            output = output.or_else(
                |failure| match failure.problem.message.contains(" says: ") {
                    true => tools.run(&job).map_err(|_| failure),
                    false => Err(failure),
                },
            );
        }
        let consults_cluster = self.is_installed && !habits.consult_cluster.is_empty();
        let assumed = consults_cluster.then(|| lookup::render(tools, &job));
        let assumed = assumed.flatten().unwrap_or_default();
        // No cluster mends a value that is missing.
        let needs_cluster =
            (output.as_ref()).is_err_and(|it| !it.problem.message.contains(".Values."));
        if let Some((found, its_output)) = assumed.first().filter(|_| needs_cluster) {
            (job, output) = (found.clone(), Ok(Arc::clone(its_output)));
        }
        let output = output.map_err(|it| self.explained(it, is_partly_unknown))?;
        let mut objects = self.objects(&output, &habits, problems);
        let others = |output: &str| self.objects(output, &habits, &mut Vec::new());
        if !assumed.is_empty() {
            let renders: Vec<_> = assumed.iter().map(|it| others(&it.1)).collect();
            lookup::take_in(&mut objects, &renders, &habits);
            if let Some(first) = objects.first_mut().filter(|_| needs_cluster) {
                first.warn(NEEDS_CLUSTER.into());
            }
        }
        let later = (habits.asks_if_upgrade && self.is_installed).then(|| job.clone());
        let is_upgrade = habits.reads_history && self.is_installed;
        if habits.is_random || habits.reads_clock || is_upgrade || is_partly_unknown {
            match tools.run(&twin::of(job, is_upgrade)) {
                Ok(output) => twin::mark_differences(&mut objects, &others(&output), is_upgrade),
                Err(_) => objects
                    .iter_mut()
                    .for_each(|it| it.uncertain = Some(VARIES)),
            }
        }
        if let Some(mut job) = later {
            job.args.insert(1, "--is-upgrade".into());
            // It may fail for want of the old release, as with charts that ask for their passwords.
            let output = tools.run(&job).unwrap_or_default();
            objects.extend(twin::new_among(others(&output), &objects, &habits));
        }
        post_render::run(tools, &self.afterwards, objects)
    }

    fn job(&self, habits: &Habits, is_partly_unknown: bool) -> Job {
        // A cluster also answers to `group/version/Kind`, which `helm template` does not.
        static BUILT_IN: LazyLock<Vec<String>> = LazyLock::new(|| {
            let kinds = holdfast_apiserver::built_in_kinds().map(|(it, _)| it);
            kinds
                .map(|it| format!("{}/{}", it.api_version(), it.kind))
                .collect()
        });
        let mut files = self.chart.copies(Path::new("chart"));
        let mut args = vec![
            "template".into(),
            "--skip-tests".into(),
            format!("--namespace={}", self.namespace),
            format!("--kube-version={}", self.kube_version),
            format!(
                "--api-versions={}",
                [&BUILT_IN[..], &self.api_versions].concat().join(",")
            ),
        ];
        args.extend(self.has_crds.then(|| "--include-crds".into()));
        if is_partly_unknown || self.lacks_values {
            files.retain(|path, _| !path.ends_with(chart::SCHEMA_FILE));
        }
        for (index, values) in self.values.iter().enumerate() {
            args.push(format!("--values=values/{index}.yaml"));
            files.insert(format!("values/{index}.yaml").into(), Arc::clone(values));
        }
        for (index, (name, content)) in self.value_files.iter().enumerate() {
            // Unescaped, these would end the name, and what follows could name any file.
            let name = name.replace([',', '='], "_");
            args.push(format!(
                "--set-file={}=files/{index}",
                name.trim_end_matches('\\')
            ));
            files.insert(format!("files/{index}").into(), Arc::clone(content));
        }
        args.extend(self.flags.iter().cloned());
        args.extend(["--".into(), self.name.clone(), "./chart".into()]);
        Job {
            program: Program::Helm,
            files,
            args,
            clock: if habits.reads_clock {
                Clock::Read
            } else {
                Clock::Unread
            },
        }
    }

    fn explained(&self, mut failure: Failure, is_partly_unknown: bool) -> Failure {
        static PLACE: LazyLock<Regex> =
            LazyLock::new(|| pattern(r#"([^\s("]+/templates/[^\s:)"]+)(?::(\d+))?"#));
        if failure.cause == Cause::MissingRenderer {
            return failure;
        } else if let Some(lack) = &self.chart.lack {
            return lack.clone();
        }
        let message = failure.problem.message.clone();
        let faults_of_the_chart = ["parse error at", "no template ", "Chart.yaml"];
        // A stand-in is valid wherever a word is, but a value that is lacking may break anything.
        let faults_whatever_the_word = ["YAML parse error", "nil pointer"];
        let says = |any: &[&str]| any.iter().any(|it| message.contains(it));
        if (is_partly_unknown && !says(&faults_whatever_the_word) || self.lacks_values)
            && message.contains(" says: ")
            && !says(&faults_of_the_chart)
        {
            failure.cause = Cause::NeedsCluster;
            failure.problem.message =
                format!("without the values that only the cluster has, {message}");
        }
        let place = PLACE.captures_iter(&message).find_map(|found| {
            let file = self.chart.origin(&self.chart.path_of(&found[1]))?;
            Some((file, found.get(2).and_then(|it| it.as_str().parse().ok())))
        });
        match place {
            Some((file, line)) => failure.at(&file.name, line),
            None => failure,
        }
    }

    fn objects(&self, output: &str, habits: &Habits, problems: &mut Vec<Problem>) -> Vec<Object> {
        let mut objects = Vec::new();
        let output = format!("\n{output}");
        for part in output.split("\n---\n# Source: ").skip(1) {
            let (source, text) = part.split_once('\n').unwrap_or((part, ""));
            let path = self.chart.path_of(source);
            let origin = self.chart.origin(&path);
            // The separator took the line's end, which a block scalar would keep.
            let text = text.strip_suffix('\n').unwrap_or(text).to_owned() + "\n";
            let parsed = yaml::read(source, text.as_bytes());
            problems.extend(parsed.problems.into_iter().map(|it| Problem {
                file: origin.map_or_else(String::new, |it| it.name.clone()),
                line: None,
                message: format!("{source}, once it is rendered: {}", it.message),
            }));
            for document in parsed.documents {
                let repeated: Vec<_> = document.repeated_keys().cloned().collect();
                let mut object = Object::new(document.value, origin);
                object.marks.outside_release = !source.contains("/templates/");
                post_render::refuse_keys(&self.afterwards, &mut object, repeated);
                object.marks.create_only = object.marks.outside_release && !self.updates_crds;
                let consults = self.is_installed && habits.consult_cluster.contains(&path);
                object.uncertain = consults.then_some(lookup::CONSULTS_CLUSTER);
                objects.push(object);
            }
        }
        objects
    }
}

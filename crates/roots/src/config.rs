//! `holdfast.yaml`: the flags' defaults, and roots that can't be found.

use std::path::{Component, Path, PathBuf};

use holdfast_core::{ApplyMode, FieldPath, KubeVersion, Problem};
use holdfast_source as source;
use holdfast_yaml::{self as yaml, Document};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::side::Side;

pub(crate) const FILE: &str = "holdfast.yaml";

/// The file `holdfast.yaml`, at the top of a repository. Its paths start there.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Config {
    #[serde(rename = "apiVersion")]
    _api_version: ApiVersion,
    #[serde(rename = "kind")]
    _kind: Kind,
    /// Files and folders of policies, as for `--policies`.
    #[serde(default)]
    pub policies: Vec<PathBuf>,
    /// Files and folders with CRDs, as for `--crds`.
    #[serde(default)]
    pub crds: Vec<PathBuf>,
    /// Files and folders of objects taken to exist, as for `--facts`.
    #[serde(default)]
    pub facts: Vec<PathBuf>,
    /// The built-in packs, as for `--packs`.
    pub packs: Option<Vec<String>>,
    /// What not to check, in `.gitignore` syntax.
    #[serde(default)]
    pub exclude: Vec<String>,
    /// The clusters' version of Kubernetes, in quotes, such as "1.36".
    #[schemars(with = "Option<String>")]
    pub kube_version: Option<KubeVersion>,
    /// Charts and kustomizations, with how they are applied.
    #[serde(default)]
    pub roots: Vec<NamedRoot>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
enum ApiVersion {
    #[default]
    #[serde(rename = "holdfast.dev/v1alpha1")]
    V1Alpha1,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
enum Kind {
    #[default]
    Config,
}

/// One sync. It has either `chart` or `kustomization`.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct NamedRoot {
    /// The folder of a chart.
    pub chart: Option<PathBuf>,
    /// The folder of a kustomization.
    pub kustomization: Option<PathBuf>,
    /// The release's name. The default is the chart's.
    pub release: Option<String>,
    /// The namespace of objects that name none.
    pub namespace: Option<String>,
    /// A chart's values files. A later one outranks an earlier one.
    #[serde(default)]
    pub values: Vec<PathBuf>,
    /// Roots that give one name here see each other's objects.
    pub cluster: Option<String>,
    /// How an update is merged.
    #[schemars(with = "Option<String>", extend("enum" = ["client", "server"]))]
    pub apply: Option<ApplyMode>,
    /// Whether an object that leaves the root is deleted.
    pub prune: Option<bool>,
    /// Its cluster's version of Kubernetes, in quotes, such as "1.36".
    #[schemars(with = "Option<String>")]
    pub kube_version: Option<KubeVersion>,
}

impl Config {
    /// The one at the top of the repository that holds the paths, with its own paths made usable.
    pub fn find(paths: &[PathBuf]) -> Result<Self, Problem> {
        let top = source::top_of(paths);
        let name = source::shown(&top.join(FILE));
        let fault = |message| Problem {
            file: name.to_string_lossy().into(),
            line: None,
            message,
        };
        let inside = |path: &Path| {
            let message = || format!("{} is a link that leaves the repository", path.display());
            let is_inside = source::resolve(&top.join(path)).starts_with(&top);
            is_inside.then_some(()).ok_or_else(|| fault(message()))
        };
        if !name.is_file() {
            return Ok(Self::default());
        }
        inside(Path::new(FILE))?;
        let bytes = std::fs::read(&name).map_err(|it| fault(format!("cannot be read: {it}")))?;
        let mut config = Self::parse(&name.to_string_lossy(), &bytes)?;
        let lists = [&mut config.policies, &mut config.crds, &mut config.facts];
        for path in lists.into_iter().flatten() {
            inside(path)?;
            *path = source::shown(&top.join(&*path));
        }
        Ok(config)
    }

    pub fn parse(name: &str, bytes: &[u8]) -> Result<Self, Problem> {
        let parsed = yaml::read(name, bytes);
        if let Some(problem) = parsed.problems.into_iter().next() {
            return Err(problem);
        }
        // The name is a natural one for a file of policies too.
        let is_config = |it: &&Document| it.value["kind"] == "Config";
        let is_other = |it: &Document| it.value.get("metadata").is_some() && !is_config(&it);
        let mut documents = parsed.documents.iter().filter(|it| !is_other(it));
        let Some(document) = documents.next() else {
            return Ok(Self::default());
        };
        if let Some(second) = documents.next() {
            return Err(second.problem(&FieldPath::default(), "only one Config is allowed"));
        }
        let config: Self = document.parse()?;
        match config.fault() {
            Some((path, cause)) => Err(document.problem(&path, format!("{path}: {cause}"))),
            None => Ok(config),
        }
    }

    /// A note if the change makes its own check look at less. Each side is its files.
    pub(crate) fn loosening([current, earlier]: [&Side; 2]) -> Option<Problem> {
        let read = |side: &Side| {
            let mut sources = side.loose.iter().chain(&side.elsewhere);
            let file = &sources.find(|it| it.key == Path::new(FILE))?.file;
            Some((
                Self::parse(&file.name, file.text.as_bytes()).ok()?,
                file.name.clone(),
            ))
        };
        let [now, then] = [current, earlier].map(read);
        let file = now.as_ref().or(then.as_ref())?.1.clone();
        let [now, then] = [now, then].map(|it| it.unwrap_or_default().0);
        let lacks = |before: &[PathBuf], now: &[PathBuf]| before.iter().any(|it| !now.contains(it));
        let lacks_a_pack = (now.packs.as_ref()).is_some_and(|now| {
            (then.packs.as_ref())
                .is_none_or(|it| it.iter().any(|it| it != "none" && !now.contains(it)))
        });
        let keys = [
            (
                "exclude",
                now.exclude.iter().any(|it| !then.exclude.contains(it)),
            ),
            ("packs", lacks_a_pack),
            ("policies", lacks(&then.policies, &now.policies)),
            ("crds", lacks(&then.crds, &now.crds)),
        ];
        let keys: Vec<_> = keys.iter().filter(|it| it.1).map(|it| it.0).collect();
        (!keys.is_empty()).then(|| Problem {
            file,
            line: None,
            message: format!(
                "this change is checked with its own `{}`, which may leave out what the base would check",
                keys.join("` and `")
            ),
        })
    }

    pub fn schema() -> Value {
        let generator = schemars::generate::SchemaSettings::draft07().into_generator();
        generator.into_root_schema_for::<Self>().to_value()
    }

    fn fault(&self) -> Option<(FieldPath, &'static str)> {
        let at = |name| FieldPath::of_fields(&[name]);
        let mut paths = Vec::new();
        let lists = [
            ("policies", &self.policies),
            ("crds", &self.crds),
            ("facts", &self.facts),
        ];
        for (name, list) in lists {
            paths.extend((0..).map(|index| at(name).index(index)).zip(list));
        }
        for (index, root) in self.roots.iter().enumerate() {
            let here = at("roots").index(index);
            let (key, folder) = match (&root.chart, &root.kustomization) {
                (Some(chart), None) => ("chart", chart),
                (None, Some(_)) if root.release.is_some() || !root.values.is_empty() => {
                    return Some((here, "release and values are only for a chart"));
                }
                (None, Some(kustomization)) => ("kustomization", kustomization),
                _ => return Some((here, "give either chart or kustomization")),
            };
            paths.push((here.clone().field(key), folder));
            let values = (0..).map(|index| here.clone().field("values").index(index));
            paths.extend(values.zip(&root.values));
        }
        let is_plain = |part| matches!(part, Component::Normal(_) | Component::CurDir);
        let mut paths = paths.into_iter();
        let (field, _) = paths.find(|(_, path)| !path.components().all(is_plain))?;
        Some((field, "give a path below the top of the repository"))
    }
}

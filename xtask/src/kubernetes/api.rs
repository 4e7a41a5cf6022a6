//! The kinds and types of one version of Kubernetes, from its source.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Context, Result};
use serde_json::Value;

use super::go::{Body, Declaration, Member, Package, Type};

/// The APIs that are not in `k8s.io/api`.
const EXTENSIONS: [&str; 2] = [
    "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions",
    "k8s.io/kube-aggregator/pkg/apis/apiregistration",
];

/// Types that write their own JSON. A CRD's schema is the one type that contains itself.
const OWN_ENCODINGS: [(&str, &str); 10] = [
    ("Time", "time"),
    ("MicroTime", "micro-time"),
    ("Quantity", "quantity"),
    ("IntOrString", "int-or-string"),
    ("RawExtension", "any"),
    ("FieldsV1", "any"),
    ("JSON", "any"),
    ("JSONSchemaPropsOrArray", "schema"),
    ("JSONSchemaPropsOrBool", "schema"),
    ("JSONSchemaPropsOrStringArray", "schema"),
];
const SCHEMA: &str = "JSONSchemaProps";

/// Fields that an accepted object may leave empty, though the source doesn't call them optional.
const MAY_BE_EMPTY: [&str; 3] = [
    "core/v1.HTTPHeader.value",
    "core/v1.PodAffinityTerm.topologyKey",
    "core/v1.Sysctl.value",
];

/// Lists that the server defaults when they are absent, but not when they are empty.
const KEEP_EMPTY: [&str; 1] = ["autoscaling/v2.HPAScalingRules.policies"];

/// Rows of the tables: by their first words, the rest of the line.
pub type Rows = BTreeMap<String, String>;

#[derive(Default)]
pub struct Api {
    staging: PathBuf,
    packages: BTreeMap<String, Rc<Package>>,
    pub kinds: Rows,
    pub types: BTreeMap<String, Rows>,
}

/// A field's type, with what it takes from the declarations that it goes through.
#[derive(Default)]
struct Resolved {
    word: String,
    is_atomic: bool,
    is_struct: bool,
}

impl Api {
    pub fn read(checkout: &Path, minor: u16) -> Result<Self> {
        let mut api = Self {
            staging: checkout.join("staging/src"),
            ..Self::default()
        };
        let mut groups = api.folders("k8s.io/api")?;
        groups.extend(EXTENSIONS.map(String::from));
        for group in groups {
            for path in api.folders(&group)?.iter().filter(|it| it.contains("/v")) {
                api.add_kinds(path, minor)?;
            }
        }
        Ok(api)
    }

    fn folders(&self, path: &str) -> Result<Vec<String>> {
        let folder = self.staging.join(path);
        let entries = fs::read_dir(&folder).with_context(|| folder.display().to_string())?;
        let folders = entries.flatten().filter(|it| it.path().is_dir());
        Ok(Vec::from_iter(folders.map(|it| {
            format!("{path}/{}", it.file_name().to_string_lossy())
        })))
    }

    fn package(&mut self, path: &str) -> Result<Rc<Package>> {
        if !self.packages.contains_key(path) {
            let package = Package::read(&self.staging.join(path))?;
            self.packages.insert(path.into(), package.into());
        }
        Ok(self.packages[path].clone())
    }

    fn add_kinds(&mut self, path: &str, minor: u16) -> Result<()> {
        let package = self.package(path)?;
        let version = path.rsplit('/').next().unwrap_or_default();
        let Some(group) = package.constants.get("GroupName") else {
            return Ok(());
        };
        let api_version = format!("{group}/{version}");
        let api_version = api_version.trim_start_matches('/');
        for (name, Declaration { markers, .. }) in &package.types {
            let lifecycle = |event: &str| {
                let key = (name.clone(), format!("APILifecycle{event}"));
                package.returns.get(&key).map(String::as_str)
            };
            let minor_of = |event| lifecycle(event)?.strip_prefix("1, ")?.parse::<u16>().ok();
            // These two are the exceptions to "what has a client can be created".
            let is_resource = markers.has("genclient") && !markers.has("genclient:noVerbs");
            let is_served = (is_resource || name == "Binding") && name != "ComponentStatus";
            let is_optional = version.contains("alpha") || version.contains("beta");
            // The alpha versions that are older than these markers are long gone.
            let is_gone = minor_of("Removed")
                .map_or(is_optional && name != "StorageVersion", |it| it <= minor);
            if !is_served || is_gone {
                continue;
            }
            let scope = match markers.has("genclient:nonNamespaced") {
                true => "cluster",
                false => "namespaced",
            };
            let is_question = markers.get("genclient:onlyVerbs") == Some("create");
            let mut row = match is_optional {
                true => format!("{scope} optional"),
                false if is_question => format!("{scope} review"),
                false => format!("{scope} {}", self.named(path, name, "")?.word),
            };
            if let Some(since) = minor_of("Deprecated").filter(|_| !is_optional) {
                row += &format!(" deprecated={since}");
            }
            self.kinds.insert(format!("{name} {api_version}"), row);
        }
        Ok(())
    }

    /// `owner` is the struct that the type is named in.
    fn resolve(&mut self, path: &str, ty: &Type, owner: &str) -> Result<Resolved> {
        let plain = |word: String| Resolved {
            word,
            ..Resolved::default()
        };
        Ok(match ty {
            Type::Pointer(target) => self.resolve(path, target, owner)?,
            Type::List(item) => match self.resolve(path, item, owner)?.word.as_str() {
                "byte" => plain("bytes".into()),
                item => plain(format!("[{item}]")),
            },
            Type::Map(value) => plain(format!("{{{}}}", self.resolve(path, value, owner)?.word)),
            Type::Named(import, name) => {
                let encoding = OWN_ENCODINGS.iter().find(|(it, _)| it == name);
                match (encoding, import.as_deref(), name.as_str()) {
                    (Some((_, word)), ..) => plain((*word).into()),
                    (_, _, SCHEMA) if owner == SCHEMA => plain("schema".into()),
                    (_, Some("k8s.io/apimachinery/pkg/types"), _) => plain("string".into()),
                    (_, None, "bool" | "byte" | "float64" | "int32" | "int64" | "string") => {
                        plain(name.clone())
                    }
                    (_, import, _) => self.named(import.unwrap_or(path), name, owner)?,
                }
            }
        })
    }

    fn named(&mut self, path: &str, name: &str, owner: &str) -> Result<Resolved> {
        let package = self.package(path)?;
        let declared = (package.types.get(name)).with_context(|| format!("no {name} in {path}"))?;
        let members = match &declared.body {
            Body::Alias(ty) => return self.resolve(path, ty, owner),
            Body::Struct(members) => members,
        };
        let mut folders = path.rsplit('/');
        let (version, group) = (folders.next(), folders.next());
        let word = format!("{}/{}.{name}", group.unwrap_or(""), version.unwrap_or(""));
        if !self.types.contains_key(&word) {
            let fields = self.fields(path, members, &word)?;
            self.types.insert(word.clone(), fields);
        }
        let markers = &declared.markers;
        Ok(Resolved {
            word,
            is_atomic: markers.get("structType").or(markers.get("mapType")) == Some("atomic"),
            is_struct: true,
        })
    }

    fn fields(&mut self, path: &str, members: &[Member], owner: &str) -> Result<Rows> {
        let mut rows = Rows::new();
        for member in members {
            let Some(json) = member.tag("json").filter(|json| *json != "-") else {
                continue;
            };
            let name = owner.rsplit('.').next().unwrap_or_default();
            let resolved = self.resolve(path, &member.ty, name)?;
            match json.split(',').next().unwrap_or_default() {
                "" => rows.extend(self.types[&resolved.word].clone()),
                field => {
                    let mut words = vec![resolved.word.clone()];
                    words.extend(merging(member, &resolved));
                    let is_in = |list: &[&str]| list.contains(&format!("{owner}.{field}").as_str());
                    let is_pointer = matches!(member.ty, Type::Pointer(_)) || is_in(&KEEP_EMPTY);
                    words.extend(is_pointer.then(|| "pointer".into()));
                    let may_be_empty = is_in(&MAY_BE_EMPTY);
                    let default = (self.declared_default(path, member)?)
                        .or_else(|| zero(member, &resolved, may_be_empty));
                    words.extend(default.map(|default| format!("default={default}")));
                    rows.insert(field.into(), words.join(" "));
                }
            }
        }
        Ok(rows)
    }

    fn declared_default(&mut self, path: &str, member: &Member) -> Result<Option<Value>> {
        // Go leaves these out again.
        let is_written =
            |it: &&str| matches!(member.ty, Type::Pointer(_)) || !matches!(*it, "0" | "\"\"");
        let Some(default) = member.markers.get("default").filter(is_written) else {
            return Ok(None);
        };
        Ok(Some(match default.strip_prefix("ref(") {
            Some(name) => {
                let constants = &self.package(path)?.constants;
                let text = constants.get(name.trim_end_matches(')'));
                text.with_context(|| format!("no {default}"))?
                    .clone()
                    .into()
            }
            None => serde_json::from_str(default)?,
        }))
    }
}

/// How server-side apply, and then kubectl's own patch, tell the field's parts apart.
fn merging(member: &Member, resolved: &Resolved) -> Vec<String> {
    let markers = &member.markers;
    let strategy = member.tag("patchStrategy").unwrap_or_default();
    let patch_key = member.tag("patchMergeKey");
    let is_merged = strategy.contains("merge");
    let keys = Vec::from_iter(markers.all("listMapKey")).join(",");
    let server_side = match (markers.get("listType"), patch_key) {
        (Some("map"), _) => Some(format!("keys={keys}")),
        (None, Some(key)) if is_merged => Some(format!("keys={key}")),
        (Some("set"), _) => Some("set".into()),
        (None, None) if is_merged => Some("set".into()),
        _ => {
            let own = markers.get("structType").or(markers.get("mapType"));
            (own.map_or(resolved.is_atomic, |it| it == "atomic")).then(|| "atomic".into())
        }
    };
    let client_side = [
        is_merged.then(|| patch_key.map_or("patch-set".into(), |key| format!("patch-key={key}"))),
        (strategy == "replace").then(|| "patch-whole".into()),
        strategy.contains("retainKeys").then(|| "union".into()),
    ];
    (server_side
        .into_iter()
        .chain(client_side.into_iter().flatten()))
    .collect()
}

/// What Go writes for a field that is not given. A required text or list is left out, since the
/// server refuses the object anyway.
fn zero(member: &Member, resolved: &Resolved, may_be_empty: bool) -> Option<Value> {
    let json = member.tag("json").unwrap_or_default();
    let is_pointer = matches!(member.ty, Type::Pointer(_));
    let is_optional = member.markers.has("optional") || may_be_empty;
    match resolved.word.as_str() {
        _ if json.contains(",omitzero") => None,
        _ if resolved.is_struct && !is_pointer => Some(serde_json::json!({})),
        "quantity" if !is_pointer && is_optional => Some("0".into()),
        _ if json.contains(",omitempty") => None,
        _ if is_pointer => is_optional.then_some(Value::Null),
        "int32" | "int64" => Some(0.into()),
        "bool" => Some(false.into()),
        "string" => is_optional.then(|| "".into()),
        word => (is_optional && word.starts_with(['[', '{'])).then_some(Value::Null),
    }
}

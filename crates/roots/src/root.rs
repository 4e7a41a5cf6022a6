//! What one sync applies.

use std::cell::LazyCell;
use std::path::Path;
use std::sync::Arc;

use holdfast_core::{ApplyMode, FieldPath, KubeVersion, Problem, Secrets};
use holdfast_source::File;
use holdfast_yaml::{self as yaml, Document, Remark};
use serde_json::Value;

use super::failure::{Cause, Failure};
use super::flux::Installation;
use super::helm::Release;
use super::locate::{Fix, Trail};
use super::marks::Marks;
use super::tools::Tools;
use super::unknown::{self, Unknowns};
use super::work::{Context, Work};

pub struct Root {
    /// Equal on both sides of a change, and unique on each.
    pub id: String,
    pub name: String,
    pub owner: Owner,
    /// Without one, its objects pair only with its own.
    pub cluster: Option<String>,
    /// For objects that name none.
    pub namespace: Option<String>,
    pub apply: ApplyMode,
    /// Whether any object is recreated if its update is refused.
    pub force: bool,
    /// Its owner has no default namespace.
    pub needs_namespaces: bool,
    /// The ConfigMaps and Secrets that it can't do without and that no root applies, each by its
    /// cluster, kind, namespace and name.
    pub needs: Vec<[String; 4]>,
    /// Its owner deletes all its objects, and makes them again, when this changes.
    pub(crate) installation: Option<Installation>,
    pub kube_version: Option<KubeVersion>,
    /// Whether an object that leaves it is deleted.
    pub prune: Prune,
    /// Whether its objects are deleted, if the current side lacks it.
    pub prune_when_gone: Prune,
    /// Its inputs differ from the other side's.
    pub changed: bool,
    /// It reads something under the given paths.
    pub checked: bool,
    pub objects: Result<Vec<Object>, Failure>,
    /// Rendered documents that are no objects.
    pub problems: Vec<Problem>,
    /// What it was given of Secrets, which any of its objects may hold.
    pub secrets: Vec<Value>,
    pub(crate) trail: Trail,
    release: Option<Box<(Release, Unknowns, Arc<Tools>)>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Owner {
    Kustomize,
    Helm,
    FluxKustomization,
    FluxHelmRelease,
    ArgoCd,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prune {
    Yes,
    No,
    Unknown,
}

impl Prune {
    pub(crate) fn when(it_does: bool) -> Self {
        if it_does { Self::Yes } else { Self::No }
    }

    pub(crate) fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::No, _) | (_, Self::No) => Self::No,
            (Self::Yes, Self::Yes) => Self::Yes,
            _ => Self::Unknown,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Object {
    /// Named after the file that it came from. [`Root::locate`] has the positions.
    pub document: Document,
    pub marks: Marks,
    /// Fields whose value, or key, only the cluster knows.
    pub unknown: Vec<FieldPath>,
    /// Why the cluster may get something else in any field.
    pub uncertain: Option<&'static str>,
    /// Where and why its owner refuses to apply it.
    pub refusals: Vec<(FieldPath, &'static str)>,
    /// The manifest or template, if that is in the repository.
    pub(crate) origin: Option<Arc<File>>,
}

impl Object {
    pub(crate) fn new(value: Value, origin: Option<&Arc<File>>) -> Self {
        let name = origin.map_or("", |it| &it.name);
        Self::of(yaml::from_value(name, value), origin)
    }

    pub(crate) fn of(document: Document, origin: Option<&Arc<File>>) -> Self {
        let is_here = |it: &&Arc<File>| it.standing != holdfast_source::Standing::Fetched;
        Self {
            document,
            marks: Marks::default(),
            unknown: Vec::new(),
            uncertain: None,
            refusals: Vec::new(),
            origin: origin.filter(is_here).cloned(),
        }
    }

    pub(crate) fn warn(&mut self, message: String) {
        self.document.remarks.push(Remark {
            field: FieldPath::default(),
            line: 1,
            column: 1,
            message,
        });
    }

    pub(crate) fn value(&self) -> &Value {
        &self.document.value
    }
}

impl Root {
    pub(crate) fn new(owner: Owner, id: String, name: String, trail: Trail) -> Self {
        Self {
            id,
            name,
            owner,
            cluster: None,
            namespace: None,
            apply: match owner {
                Owner::Kustomize | Owner::ArgoCd => ApplyMode::Client,
                Owner::Helm => ApplyMode::Helm,
                Owner::FluxKustomization | Owner::FluxHelmRelease => ApplyMode::Server,
            },
            force: false,
            needs_namespaces: false,
            needs: Vec::new(),
            installation: None,
            kube_version: None,
            prune: Prune::Unknown,
            prune_when_gone: Prune::Unknown,
            changed: true,
            checked: true,
            objects: Ok(Vec::new()),
            problems: Vec::new(),
            secrets: Vec::new(),
            trail,
            release: None,
        }
    }

    /// Takes in what was rendered. Its settings must be final.
    pub(crate) fn finish(
        mut self,
        context: &Context,
        mut work: Work,
        rendered: Result<Vec<Object>, Failure>,
    ) -> Self {
        let unknowns = &work.unknowns;
        self.namespace = self.namespace.map(|it| unknowns.restore(&it));
        let entry = &self.trail.entry;
        let secrets = LazyCell::new(|| {
            let mut secrets = Secrets::default();
            work.secrets.iter().for_each(|it| secrets.add_value(it));
            secrets
        });
        let place = |mut failure: Failure| {
            secrets.conceal_text(&mut failure.problem.message);
            failure.at(&entry.name, Some(self.trail.entry_line()))
        };
        self.problems = (work.problems.into_iter())
            .map(|it| place(it.into()).problem)
            .collect();
        self.objects = match rendered {
            Ok(objects) => Ok(self.dressed(objects, unknowns)),
            Err(mut failure) => {
                let message = &mut failure.problem.message;
                if unknown::has_stand_in(message) && failure.cause == Cause::Broken {
                    failure.cause = Cause::NeedsCluster;
                }
                *message = unknowns.restore(message);
                if failure.cause != Cause::MissingRenderer {
                    *message = format!("{} can't be rendered: {message}", self.name);
                }
                Err(place(failure))
            }
        };
        drop(secrets);
        (self.secrets, self.needs) = (work.secrets, work.needs);
        let settings = (&self.namespace, self.apply, self.force, self.kube_version);
        work.inputs.setting(format_args!("{settings:?}"));
        self.trail.inputs = Arc::new(work.inputs);
        let tools = Arc::clone(&context.tools);
        self.release = work.release.map(|it| Box::new((it, work.unknowns, tools)));
        self
    }

    fn dressed(&self, mut objects: Vec<Object>, unknowns: &Unknowns) -> Vec<Object> {
        for object in &mut objects {
            unknowns.reveal(object);
            unknown::mark_encrypted(object);
            object.marks = Marks::of(self, object);
            if object.origin.is_none() {
                let named = yaml::from_value(&self.trail.entry.name, object.document.value.take());
                object.document.remarks = std::mem::replace(&mut object.document, named).remarks;
            }
        }
        objects
    }

    /// Equal on both sides if nothing that it reads has changed.
    pub(crate) fn fingerprint(&self, anchor: &Path) -> (String, Option<(Cause, Option<&str>)>) {
        fn gist(failure: &Failure) -> (Cause, Option<&str>) {
            // Of a submodule that is not at hand, only the commit in this message is known.
            let message = failure.problem.message.split_once("is in the submodule");
            (failure.cause, message.map(|it| it.1))
        }
        let inputs = self.trail.inputs.fingerprint(anchor);
        (inputs, self.objects.as_ref().err().map(gist))
    }

    /// The object's marks, with those that its owner reads from the stored object.
    pub fn marks(&self, object: &Object, stored: &Value) -> Marks {
        object.marks.with_stored(self.owner, object.value(), stored)
    }

    /// Where a person would mend the field, or else where the object starts.
    pub fn locate(&self, object: &Object, field: Option<&FieldPath>) -> Fix {
        self.trail.locate(object, field)
    }

    /// The objects of a chart in the repository, if it had its next version.
    pub fn bumped(&self) -> Option<Vec<Object>> {
        let (release, unknowns, tools) = self.release.as_deref()?;
        let objects = release.bumped()?.render(tools, &mut Vec::new()).ok()?;
        Some(self.dressed(objects, unknowns))
    }
}

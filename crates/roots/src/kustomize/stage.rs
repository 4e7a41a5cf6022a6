//! Copying a kustomization and all that it reaches. Every path and address in it is rewritten to
//! name a copy, so kustomize itself opens nothing else.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use holdfast_core::Loose;
use holdfast_source::{Content, File, Found, Lost, Tree};
use holdfast_yaml as yaml;
use serde_json::Value;

use super::built::{Built, EMBEDDED, ORIGINS};
use super::{Manner, Request, file_in, folder, keys};
use crate::failure::{Cause, Failure, Result};
use crate::inputs::called;
use crate::root::Object;
use crate::tools::url::RemoteBase;
use crate::tools::{Clock, Job, Program, Revision, Tools};
use crate::values::Grow;
use crate::work::{Context, Work};

const MAX_DEPTH: usize = 100;

/// The folder of the copies from this repository. Each other one has a number after it.
const OURS: &str = "repository";

const GENERATED: &str = ".holdfast-";

/// A file, with its path in its tree.
type Original = (PathBuf, Arc<File>);

#[derive(Default)]
pub struct Stage {
    files: BTreeMap<PathBuf, Arc<Content>>,
    origins: HashMap<PathBuf, Arc<File>>,
    /// Objects that another renderer has made, without their values.
    embedded: Vec<Object>,
    folders: HashSet<PathBuf>,
    keeps_origins: bool,
}

/// A folder of some repository.
#[derive(Clone)]
pub struct Place {
    pub tree: Arc<Tree>,
    /// Where that repository's copies go.
    prefix: PathBuf,
    pub folder: PathBuf,
}

impl Place {
    pub fn copy(&self) -> PathBuf {
        self.prefix.join(&self.folder)
    }

    pub fn moved_to(&self, folder: PathBuf) -> Self {
        Self {
            folder,
            ..self.clone()
        }
    }

    /// Starts with a dot, so that it is never taken for an address.
    fn way_to(&self, copy: &Path) -> String {
        let from = self.copy();
        let shared = from.iter().zip(copy).take_while(|(a, b)| a == b).count();
        let mut way = PathBuf::from(".");
        way.extend(from.iter().skip(shared).map(|_| ".."));
        way.extend(copy.iter().skip(shared));
        way.to_string_lossy().into()
    }
}

impl Stage {
    /// Puts a file of holdfast's making in the folder, and gives its name there.
    pub fn add(&mut self, folder: &Path, content: Arc<Content>) -> String {
        let name = format!("{GENERATED}{}.yaml", self.files.len());
        self.files.insert(folder.join(&name), content);
        format!("./{name}")
    }

    pub fn embed(&mut self, folder: &Path, objects: Vec<Object>) -> String {
        let mut values = Vec::new();
        for mut object in objects {
            let mut value = object.document.value.take();
            let annotations = value.slot("metadata").slot("annotations");
            *annotations.slot(EMBEDDED) = self.embedded.len().to_string().into();
            values.push(value);
            self.embedded.push(object);
        }
        self.add(folder, Content::new(yaml::to_yaml(&values)))
    }

    pub fn add_kustomization(
        &mut self,
        folder: &Path,
        mut kustomization: Value,
        is_top: bool,
        origin: Option<&Arc<File>>,
    ) {
        if is_top {
            let options = kustomization.slot("buildMetadata");
            self.keeps_origins = options.texts().any(|it| it == ORIGINS);
            options.append((!self.keeps_origins).then(|| ORIGINS.into()));
        }
        let path = folder.join(super::FILE_NAMES[0]);
        (self.origins).extend(origin.map(|it| (path.clone(), Arc::clone(it))));
        (self.files).insert(path, Content::new(yaml::to_yaml(&[kustomization])));
    }

    pub fn run(self, tools: &Tools, folder: &Path, manner: Manner) -> Result<Built> {
        let mut args = vec![format!("./{}", folder.display())];
        if manner != Manner::Strict {
            args.push("--load-restrictor=LoadRestrictionsNone".into());
        }
        let job = Job {
            program: Program::Kustomize,
            files: self.files,
            args,
            clock: Clock::Unread,
        };
        let text = tools.run(&job).map_err(|mut failure| {
            let message = &mut failure.problem.message;
            *message = message.replace(&format!("{OURS}/"), "");
            failure
        })?;
        Ok(Built {
            text,
            folder: folder.into(),
            origins: self.origins,
            embedded: self.embedded,
            keeps_origins: self.keeps_origins,
        })
    }
}

pub struct Stager<'a> {
    pub context: &'a Context,
    pub work: &'a mut Work,
    pub manner: Manner,
    /// Only the inputs are wanted.
    pub is_dry: bool,
    pub stage: Stage,
    /// The folders that include the present one.
    includers: Vec<PathBuf>,
    fetched: Vec<Arc<Tree>>,
    /// Staging goes on after one, so that all inputs are found.
    failure: Option<Failure>,
}

impl<'a> Stager<'a> {
    pub fn new(context: &'a Context, work: &'a mut Work, manner: Manner, is_dry: bool) -> Self {
        Self {
            context,
            work,
            manner,
            is_dry,
            stage: Stage::default(),
            includers: Vec::new(),
            fetched: Vec::new(),
            failure: None,
        }
    }

    pub fn build(mut self, request: &Request) -> Result<Built> {
        let place = Place {
            tree: Arc::clone(request.tree),
            prefix: OURS.into(),
            folder: request.folder.into(),
        };
        self.build_apart(&place, request.edit)
    }

    pub fn build_apart(&mut self, place: &Place, edit: &dyn Fn(&mut Value)) -> Result<Built> {
        let outer = std::mem::take(&mut self.stage);
        let staged = self.kustomization(place, Some(edit));
        let stage = std::mem::replace(&mut self.stage, outer);
        staged?;
        match &self.failure {
            Some(failure) => Err(failure.clone()),
            None if self.is_dry => Ok(Built::default()),
            None => stage.run(&self.context.tools, &place.copy(), self.manner),
        }
    }

    fn kustomization(&mut self, place: &Place, edit: Option<&dyn Fn(&mut Value)>) -> Result<()> {
        let (copy, name) = (place.copy(), called(&place.folder));
        if self.includers.contains(&copy) {
            return Err(Failure::broken(format!(
                "{name} includes itself, in a cycle"
            )));
        } else if self.includers.len() > MAX_DEPTH {
            let message = format!("kustomizations are nested deeper than {MAX_DEPTH} levels");
            return Err(Failure::broken(message));
        } else if !self.stage.folders.insert(copy.clone()) {
            return Ok(());
        }
        if place.prefix == Path::new(OURS) {
            self.work.inputs.folders.push(place.folder.clone());
        }
        let is_flux = self.manner == Manner::Flux && self.includers.is_empty();
        let file = file_in(&place.tree, &place.folder);
        let mut kustomization = match file {
            Some(file) => self.read_kustomization(file, is_flux)?,
            None if is_flux => folder::listing(&place.tree, &place.folder),
            None => return Err(folder::lack(&place.tree, &place.folder)),
        };
        if let Some(edit) = edit {
            edit(&mut kustomization);
        }
        let generators = kustomization["secretGenerator"].items().iter();
        (self.work.secrets).extend(generators.map(|it| it["literals"].clone()));
        self.includers.push(copy.clone());
        let from = Includer { place, file };
        for key in ["bases", "resources", "components"] {
            self.rewrite(&mut kustomization, &[key, "*"], &from, Self::resource);
        }
        self.plugins(&mut kustomization, &from);
        self.files_in(&mut kustomization, &from);
        self.includers.pop();
        if !self.is_dry {
            (self.stage).add_kustomization(&copy, kustomization, edit.is_some(), file);
        }
        Ok(())
    }

    fn read_kustomization(&mut self, file: &Arc<File>, is_flux: bool) -> Result<Value> {
        match self.work.inputs.read_value(file)? {
            Value::Object(fields) => Ok(keys::respelled(fields, is_flux)),
            Value::Null => Ok(serde_json::json!({"resources": []})),
            _ => Err(Failure::broken("a kustomization must be a map").at(&file.name, Some(1))),
        }
    }

    /// Copies the single files that a kustomization or a plugin's settings name.
    pub fn files_in(&mut self, settings: &mut Value, from: &Includer) {
        for path in keys::GENERATORS {
            keys::each(settings, path, &mut |it| self.files_in(it, from));
        }
        for path in keys::FILES {
            self.rewrite(settings, path, from, Self::file);
        }
        for path in keys::PATCHES {
            self.rewrite(settings, path, from, Self::patch);
        }
        self.rewrite(settings, &["files", "*"], from, Self::keyed_file);
    }

    fn rewrite(
        &mut self,
        settings: &mut Value,
        path: &[&str],
        from: &Includer,
        copy: fn(&mut Self, &Place, &str) -> Result<String>,
    ) {
        keys::each(settings, path, &mut |value| {
            if let Some(named) = value.given() {
                let copied = copy(self, from.place, named);
                *value = self.note(copied, from.file, named).into();
            }
        });
    }

    pub fn note<T>(
        &mut self,
        result: Result<T>,
        file: Option<&Arc<File>>,
        named: &str,
    ) -> Option<T> {
        let failure = match (result, file) {
            (Ok(value), _) => return Some(value),
            (Err(failure), Some(file)) => failure.at_text(file, named),
            (Err(failure), None) => failure,
        };
        self.work.inputs.setting(named);
        // What is broken stays so after a download, so it comes first.
        let is_worse =
            |first: &Failure| first.cause != Cause::Broken && failure.cause == Cause::Broken;
        if self.failure.as_ref().is_none_or(is_worse) {
            self.failure = Some(failure);
        }
        None
    }

    fn resource(&mut self, place: &Place, named: &str) -> Result<String> {
        let inner = match self.find(place, named) {
            Ok((real, Found::Folder)) => place.moved_to(real),
            Err(_) if RemoteBase::is_meant_by(named) => return self.remote(place, named),
            _ => return self.file(place, named),
        };
        self.kustomization(&inner, None)?;
        Ok(place.way_to(&inner.copy()))
    }

    fn remote(&mut self, place: &Place, named: &str) -> Result<String> {
        if self.is_dry {
            return Ok(named.into());
        }
        let is_file = [".yaml", ".yml", ".json"]
            .iter()
            .any(|it| named.ends_with(it));
        if !RemoteBase::is_certain(named) {
            let downloaded = self.context.tools.fetch_file(named);
            // kustomize's complaint would quote whatever the server has sent.
            let parsed = downloaded.as_ref().map(|it| yaml::read("", &it.bytes));
            match parsed.map(|it| it.problems.is_empty()) {
                Ok(true) => return Ok(self.stage.add(&place.copy(), downloaded?)),
                Ok(false) if is_file => {
                    return Err(Failure::broken(format!("{named} holds no manifests")));
                }
                Err(failure) if is_file => return Err(failure.clone()),
                _ => {}
            }
        }
        let unreadable =
            || Failure::broken(format!("{named} is no address that can be downloaded from"));
        let base = RemoteBase::parse(named).ok_or_else(unreadable)?;
        let revision = Revision::Named(base.revision);
        let tree = (self.context.tools).fetch_repository(&base.repository, revision)?;
        let known = self.fetched.iter().position(|it| Arc::ptr_eq(it, &tree));
        let index = known.unwrap_or_else(|| {
            self.fetched.push(Arc::clone(&tree));
            self.fetched.len() - 1
        });
        let inner = Place {
            folder: crate::inputs::find_folder(&tree, Path::new(""), &base.folder)?,
            prefix: format!("{OURS}-{index}").into(),
            tree,
        };
        self.kustomization(&inner, None)?;
        Ok(place.way_to(&inner.copy()))
    }

    pub fn find<'p>(&self, place: &'p Place, named: &str) -> Result<(PathBuf, Found<'p>)> {
        let lost = |lost: Lost| Failure::broken(format!("{named} {lost}"));
        place.tree.find(&place.folder.join(named)).map_err(lost)
    }

    /// The content of a file, or of an address.
    pub fn load(&mut self, place: &Place, named: &str) -> Result<(Option<Original>, Arc<Content>)> {
        if named.contains("://") {
            let fetch = (!self.is_dry).then(|| self.context.tools.fetch_file(named));
            return Ok((None, fetch.unwrap_or_else(|| Ok(Content::new("")))?));
        }
        let (real, Found::File(file)) = self.find(place, named)? else {
            return Err(Failure::broken(format!("{named} is a folder, not a file")));
        };
        let content = self.work.inputs.read(file)?;
        if self.manner == Manner::Strict && !real.starts_with(&place.folder) {
            return Err(Failure::broken(format!(
                "{named} is outside its kustomization's folder, which kustomize refuses; if it is \
                 built with LoadRestrictionsNone, name the root in holdfast.yaml"
            )));
        }
        Ok((Some((real, Arc::clone(file))), content))
    }

    pub fn file(&mut self, place: &Place, named: &str) -> Result<String> {
        let (found, content) = self.load(place, named)?;
        let Some((real, file)) = found else {
            return Ok(self.stage.add(&place.copy(), content));
        };
        let copy = place.prefix.join(real);
        // Under its own name, it would take the place of a file that has been rewritten.
        let name = copy.file_name().unwrap_or_default().to_string_lossy();
        if name.starts_with(GENERATED) || super::FILE_NAMES.contains(&&*name) {
            return Ok(self.stage.add(&place.copy(), content));
        }
        self.stage.origins.insert(copy.clone(), file);
        self.stage.files.insert(copy.clone(), content);
        Ok(place.way_to(&copy))
    }

    /// kustomize takes a patch that it can't parse for a path, so none stays inline.
    fn patch(&mut self, place: &Place, text: &str) -> Result<String> {
        match is_inline(text) {
            true => Ok(self.stage.add(&place.copy(), Content::new(text))),
            false => self.file(place, text),
        }
    }

    /// A generator's `key=path`, or a path whose last part is the key.
    fn keyed_file(&mut self, place: &Place, source: &str) -> Result<String> {
        let last = source.rsplit('/').next().unwrap_or(source);
        let (key, named) = source.split_once('=').unwrap_or((last, source));
        Ok(format!("{key}={}", self.file(place, named)?))
    }
}

/// The kustomization whose entries are being copied.
pub struct Includer<'a> {
    pub place: &'a Place,
    pub file: Option<&'a Arc<File>>,
}

pub fn is_inline(text: &str) -> bool {
    text.contains('\n') || text.contains(": ") || text.starts_with('{')
}

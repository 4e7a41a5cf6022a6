//! Reads the declarations of a Go package, as far as Kubernetes' API types use the language.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

#[derive(Default)]
pub struct Package {
    pub types: BTreeMap<String, Declaration>,
    /// Texts, by the constant's name.
    pub constants: BTreeMap<String, String>,
    /// What each one-line method returns, by its type and name.
    pub returns: BTreeMap<(String, String), String>,
}

pub struct Declaration {
    pub markers: Markers,
    pub body: Body,
}

pub enum Body {
    Struct(Vec<Member>),
    Alias(Type),
}

pub struct Member {
    pub ty: Type,
    pub markers: Markers,
    tags: String,
}

#[derive(Clone)]
pub enum Type {
    Pointer(Box<Type>),
    List(Box<Type>),
    Map(Box<Type>),
    /// The import path is `None` for the package's own types and the language's.
    Named(Option<String>, String),
}

/// The `// +name=value` comments before a declaration.
#[derive(Default)]
pub struct Markers(Vec<String>);

impl Markers {
    pub fn has(&self, name: &str) -> bool {
        self.0.iter().any(|marker| marker == name)
    }

    pub fn all(&self, name: &str) -> impl Iterator<Item = &str> {
        (self.0.iter()).filter_map(move |marker| marker.strip_prefix(name)?.strip_prefix('='))
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.all(name).next()
    }
}

impl Member {
    pub fn tag(&self, name: &str) -> Option<&str> {
        let (_, rest) = self.tags.split_once(&format!("{name}:\""))?;
        rest.split('"').next()
    }
}

impl Package {
    pub fn read(folder: &Path) -> Result<Self> {
        let mut package = Self::default();
        for entry in fs::read_dir(folder).with_context(|| folder.display().to_string())? {
            let name = entry?.file_name().to_string_lossy().into_owned();
            let is_wanted = name.ends_with(".go") && !name.starts_with("generated");
            if is_wanted && !name.ends_with("_test.go") {
                package.add(&fs::read_to_string(folder.join(name))?);
            }
        }
        Ok(package)
    }

    fn add(&mut self, source: &str) {
        let imports = imports(source);
        let (mut lines, mut markers) = (source.lines(), Markers::default());
        while let Some(line) = lines.next() {
            if markers.note(line) {
                continue;
            }
            let markers = std::mem::take(&mut markers);
            match line.split_whitespace().collect::<Vec<_>>()[..] {
                ["type", name, "struct", "{", ..] => {
                    let body = lines.by_ref().take_while(|line| *line != "}");
                    let body = Body::Struct(members(body, &imports));
                    (self.types).insert(name.into(), Declaration { markers, body });
                }
                ["type", name, "=", ty, ..] | ["type", name, ty, ..] => {
                    let body = match ty {
                        "struct{}" => Body::Struct(Vec::new()),
                        _ => Body::Alias(Type::parse(ty, &imports)),
                    };
                    (self.types).insert(name.into(), Declaration { markers, body });
                }
                ["func", _, receiver, method, ..] if receiver.ends_with(')') => {
                    let ty = receiver.trim_matches(['*', ')']).into();
                    let method = method.trim_end_matches("()").into();
                    let body = lines.next().unwrap_or_default().trim();
                    (self.returns).insert((ty, method), body.trim_start_matches("return ").into());
                }
                ["const", name, "=", text] | [name, _, "=", text, ..] if text.starts_with('"') => {
                    (self.constants).insert(name.into(), text.trim_matches('"').into());
                }
                _ => {}
            }
        }
    }
}

impl Markers {
    /// Whether the line is a comment or empty, and so may stand between a marker and its subject.
    fn note(&mut self, line: &str) -> bool {
        let line = line.trim();
        (self.0).extend(line.strip_prefix("// +").map(String::from));
        line.is_empty() || line.starts_with("//")
    }
}

/// Import paths by the name that the file gives them.
fn imports(source: &str) -> BTreeMap<&str, &str> {
    let head = source.lines().take_while(|line| !line.starts_with("type "));
    let import = |line| match Vec::from_iter(str::split_whitespace(line))[..] {
        [.., path] if !path.starts_with("\"k8s.io/") => None,
        [path] | ["import", path] => {
            let path = path.trim_matches('"');
            Some((path.rsplit('/').next()?, path))
        }
        [name, path] | ["import", name, path] => Some((name, path.trim_matches('"'))),
        _ => None,
    };
    head.filter_map(import).collect()
}

fn members<'a>(
    lines: impl Iterator<Item = &'a str>,
    imports: &BTreeMap<&str, &str>,
) -> Vec<Member> {
    let (mut members, mut markers) = (Vec::new(), Markers::default());
    for line in lines {
        if markers.note(line) {
            continue;
        }
        let markers = std::mem::take(&mut markers);
        let mut parts = line.split('`');
        let ty = parts.next().and_then(|it| it.split_whitespace().last());
        if let Some((ty, tags)) = ty.zip(parts.next()) {
            members.push(Member {
                ty: Type::parse(ty, imports),
                markers,
                tags: tags.into(),
            });
        }
    }
    members
}

impl Type {
    fn parse(text: &str, imports: &BTreeMap<&str, &str>) -> Self {
        let inner = |text| Box::new(Self::parse(text, imports));
        if let Some(target) = text.strip_prefix('*') {
            Self::Pointer(inner(target))
        } else if let Some(item) = text.strip_prefix("[]") {
            Self::List(inner(item))
        } else if let Some((_, value)) = text.strip_prefix("map[").and_then(|it| it.split_once(']'))
        {
            Self::Map(inner(value))
        } else if let Some((package, name)) = text.split_once('.') {
            let path = imports.get(package).unwrap_or(&package);
            Self::Named(Some((*path).into()), name.into())
        } else {
            Self::Named(None, text.into())
        }
    }
}

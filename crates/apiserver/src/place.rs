//! Where a walk stands. It lives on the stack, so a path is built only for a fault.

use std::fmt;

use holdfast_core::{FieldPath, Step};

#[derive(Clone, Copy)]
pub enum Place<'a> {
    Root,
    Field(&'a Place<'a>, &'a str),
    Key(&'a Place<'a>, &'a str),
    Index(&'a Place<'a>, usize),
}

impl<'a> Place<'a> {
    pub fn field(&'a self, name: &'a str) -> Self {
        Self::Field(self, name)
    }

    pub fn key(&'a self, key: &'a str) -> Self {
        Self::Key(self, key)
    }

    pub fn index(&'a self, index: usize) -> Self {
        Self::Index(self, index)
    }

    pub fn path(&self) -> FieldPath {
        match *self {
            Self::Root => FieldPath::default(),
            Self::Field(parent, name) => parent.path().field(name),
            Self::Key(parent, key) => parent.path().with(Step::Key(key.into())),
            Self::Index(parent, index) => parent.path().index(index),
        }
    }
}

impl From<&Place<'_>> for FieldPath {
    fn from(place: &Place<'_>) -> Self {
        place.path()
    }
}

impl fmt::Display for Place<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path().fmt(f)
    }
}

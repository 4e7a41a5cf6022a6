//! The policies that a server holds while their sources change.

use std::sync::Arc;

use super::PolicySet;

#[derive(Clone)]
pub struct Loaded {
    /// The last set that compiled.
    pub set: Arc<PolicySet>,
    /// Why the files as they are now don't.
    pub error: Option<String>,
}

//! The policies that a server holds while their sources change.

use std::sync::Arc;

use super::PolicySet;
use super::stored::Stored;

#[derive(Clone)]
pub struct Loaded {
    /// The last files that compiled, and the cluster's FieldPolicies in their last good forms.
    pub set: Arc<PolicySet>,
    /// Why the files as they are now don't compile.
    pub error: Option<String>,
    /// The cluster's FieldPolicies, if it serves the kind.
    pub stored: Option<Arc<[Stored]>>,
    /// The cluster has not answered yet, so the set may lack policies that are in force.
    pub is_partial: bool,
}

impl From<PolicySet> for Loaded {
    fn from(set: PolicySet) -> Self {
        Self {
            set: Arc::new(set),
            error: None,
            stored: None,
            is_partial: false,
        }
    }
}

//! FieldPolicy as a resource of the cluster.

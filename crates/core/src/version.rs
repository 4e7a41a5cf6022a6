//! Versions of Kubernetes.

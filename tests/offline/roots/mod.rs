//! Finding and rendering roots.

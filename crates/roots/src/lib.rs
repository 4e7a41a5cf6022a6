//! What each sync applies, rendered as its owner would.

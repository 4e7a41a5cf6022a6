//! What a merge changes, and what it destroys.

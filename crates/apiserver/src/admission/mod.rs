//! What the server refuses in the kinds that configure admission, one file a kind.

pub mod binding;
pub mod client;
pub mod expressions;
mod matching;
pub mod mutating_policy;
pub mod policy;
#[cfg(test)]
mod tests;
pub mod webhooks;

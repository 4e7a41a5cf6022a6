//! One module for each command: its flags, and turning them into plain options.

pub mod audit;
pub mod check;
pub mod crds;
pub mod dev;
pub mod explain;
mod flags;
pub mod init;
pub mod install;
pub mod lint;
pub mod manager;
pub mod render;
pub mod serve;
pub mod test;
pub mod uninstall;

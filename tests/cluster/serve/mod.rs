//! `holdfast serve` as a real process, and the faults that it must survive.

mod connection;
mod facts;
mod harness;
mod lifecycle;
mod limits;
mod protocol;
mod secrets;

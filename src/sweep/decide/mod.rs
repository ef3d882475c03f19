//! Decides each object's verdict, as a pure function of what was read. Only this folder can build a [`write::Write`].

mod blockers;
mod cluster_blockers;
mod dead_network;
pub mod decision;
mod explained;
mod gate;
mod hints;
pub mod holders;
mod keep;
pub mod life;
pub mod members;
mod name_in_use;
pub mod others;
pub mod partition;
mod traffic;
pub mod write;

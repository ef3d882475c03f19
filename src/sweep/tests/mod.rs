//! The engine against the in-memory AWS. Most tests say exactly which objects may be written to, so
//! that everything else in them is a look-alike that has to survive.

mod creators;
mod easily_missed;
mod endings;
mod harness;
mod in_the_way;
mod interfaces;
mod keep;
mod life;
mod look_alikes;
mod owner_tags;
mod phases;
mod pool;
mod preflight;
mod progress;
mod races;
mod relations;
mod reported_leftovers;
mod reported_wrong_deletions;
mod services;
mod settings;
mod shape;
mod successors;
mod traffic;
mod variables;
mod without_vpc;

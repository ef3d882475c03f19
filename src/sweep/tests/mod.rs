//! The engine against the in-memory AWS. Most tests say exactly which objects may be written to, so
//! that everything else in them is a look-alike that has to survive.

mod creators;
mod endings;
mod field_cases_go;
mod field_cases_stay;
mod harness;
mod interfaces;
mod keep;
mod outside;
mod overrides;
mod owner_tags;
mod phases;
mod preflight;
mod races;
mod relations;
mod services;
mod settings;
mod traffic;
mod traps_missed;
mod traps_wrong;

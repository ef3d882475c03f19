mod arguments;
mod guards;
mod identities;
mod rounds;
mod stages;
mod strays;
pub mod terraform;
mod watching;

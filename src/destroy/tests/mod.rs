mod arguments;
mod guards;
mod identities;
mod rounds;
mod stages;
mod strays;
mod terraform;
mod watching;

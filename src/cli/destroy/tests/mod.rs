mod arguments;
mod guards;
mod identities;
mod rounds;
mod strays;
mod terraform;
mod watching;

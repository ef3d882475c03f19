mod arguments;
mod watching;

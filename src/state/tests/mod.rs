mod check;
mod destroy_log;
mod managed;
mod plan;
mod properties;
mod read;
mod sample;
mod scope;

//! Mages' Chess: the server, a client, and a checker for other servers.

pub mod board;
pub mod check;
pub mod client;
pub mod protocol;
pub mod rules;
pub mod server;

//! Mages' Chess: the server, a client, and a checker for other servers.

pub mod check;
pub mod client;

//! The codec, the board reader and both games' rules, against simple sequential models. And the
//! manual, against the files that it quotes and links to.

#![cfg(all(feature = "games", unix, not(loom)))]

mod answers;
mod board_files;
mod links;
mod mages;
mod risk;
mod tour;
mod wire;

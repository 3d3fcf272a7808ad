//! The codec, the board reader and both games' rules, against simple sequential models. And the
//! guided tour, against the files that it quotes.

#![cfg(all(feature = "games", unix, not(loom)))]

mod answers;
mod board_files;
mod mages;
mod risk;
mod tour;
mod wire;

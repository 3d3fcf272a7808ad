//! The codec, the board reader and both games' rules, against simple sequential models.

#![cfg(all(feature = "games", not(loom)))]

mod board_files;
mod mages;
mod risk;
mod wire;

//! Standard output, standard error and the full screen, as every program uses them.

pub mod console;
pub mod number;
pub mod palette;
pub mod screen;
pub mod spool;
pub mod streams;

mod escaped;
mod keys;
mod tty;

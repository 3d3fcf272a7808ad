//! The console, the clock and the terminal, as every program uses them.

pub mod console;
pub mod screen;
pub mod stop;

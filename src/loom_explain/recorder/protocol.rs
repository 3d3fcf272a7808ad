//! How a driver talks to the process that runs a test: by variables one way, and by lines on stdout
//! the other.
//!
//! A line starts with [`PREFIX`], and has fields between tabs. A step's are its thread, place, object,
//! ordering and action, the last three as `Debug` prints them.
//!
//! | Line | Meaning |
//! |---|---|
//! | `model BOUND` | A model has begun, with this bound on preemptions. |
//! | `reached STEP` | An ordering above Relaxed has run for the first time. |
//! | `step STEP`, `begun STEP`, `setup COUNT`, `name THREAD NAME` | The parts of a trace. |
//! | `message TEXT` | One line of a panic's message. |
//! | `failed BOUND PLACE`, `shown BOUND` | The trace is complete. It ends in a panic, or where the model chose. |

/// Asks for a search: [`AS_WRITTEN`] or [`SIMPLEST`]. Without it nothing is recorded.
pub const SEARCH: &str = "LOOM_EXPLAIN_SEARCH";
/// One search, within the model's own bounds.
pub const AS_WRITTEN: &str = "as written";
/// Searches with rising bounds, so that the first failure is the simplest.
pub const SIMPLEST: &str = "simplest";
/// Lowers the bound at which [`SIMPLEST`] ends.
pub const PREEMPTIONS: &str = "LOOM_EXPLAIN_PREEMPTIONS";
/// Ends the process at the first panic in a model, even one that would have been caught.
pub const STOP: &str = "LOOM_EXPLAIN_STOP";
/// `POSITION WRITTEN WEAKER FILE:LINE:COLUMN` gives that call another ordering.
pub const WEAKEN: &str = "LOOM_EXPLAIN_WEAKEN";

pub const PREFIX: &str = "@loom-explain\t";

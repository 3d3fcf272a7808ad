//! One contender on one shape of work, and the groups of such cases.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{process, thread};

/// A case that overruns its slice by this much has hung.
const LONGEST_OVERRUN: Duration = Duration::from_secs(60);

/// What one slice measured. Each name ends in its unit.
pub struct Figures(pub BTreeMap<String, f64>);

impl Figures {
    pub fn one(name: &str, value: f64) -> Self {
        Self(BTreeMap::new()).and(name, value)
    }

    /// The figure `ns`: wall time per operation, over all threads.
    pub fn per_operation(time: Duration, operations: u64) -> Self {
        Self::one("ns", time.as_nanos() as f64 / operations as f64)
    }

    pub fn and(mut self, name: &str, value: f64) -> Self {
        assert!(value.is_finite(), "{name} is {value}");
        self.0.insert(name.into(), value);
        self
    }
}

#[derive(Clone)]
pub struct Case {
    pub group: &'static str,
    pub contender: String,
    pub shape: String,
    work: Rc<dyn Fn(Duration) -> Figures>,
}

impl Case {
    pub fn name(&self) -> String {
        format!("{}/{}/{}", self.group, self.contender, self.shape)
    }

    /// Sets the work up afresh, runs it for about `slice`, and checks it. If it hangs, this names
    /// the case and ends the process.
    pub fn run(&self, slice: Duration) -> Figures {
        let (running, ended) = mpsc::channel::<()>();
        let name = self.name();
        thread::scope(|scope| {
            scope.spawn(move || {
                if ended.recv_timeout(slice + LONGEST_OVERRUN) == Err(RecvTimeoutError::Timeout) {
                    eprintln!("{name} did not finish");
                    process::exit(1);
                }
            });
            let _running = running;
            (self.work)(slice)
        })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// A structure's throughput. The race adds a second copy of the first contender, to show the
    /// noise.
    Throughput,
    /// Anything else.
    Behaviour,
    /// As `Behaviour`, in a process that may use only one core.
    OneCore,
}

pub struct Group {
    pub name: &'static str,
    pub kind: Kind,
    pub rounds: u32,
    /// How long each case runs in each round.
    pub slice: Duration,
    /// The cases of one shape are adjacent.
    pub cases: Vec<Case>,
}

impl Group {
    pub fn new(name: &'static str, kind: Kind, rounds: u32, slice_ms: u64) -> Self {
        Self { name, kind, rounds, slice: Duration::from_millis(slice_ms), cases: Vec::new() }
    }

    pub fn add(
        &mut self,
        contender: &str,
        shape: &str,
        work: impl Fn(Duration) -> Figures + 'static,
    ) {
        let (contender, shape) = (contender.into(), shape.into());
        self.cases.push(Case { group: self.name, contender, shape, work: Rc::new(work) });
    }
}

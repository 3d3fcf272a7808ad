//! The server under test, and one try of one case on it.

use std::cell::{Cell, RefCell};
use std::ffi::OsString;
use std::sync::OnceLock;
use std::time::Duration;

use super::failure::Finding;
use super::lines::Wording;
use super::sanitizer::Reports;

/// A server's command, and what the checker has learnt about its habits.
#[derive(Default)]
pub struct Server {
    pub command: Vec<OsString>,
    pub start_timeout: Duration,
    /// The finding, if its first start timed out. Then nobody waits for a second start.
    pub first_start: OnceLock<Option<Finding>>,
    pub is_sanitized: OnceLock<bool>,
    pub wording: Wording,
    pub reads_host_order: OnceLock<()>,
    pub omits_caster: OnceLock<()>,
    /// Stage 2 doesn't say whether stage 1's exit after four messages still holds, so this is fair.
    pub ends_after_four: OnceLock<()>,
    /// The number of messages after which it stops receiving, where that is a fault.
    pub message_limit: OnceLock<usize>,
    /// What the players hold after a wrong first tick, or `None` if the income is not steady.
    pub wrong_pouches: OnceLock<Option<[u16; 2]>>,
}

/// What one try of a case has found.
#[derive(Default)]
pub struct CaseResult {
    /// Fair readings of the statement that differ from those of `sop-mages`.
    pub notes: Vec<String>,
    /// The faults that did not stop the case: tolerated ones, and the sanitizers' reports.
    pub findings: Vec<Finding>,
    /// The fault that stopped it.
    pub fatal: Option<Finding>,
    /// A fair choice left no way to try the case. A note says which.
    pub untried: bool,
}

impl CaseResult {
    pub fn all_findings(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().chain(&self.fatal)
    }

    pub fn has_report(&self) -> bool {
        self.findings.iter().any(|finding| finding.is_report)
    }
}

/// One try of one case. It collects what its trials notice on the way.
pub struct Attempt<'a> {
    pub server: &'a Server,
    pub stage: u8,
    pub reports: Reports,
    pub result: RefCell<CaseResult>,
    /// The longest time for which the checker itself was kept from running.
    pub longest_stall: Cell<Duration>,
    /// The case measures time, so a stall could also hide a fault.
    pub measures_time: Cell<bool>,
}

impl<'a> Attempt<'a> {
    pub fn new(server: &'a Server, stage: u8) -> Self {
        let (result, longest_stall, measures_time) = Default::default();
        Self { server, stage, reports: Reports::All, result, longest_stall, measures_time }
    }

    pub fn note_if(&self, differs: bool, note: &str) {
        let notes = &mut self.result.borrow_mut().notes;
        if differs && !notes.iter().any(|known| known == note) {
            notes.push(note.into());
        }
    }

    /// Keeps a finding, unless one with the same cause is kept already.
    pub fn keep(&self, finding: Finding) {
        let findings = &mut self.result.borrow_mut().findings;
        if findings.iter().all(|known| known.cause != finding.cause) {
            findings.push(finding);
        }
    }
}

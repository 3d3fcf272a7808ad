//! Every published comparison. Each structure's strongest rivals come first.

use super::ratios::{Comparison, Outcome};
use super::rounds::{Crossing, Race, TWIN};

/// A set of contenders, and what to call it.
type Rivals = (&'static str, &'static [&'static str]);

pub const CHANNELS: Rivals = (
    "the best channel",
    &[
        "crossfire",
        "crossfire-mpsc",
        "crossfire-spsc",
        "kanal",
        "crossbeam",
        "fibre",
        "fibre-mpsc",
        "parkring",
        "parkring-scq",
        "flume",
        "std",
    ],
);
const ASYNC_CHANNELS: Rivals = (
    "the best async channel",
    &[
        "crossfire",
        "crossfire-mpsc",
        "kanal",
        "flume",
        "async-channel",
        "rapidfire",
        "rapidfire-mpsc",
        "tokio",
        "tachyonix",
    ],
);
const CROSSBEAM: Rivals = ("crossbeam-channel", &["crossbeam"]);
const TOKIO: Rivals = ("tokio's mpsc", &["tokio"]);
const MUTEX: Rivals = ("the best mutex", &["mutex-std", "mutex-parking_lot"]);
const MUTEX_QUEUE: Rivals = ("a mutex queue", MUTEX.1);
const SPINNING_QUEUE: Rivals =
    ("a spinning mutex queue", &["mutex-std-spin", "mutex-parking_lot-spin"]);
const ONE_MUTEX: Rivals = ("one mutex", MUTEX.1);
const PER_VERTEX: Rivals = ("one RwLock per vertex", &["rwlock-std", "rwlock-parking_lot"]);
const PER_FIELD: Rivals = ("one mutex per field", &["per-field-std", "per-field-parking_lot"]);
const FIELD_LOCKS: Rivals = (
    "the best lock",
    &["per-field-std", "per-field-parking_lot", "mutex-std", "mutex-parking_lot"],
);
const CELLS: Rivals = ("arc-swap or left-right", &["arc-swap", "arc-swap-cache", "left-right"]);
const LOCKS: Rivals = (
    "the best lock",
    &[
        "rwlock-std",
        "rwlock-parking_lot",
        "mutex-std",
        "mutex-parking_lot",
        "mutex-std-pause",
        "mutex-parking_lot-pause",
    ],
);

/// A group, or some of its shapes.
#[derive(Clone, Copy)]
struct Work {
    group: &'static str,
    name: &'static str,
    shapes: &'static [&'static str],
    figure: &'static str,
}

impl Work {
    fn all(group: &'static str, name: &'static str) -> Self {
        Self { group, name, shapes: &[""], figure: "ns" }
    }

    fn only(self, name: &'static str, shapes: &'static [&'static str]) -> Self {
        Self { name, shapes, ..self }
    }

    fn compare(self, ours: &'static str, (against, rivals): Rivals) -> Comparison {
        let Self { group, name: work, shapes, figure } = self;
        Comparison { group, ours, rivals, against, figure, shapes, work }
    }
}

impl Comparison {
    pub fn is_noise(self) -> bool {
        self.rivals[0].ends_with(TWIN)
    }
}

/// The outcome of each comparison that `race` has the contenders for.
pub fn outcomes(race: &Race) -> Vec<Outcome<'_>> {
    all().into_iter().filter_map(|comparison| comparison.outcome(race, Crossing::Any)).collect()
}

pub fn all() -> Vec<Comparison> {
    [channels(), graphs(), small_structures(), noise()].concat()
}

fn channels() -> Vec<Comparison> {
    let pipelines = Work::all("pipeline", "pipelines and fan-in");
    let saturated = Work::all("channel", "saturated");
    let quiet =
        Work { figure: "cpu_us", ..Work::all("quiet", "CPU time at 1,000 messages per second") };
    let mut works = vec![
        (pipelines, CHANNELS),
        (Work::all("round-trip", "round trips on open channels"), CHANNELS),
        (Work::all("reply-channel", "a reply channel per request"), CHANNELS),
        (Work::all("tasks-one-thread", "tasks on one thread"), ASYNC_CHANNELS),
        (Work::all("tasks-many-threads", "tasks on many threads"), ASYNC_CHANNELS),
        (saturated, CHANNELS),
        (Work::all("crowded", "beside busy threads"), CHANNELS),
        (Work::all("one-thread", "one thread"), CHANNELS),
        (quiet, MUTEX_QUEUE),
    ];
    if cfg!(target_os = "linux") {
        works.push((Work::all("one-core", "on one core"), CHANNELS));
    }
    let both =
        |(work, rivals): (Work, _)| ["bounded", "lock_free"].map(|c| work.compare(c, rivals));
    let mut all: Vec<_> = works.into_iter().flat_map(both).collect();
    let (rendezvous, no_limit) =
        (Work::all("rendezvous", "a capacity of zero"), Work::all("unbounded", "no limit"));
    all.extend([
        pipelines.compare("bounded", CROSSBEAM),
        Work::all("tasks-many-threads", "tasks on many threads").compare("bounded", TOKIO),
        Work::all("streams", "a pool of idle streams").compare("bounded", ASYNC_CHANNELS),
        Work::all("select", "select").compare("bounded", CROSSBEAM),
        rendezvous.compare("bounded", CHANNELS),
        rendezvous.compare("bounded", CROSSBEAM),
        no_limit.compare("unbounded", CHANNELS),
        no_limit.compare("unbounded", CROSSBEAM),
        saturated.only("saturated, 1 to 1", &["1to1"]).compare("bounded", ("rtrb", &["rtrb"])),
        saturated.compare("bounded-batch", ("single receives", &["bounded"])),
        saturated.compare("lock_free", ("ScqQueue", &["parkring-scq"])),
        pipelines.compare("queue", CHANNELS),
        saturated.compare("queue", CHANNELS),
        saturated.compare("queue", SPINNING_QUEUE),
        saturated.compare("queue-park", MUTEX_QUEUE),
    ]);
    all
}

fn graphs() -> Vec<Comparison> {
    let graph = Work::all("graph-lock", "");
    let (torus, hubs) = (graph.only("a torus", &["torus"]), graph.only("hubs", &["hubs"]));
    let captures = Work::all("territory-captures", "per capture");
    let attempts = Work::all("territory-attempts", "per attempt");
    let extremes = Work::all("territory-extremes", "");
    let watched = Work::all("territory-watched", "beside snapshots");
    vec![
        torus.compare("graph_lock", PER_VERTEX),
        torus.compare("graph_lock", ONE_MUTEX),
        hubs.compare("graph_lock", PER_VERTEX),
        hubs.compare("graph_lock", ONE_MUTEX),
        captures.compare("territory", PER_FIELD),
        captures.compare("territory", ONE_MUTEX),
        attempts.compare("territory", PER_FIELD),
        attempts.compare("territory", ONE_MUTEX),
        extremes.only("one thread", &["1-thread"]).compare("territory", FIELD_LOCKS),
        extremes.only("a small board", &["24x24"]).compare("territory", FIELD_LOCKS),
        Work::all("territory-slow", "moves that sleep").compare("territory", FIELD_LOCKS),
        watched.compare("territory", FIELD_LOCKS),
        watched.compare("territory", ("itself, with no snapshots", &["territory-unwatched"])),
    ]
}

fn small_structures() -> Vec<Comparison> {
    let board = Work::all("cow-cell", "").only("95% reads", &["reads95-2", "reads95-8"]);
    let roster = Work::all("roster", "").only("reads", &["threads"]);
    let pouches = Work::all("pouches", "").only("saturated", &["threads-0"]);
    let server = Work::all("server", "answered casts");
    vec![
        board.compare("cow_cell", CELLS),
        board.compare("cow_cell", LOCKS),
        board.only("one thread", &["1-thread"]).compare("cow_cell", LOCKS),
        board.only("only spells", &["reads0"]).compare("cow_cell", LOCKS),
        roster.compare("roster", LOCKS),
        roster.only("one thread", &["1-thread"]).compare("roster", LOCKS),
        pouches.compare("pouches", LOCKS),
        pouches.compare("pouches", ("a mutex with no pause", MUTEX.1)),
        pouches.only("work between payments", &["100-steps"]).compare("pouches", LOCKS),
        pouches.only("one thread", &["1-thread"]).compare("pouches", LOCKS),
        server.compare("server", ("one hand-off", &["hand-off"])),
        server.compare("server", ("an echo loop", &["echo"])),
    ]
}

fn noise() -> Vec<Comparison> {
    let twins: [(_, _, &[_]); 11] = [
        ("channel", "bounded", &["bounded-again"]),
        ("select", "bounded", &["bounded-again"]),
        ("unbounded", "unbounded", &["unbounded-again"]),
        ("rendezvous", "bounded", &["bounded-again"]),
        ("graph-lock", "graph_lock", &["graph_lock-again"]),
        ("territory-captures", "territory", &["territory-again"]),
        ("territory-attempts", "territory", &["territory-again"]),
        ("cow-cell", "cow_cell", &["cow_cell-again"]),
        ("roster", "roster", &["roster-again"]),
        ("pouches", "pouches", &["pouches-again"]),
        ("server", "server", &["server-again"]),
    ];
    twins
        .map(|(group, ours, twin)| Work::all(group, "noise").compare(ours, ("itself", twin)))
        .into()
}

//! Every published comparison, with its aims. Each structure's strongest rivals come first.

use super::ratios::{Comparison, Outcome};
use super::rounds::{Race, TWIN};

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
const MUTEX: Rivals = ("the best mutex", &["mutex-std", "mutex-parking_lot"]);
const MUTEX_QUEUE: Rivals = ("a mutex queue", MUTEX.1);
const SPINNING_QUEUE: Rivals =
    ("a spinning mutex queue", &["mutex-std-spin", "mutex-parking_lot-spin"]);
const ONE_MUTEX: Rivals = ("one mutex", MUTEX.1);
const PER_VERTEX: Rivals = ("an RwLock per vertex", &["rwlock-std", "rwlock-parking_lot"]);
const PER_FIELD: Rivals = ("a mutex per field", &["per-field-std", "per-field-parking_lot"]);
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
        Comparison {
            group,
            ours,
            rivals,
            against,
            figure,
            shapes,
            work,
            mean_aim: None,
            worst_aim: None,
            aims_on_slow_lines: None,
        }
    }
}

impl Comparison {
    fn aim(self, mean: f64, worst: impl Into<Option<f64>>) -> Self {
        Self { mean_aim: Some(mean), worst_aim: worst.into(), ..self }
    }

    fn on_slow_lines(self, mean: f64, worst: f64) -> Self {
        Self { aims_on_slow_lines: Some([mean, worst]), ..self }
    }

    pub fn is_noise(self) -> bool {
        self.rivals[0].ends_with(TWIN)
    }
}

/// The outcome of each comparison that `race` has the contenders for.
pub fn outcomes(race: &Race) -> Vec<Outcome<'_>> {
    all().into_iter().filter_map(|comparison| comparison.outcome(race)).collect()
}

pub fn all() -> Vec<Comparison> {
    [channels(), tasks_and_capacities(), graphs(), small_structures(), noise()].concat()
}

fn channels() -> Vec<Comparison> {
    let pipelines = Work::all("pipeline", "pipelines and fan-in");
    let round_trips = Work::all("round-trip", "round trips");
    let saturated = Work::all("channel", "saturated");
    let quiet = Work { figure: "cpu_us", ..Work::all("quiet", "CPU time at 1,000 a second") };
    let mut all = vec![
        pipelines.compare("bounded", CHANNELS).aim(1.0, 0.85),
        pipelines.compare("lock_free", CHANNELS).aim(0.95, 0.85),
        round_trips.compare("bounded", CHANNELS).aim(1.1, None),
        round_trips.compare("lock_free", CHANNELS).aim(0.9, None),
        saturated.compare("bounded", CHANNELS).aim(2.0, 1.2).on_slow_lines(1.5, 1.0),
        saturated.compare("lock_free", CHANNELS).aim(1.3, 0.9).on_slow_lines(0.9, 0.6),
        saturated.compare("lock_free", ("ScqQueue", &["parkring-scq"])).aim(3.0, None),
        saturated.compare("bounded-batch", ("single receives", &["bounded"])).aim(1.0, None),
        // At most 1.25 times the CPU time.
        quiet.compare("bounded", MUTEX_QUEUE).aim(0.8, None),
        quiet.compare("lock_free", MUTEX_QUEUE).aim(0.8, None),
        pipelines.compare("queue", CHANNELS),
        saturated.compare("queue", CHANNELS),
        saturated.compare("queue", SPINNING_QUEUE),
        saturated.compare("queue", MUTEX_QUEUE),
        saturated.compare("queue-park", CHANNELS),
        saturated.compare("queue-park", MUTEX_QUEUE),
        saturated.only("saturated, 1 to 1", &["1to1"]).compare("bounded", ("rtrb", &["rtrb"])),
    ];
    if cfg!(target_os = "linux") {
        let one_core = Work::all("one-core", "on one core");
        all.push(one_core.compare("bounded", CHANNELS).aim(0.85, None));
        all.push(one_core.compare("lock_free", CHANNELS).aim(0.75, None));
    }
    for work in [
        Work::all("reply-channel", "a reply channel per request"),
        Work::all("crowded", "beside busy threads"),
        Work::all("one-thread", "one thread"),
    ] {
        all.extend(["bounded", "lock_free"].map(|ours| work.compare(ours, CHANNELS)));
    }
    all
}

fn tasks_and_capacities() -> Vec<Comparison> {
    let rendezvous = Work::all("rendezvous", "a capacity of zero");
    let mut all = vec![
        Work::all("select", "select").compare("bounded", CROSSBEAM).aim(1.5, None),
        Work::all("unbounded", "no limit").compare("unbounded", CHANNELS).aim(1.5, 1.0),
        rendezvous.compare("bounded", CROSSBEAM).aim(1.0, None),
        rendezvous.compare("bounded", ("kanal", &["kanal"])),
        Work::all("unbounded", "no limit").compare("unbounded", CROSSBEAM),
        Work::all("pipeline", "pipelines and fan-in").compare("bounded", CROSSBEAM),
    ];
    for tasks in [
        Work::all("tasks-one-thread", "tasks on one thread"),
        Work::all("tasks-many-threads", "tasks on many threads"),
    ] {
        all.push(tasks.compare("bounded", ASYNC_CHANNELS).aim(1.2, 0.85));
        all.push(tasks.compare("lock_free", ASYNC_CHANNELS).aim(1.0, None));
        all.push(tasks.compare("bounded", ("flume or async-channel", &["flume", "async-channel"])));
        all.push(tasks.compare("bounded", ("tokio's mpsc", &["tokio"])));
    }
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
        torus.compare("graph_lock", PER_VERTEX).aim(3.0, 1.5),
        torus.compare("graph_lock", ONE_MUTEX),
        hubs.compare("graph_lock", PER_VERTEX),
        hubs.compare("graph_lock", ONE_MUTEX),
        captures.compare("territory", PER_FIELD).aim(2.0, 1.2),
        captures.compare("territory", ONE_MUTEX).aim(2.0, 1.2),
        attempts.compare("territory", PER_FIELD).aim(2.0, 1.2),
        attempts.compare("territory", ONE_MUTEX).aim(2.0, 1.2),
        extremes.only("one thread", &["1-thread"]).compare("territory", FIELD_LOCKS),
        extremes.only("a small board", &["24x24"]).compare("territory", FIELD_LOCKS),
        Work::all("territory-slow", "moves that sleep").compare("territory", FIELD_LOCKS),
        watched.compare("territory", FIELD_LOCKS),
        watched.compare("territory", ("itself, unwatched", &["territory-unwatched"])),
    ]
}

fn small_structures() -> Vec<Comparison> {
    let board = Work::all("cow-cell", "").only("95% reads", &["reads95-2", "reads95-8"]);
    let roster = Work::all("roster", "").only("reads", &["threads"]);
    let pouches = Work::all("pouches", "").only("saturated", &["threads-0"]);
    let server = Work::all("server", "answered casts");
    vec![
        board.compare("cow_cell", CELLS).aim(1.0, None),
        board.compare("cow_cell", LOCKS).aim(2.0, None),
        board.only("one thread", &["1-thread"]).compare("cow_cell", LOCKS),
        board.only("only spells", &["reads0"]).compare("cow_cell", LOCKS),
        roster.compare("roster", LOCKS).aim(1.5, 1.0),
        roster.only("one thread", &["1-thread"]).compare("roster", LOCKS),
        pouches.compare("pouches", LOCKS).aim(1.5, 1.0),
        pouches.compare("pouches", ("a mutex with no pause", MUTEX.1)),
        pouches.only("work between payments", &["100-steps"]).compare("pouches", LOCKS),
        pouches.only("one thread", &["1-thread"]).compare("pouches", LOCKS),
        server.compare("server", ("one hand-off", &["hand-off"])).aim(0.9, None),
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

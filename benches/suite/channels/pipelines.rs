//! Programs whose threads compute between their calls, with more threads than two cores can run.

use std::iter::{once, repeat_with};
use std::sync::atomic::{AtomicUsize, Ordering::AcqRel};
use std::thread;
use std::time::Duration;

use super::contenders::{Contender, general};
use super::ends::{END, Layout, Tally};
use crate::suite::case::{Figures, Group, Kind};
use crate::suite::threads::{Job, compute, run_for};

/// One step of a pipeline: how many threads run it, and whether they compute.
#[derive(Clone, Copy)]
enum Stage {
    Working(usize),
    Idle(usize),
}

use Stage::{Idle, Working};

const PIPELINES: [(&str, &[Stage]); 4] = [
    ("workers", &[Idle(1), Working(2), Idle(1)]),
    ("stages", &[Working(1); 4]),
    ("fan-in", &[Idle(8), Working(1)]),
    ("gather", &[Working(4), Idle(1)]),
];

impl Stage {
    fn threads(self) -> usize {
        let (Working(threads) | Idle(threads)) = self;
        threads
    }

    #[inline]
    fn apply(self, input: u64, steps: u32) -> u64 {
        // The shift keeps a result from being taken for `END`.
        if let Working(_) = self { compute(input, steps) >> 1 } else { input }
    }
}

pub fn group() -> Group {
    let mut group = Group::new("pipeline", Kind::Behaviour, 9, 40);
    for (name, stages) in PIPELINES {
        for (capacity, steps) in [(16, 100), (16, 1000), (1024, 100), (1024, 1000)] {
            let shape = format!("{name}-cap{capacity}-{steps}-steps");
            let widest = stages[1..].iter().map(|stage| stage.threads()).max().unwrap();
            let senders = stages[..stages.len() - 1].iter().map(|stage| stage.threads());
            for contender in general::<1>(Layout::new(capacity, senders.max().unwrap(), widest)) {
                let work = move |slice| pipeline(contender, stages, capacity, steps, slice);
                group.add(contender.name, &shape, work);
            }
            group.add("limit", &shape, move |slice| limit(stages, steps, slice));
        }
    }
    group
}

/// The pipeline's work with no channel, on as many cores as its working threads can use.
fn limit(stages: &[Stage], steps: u32, slice: Duration) -> Figures {
    let working = || stages.iter().filter(|stage| matches!(stage, Working(_)));
    let cores = thread::available_parallelism().unwrap().get();
    let threads = working().map(|stage| stage.threads()).sum::<usize>().min(cores);
    let job = |_| -> Job<'_, _> {
        let mut values = 0..;
        Box::new(move |stop| stop.repeat(|| _ = compute(values.next().unwrap(), steps)))
    };
    let (time, counts) = run_for(slice, (0..threads).map(job));
    Figures::per_operation(time * working().count() as u32, counts.iter().sum())
}

/// A working stage computes `steps` per item.
fn pipeline(
    contender: Contender,
    stages: &[Stage],
    capacity: usize,
    steps: u32,
    slice: Duration,
) -> Figures {
    let open = |pair: &[Stage]| Layout::new(capacity, pair[0].threads(), pair[1].threads());
    let mut links: Vec<_> = stages.windows(2).map(|pair| contender.open(open(pair))).collect();
    let (outputs, inputs): (Vec<_>, Vec<_>) =
        links.iter_mut().map(|link| (link.senders.iter_mut(), link.receivers.iter_mut())).unzip();
    let inputs = once(None).chain(inputs.into_iter().map(Some));
    let outputs = outputs.into_iter().map(Some).chain([None]);
    let running: Vec<_> = stages.iter().map(|stage| AtomicUsize::new(stage.threads())).collect();

    let mut jobs: Vec<Job<'_, _>> = Vec::new();
    for (index, (mut inputs, mut outputs)) in inputs.zip(outputs).enumerate() {
        let (stage, running) = (stages[index], &running[index]);
        let followers = stages.get(index + 1).map_or(0, |next| next.threads());
        for _ in 0..stage.threads() {
            let input = inputs.as_mut().and_then(Iterator::next);
            let mut output = outputs.as_mut().and_then(Iterator::next);
            jobs.push(Box::new(move |stop| {
                let (mut received, mut sent) = (Tally::default(), Tally::default());
                let mut handle = |value| {
                    let result = stage.apply(value, steps);
                    output.iter_mut().for_each(|output| output.send(result));
                    received.add(value);
                    sent.add(result);
                };
                if let Some(input) = input {
                    repeat_with(|| input.recv()).take_while(|&value| value != END).for_each(handle);
                } else {
                    let mut values = 0..;
                    stop.repeat(|| handle(values.next().unwrap()));
                }
                if running.fetch_sub(1, AcqRel) == 1 {
                    (0..followers).for_each(|_| output.as_mut().unwrap().send(END));
                }
                (index, received, sent)
            }));
        }
    }
    let (time, tallies) = run_for(slice, jobs);
    let of_stage = |index| tallies.iter().filter(move |tally| tally.0 == index);
    let received = |index| of_stage(index).map(|tally| &tally.1).sum::<Tally>();
    for index in 1..stages.len() {
        assert_eq!(received(index), of_stage(index - 1).map(|tally| &tally.2).sum());
    }
    Figures::per_operation(time, received(stages.len() - 1).count)
}

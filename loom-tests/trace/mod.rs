//! Prints the execution in which a model fails, in place of a panic.
//!
//! `cargo explain` turns this on through the variables in `protocol`. Loom can't unwind out of a
//! failed execution cleanly, so the panic hook prints the trace and ends the process.

mod edge;
mod execution;
mod failure;
mod json;
mod names;
mod protocol;
mod shorten;
#[allow(dead_code, reason = "`cargo explain` shares this file, and uses the rest")]
mod sites;
#[allow(dead_code, reason = "`cargo explain` shares this file, and uses the rest")]
mod source;
mod table;
mod tests;

use std::cell::Cell;
use std::io::{self, Write};
use std::path::Path;
use std::sync::LazyLock;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use std::{env, panic, process, thread};

use lockfree_games::sync::shim::trace::{self, Trace};
use lockfree_games::sync::shim::weaken::{WEAKENING, Weakening};
use loom::model::Builder;

use execution::Execution;
use failure::Ending;
use json::Bounds;
use names::Names;
use table::Citing;

/// Past this many preemptions or old reads, the search stops raising its limit one by one.
const STEPWISE: usize = 5;

std::thread_local! {
    /// The bounds of the search that is running, if one is.
    static PREEMPTIONS: Cell<Option<Bounds>> = const { Cell::new(None) };
}

/// Whether the environment asks for a trace. The first call makes the weakening that it names.
pub fn is_wanted() -> bool {
    static WANTED: LazyLock<bool> = LazyLock::new(|| {
        let weakening = env::var(protocol::WEAKEN).ok();
        let wanted = weakening.is_some() || env::var_os(protocol::TRACE).is_some();
        weakening.inspect(|request| weaken(request));
        if wanted {
            print_failures();
        }
        wanted
    });
    *WANTED
}

/// Looks for a failure with no preemption, then with one, and so on. At each bound it first lets no
/// load read an old value, then one. So the first failure needs all that it has of both.
pub fn simplest_first(mut builder: Builder, check: impl Fn(&Builder)) {
    let limit = env::var(protocol::PREEMPTIONS).ok().map(|limit| limit.parse().unwrap());
    let last = builder.preemption_bound.into_iter().chain(limit).min().unwrap_or(usize::MAX);
    let model = builder.preemption_bound;
    builder.location = true;
    for bound in (0..last.min(STEPWISE)).chain([last]) {
        builder.preemption_bound = (bound != usize::MAX).then_some(bound);
        PREEMPTIONS.set(Some(Bounds { search: builder.preemption_bound, model }));
        for old_reads in (0..STEPWISE).chain([usize::MAX]) {
            trace::start_recording(old_reads);
            check(&builder);
            if !trace::limit_reached() {
                break;
            }
        }
    }
    PREEMPTIONS.take();
}

/// If a trace is wanted, prints the execution so far and ends the process.
pub fn show(conclusion: impl FnOnce(&Names) -> String + Send + 'static) {
    if is_wanted() {
        print_and_exit(protocol::SHOWN, |_, names| Ending::unmarked(conclusion(names)));
    }
}

fn weaken(request: &str) {
    let sites = sites::in_folder(Path::new("src/sync"));
    let name = request.rsplit(' ').next().unwrap_or_default();
    let matches =
        |site: &&sites::Site| site.choices().contains(&name) && site.request(name) == request;
    let Some(site) = sites.iter().find(matches) else {
        let message = format!("error: {}='{request}' matches no site.", protocol::WEAKEN);
        let _ = writeln!(io::stderr(), "{message} `cargo explain` lists them by name.");
        process::exit(2);
    };
    let named = |ordering: &_| format!("{ordering:?}") == name;
    let weaker = [Relaxed, Acquire, Release, AcqRel, SeqCst].into_iter().find(named).unwrap();
    WEAKENING.set(Weakening { place: site.place(), position: site.position, weaker }).unwrap();
}

fn print_failures() {
    let usual = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        if PREEMPTIONS.get().is_none() {
            return usual(panic);
        }
        let payload = panic.payload();
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let message = text.or(payload.downcast_ref().copied()).unwrap_or_default().to_owned();
        let place = panic.location().map(|at| (at.file().to_owned(), at.line()));
        print_and_exit(protocol::FAILED, move |trace, names| {
            Ending::of_panic(trace, names, &message, place)
        });
    }));
}

fn print_and_exit(
    status: i32,
    ending: impl FnOnce(&mut Trace, &Names) -> Ending + Send + 'static,
) -> ! {
    let (mut trace, bounds) = (trace::recorded(), PREEMPTIONS.get().unwrap_or_default());
    // Loom's threads have small stacks.
    let printer = thread::spawn(move || {
        let names = Names::new(&trace, &env::var(protocol::TRACE).unwrap_or_default());
        let ending = ending(&mut trace, &names);
        let execution = Execution::new(&trace, &names, ending);
        let text = if env::var_os(protocol::JSON).is_some() {
            let recording = json::recording(&execution, &names, bounds);
            format!("{}{recording}\n", protocol::JSON_HEADING)
        } else {
            let bound = bounds.search.map_or("none".into(), |bound| bound.to_string());
            let table = table::draw(&execution, Citing::Lines);
            format!("Found with a preemption bound of {bound}\n{table}")
        };
        // Unlike `println!`, this gets past the test harness.
        write!(io::stdout(), "\n{text}")
    });
    process::exit(if matches!(printer.join(), Ok(Ok(()))) { status } else { 1 })
}

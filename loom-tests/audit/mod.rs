//! The ordering audit: weakens each ordering in `src/sync`, one at a time, and reports the model
//! that notices. It needs only one build, because it reruns this program with `LOOM_WEAKEN` set.

mod sites;

use std::path::Path;
use std::process::{Command, Output};
use std::sync::Mutex;
use std::thread;
use std::time::Instant;

use lockfree_games::sync::shim::WEAKEN;
use sites::Mutant;

/// Orderings that are needed though loom can't show it: the file, the function and the reason.
const BEYOND_LOOM: &[(&str, &str, &str)] = &[(
    "territory/cell.rs",
    "acquire",
    "the language lets the SeqCst order disagree with a weaker read of a SeqCst write, but the \
     shim takes the order of execution for it",
)];

#[test]
#[ignore = "run it with: cargo test --test models audit -- --ignored --nocapture"]
fn every_weakened_ordering_is_caught() {
    let mutants = sites::in_folder(Path::new("src/sync"));
    let models = sound_models();
    let (mut caught, mut unexplained) = (0, 0);
    for mutant in &mutants {
        let structure = mutant.file.iter().nth(2).map(Path::new).and_then(Path::file_stem).unwrap();
        let prefix = format!("{}::", structure.display());
        let (own, others): (Vec<_>, Vec<_>) =
            models.iter().partition(|model| model.starts_with(&prefix));
        let others = others.into_iter().filter(|_| excuse(mutant).is_none());
        println!("{mutant}");
        if let Some(model) =
            own.into_iter().chain(others).find(|model| !passes(model, Some(mutant)))
        {
            println!("    caught by {model}");
            caught += 1;
        } else if let Some(reason) = excuse(mutant) {
            println!("    survived, beyond loom: {reason}");
        } else {
            println!("    SURVIVED {WEAKEN}='{}'", mutant.request());
            unexplained += 1;
        }
    }
    println!("{caught} of {} caught, {unexplained} unexplained", mutants.len());
    assert!(unexplained == 0 && caught > 0 && caught * 10 >= mutants.len() * 9);
}

fn excuse(mutant: &Mutant) -> Option<&'static str> {
    let matches = |file, function| mutant.file.ends_with(file) && mutant.function == function;
    BEYOND_LOOM.iter().find(|&&(file, function, _)| matches(file, function)).map(|entry| entry.2)
}

/// Every model, the quickest first. A failure means something only if they all pass as they are.
fn sound_models() -> Vec<String> {
    let listing = String::from_utf8(rerun(&["--list", "--skip", "audit::"], None).stdout).unwrap();
    let names = Mutex::new(listing.lines().filter_map(|line| line.strip_suffix(": test")));
    let (next, timed) = (|| names.lock().unwrap().next(), Mutex::new(Vec::new()));
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(|| {
                while let Some(model) = next() {
                    let start = Instant::now();
                    assert!(passes(model, None), "{model} fails with nothing weakened");
                    timed.lock().unwrap().push((start.elapsed(), model));
                }
            });
        }
    });
    let mut timed = timed.into_inner().unwrap();
    timed.sort();
    timed.into_iter().map(|(_, model)| model.into()).collect()
}

fn passes(model: &str, mutant: Option<&Mutant>) -> bool {
    rerun(&["--exact", model], mutant).status.success()
}

fn rerun(arguments: &[&str], mutant: Option<&Mutant>) -> Output {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(arguments).env("RUST_BACKTRACE", "0").env_remove(WEAKEN);
    command.envs(mutant.map(|mutant| (WEAKEN, mutant.request()))).output().unwrap()
}

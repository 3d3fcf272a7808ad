//! The ordering audit: weakens each ordering in `src/sync`, one at a time, and reports the model
//! that notices. It needs only one build, because it reruns this program with `LOOM_WEAKEN` set.

mod sites;

use std::collections::HashMap;
use std::path::Path;
use std::process::{Command, Output};
use std::time::Instant;

use lockfree_games::sync::shim::WEAKEN;
use sites::Mutant;

/// Orderings that are needed though loom can't show it: the file, the function and the reason.
const BEYOND_LOOM: &[(&str, &str, &str)] = &[];

#[test]
#[ignore = "run it with: cargo test --test models audit -- --ignored --nocapture"]
fn every_weakened_ordering_is_caught() {
    let mutants = sites::in_folder(Path::new("src/sync"));
    let mut models = HashMap::new();
    let (mut caught, mut unexplained) = (0, 0);
    for mutant in &mutants {
        let structure = mutant.file.iter().nth(2).map(Path::new).and_then(Path::file_stem).unwrap();
        let models = models.entry(structure).or_insert_with(|| sound_models(structure.display()));
        println!("{mutant}");
        if let Some(model) = models.iter().find(|model| !passes(model, Some(mutant))) {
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

/// A structure's models, the quickest first. A failure means something only if they pass as is.
fn sound_models(structure: impl std::fmt::Display) -> Vec<String> {
    let listing = String::from_utf8(rerun(&["--list"], None).stdout).unwrap();
    let names = listing.lines().filter_map(|line| line.strip_suffix(": test"));
    let prefix = format!("{structure}::");
    let mut models: Vec<_> = names.filter(|n| n.starts_with(&prefix)).map(String::from).collect();
    models.sort_by_cached_key(|model| {
        let start = Instant::now();
        assert!(passes(model, None), "{model} fails with nothing weakened");
        start.elapsed()
    });
    models
}

fn passes(model: &str, mutant: Option<&Mutant>) -> bool {
    rerun(&["--exact", model], mutant).status.success()
}

fn rerun(arguments: &[&str], mutant: Option<&Mutant>) -> Output {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(arguments).env("RUST_BACKTRACE", "0").env_remove(WEAKEN);
    command.envs(mutant.map(|mutant| (WEAKEN, mutant.request()))).output().unwrap()
}

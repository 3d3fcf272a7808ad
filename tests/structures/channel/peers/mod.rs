//! Seeded random programs, run on our channels and on a peer's with only the import changed. Each
//! call logs its result, and the two logs must be the same.
//!
//! One thread runs each program, so no result depends on a race. A program stays away from the
//! differences that `docs/migration.md` lists, and `differences.rs` shows each of those.

mod differences;
mod programs;

use programs::{like_crossbeam, like_flume};

#[track_caller]
fn compare(seed: u64, ours: &[String], theirs: &[String]) {
    if let Some(at) = (0..ours.len().max(theirs.len())).find(|&at| ours.get(at) != theirs.get(at)) {
        let before = ours[..at].join("\n");
        panic!("seed {seed}:\n{before}\nours: {:?}\ntheirs: {:?}", ours.get(at), theirs.get(at));
    }
}

#[test]
fn random_programs_agree_with_crossbeam_channel() {
    like_crossbeam!(ours, lockfree_games::sync::channel);
    like_crossbeam!(theirs, crossbeam_channel);
    crate::seeds().for_each(|seed| compare(seed, &ours::run(seed), &theirs::run(seed)));
}

#[test]
fn random_programs_agree_with_flume() {
    like_flume!(ours, lockfree_games::sync::channel);
    like_flume!(theirs, flume);
    crate::seeds().for_each(|seed| compare(seed, &ours::run(seed), &theirs::run(seed)));
}

//! The waiting policy against itself: with each part taken out, and as if on other processors.

use std::time::Duration;

use lockfree_games::sync::{Part, Variant, resume_yields};

use super::case::{Case, Group, Kind};

/// Each group that is raced again: its new name, which of its shapes, and its rounds and slices.
const GROUPS: [(&str, &str, &[&str], u32, u64); 11] = [
    ("channel", "ablation-saturated", &["-8B"], 9, 25),
    ("unbounded", "ablation-unbounded", &["-8B"], 7, 25),
    ("pipeline", "ablation-pipeline", &["cap16-", "cap1024-100-"], 5, 25),
    ("round-trip", "ablation-round-trip", &[""], 15, 20),
    ("reply-channel", "ablation-reply-channel", &[""], 9, 20),
    ("one-core", "ablation-one-core", &[""], 5, 25),
    ("crowded", "ablation-crowded", &[""], 5, 100),
    ("paced", "ablation-paced", &["gap-0.5us"], 9, 20),
    ("quiet", "ablation-quiet", &[""], 5, 120),
    ("timeouts", "ablation-timeouts", &[""], 3, 100),
    ("pouches", "ablation-pouches", &["threads-0"], 11, 25),
];

const PARTS: [(&str, Part); 12] = [
    ("spinning", Part::Spinning),
    ("yielding", Part::Yielding),
    ("waking-partner", Part::WakingPartner),
    ("gaps", Part::Gaps),
    ("credit", Part::Credit),
    ("free-core", Part::FreeCore),
    ("rising-cost", Part::RisingCost),
    ("quiet", Part::Quiet),
    ("suspension", Part::Suspension),
    ("notes", Part::Notes),
    ("notes-while-busy", Part::NotesWhileBusy),
    ("giving-way", Part::GivingWay),
];

/// A variant's name is added to its contender's.
fn variants(contender: &str) -> Vec<(String, Variant)> {
    let pauses = [("", 5), ("-again", 5), ("-pause-0", 0), ("-pause-0.2", 1), ("-pause-5", 25)];
    let mut all =
        pauses.map(|(name, fifths)| (name.into(), Variant { fifths, ..Variant::REAL })).to_vec();
    if contender.ends_with("bounded") {
        let without = |part, variant| Variant { without: Some(part), ..variant };
        all.extend(PARTS.map(|(name, part)| (format!("-no-{name}"), without(part, Variant::REAL))));
        let slow = Variant { waking: Duration::from_micros(40), ..Variant::REAL };
        all.push(("-slow-waking".into(), slow));
        all.push(("-slow-waking-no-waking-partner".into(), without(Part::WakingPartner, slow)));
    }
    all
}

pub fn groups(ordinary: &[Group]) -> Vec<Group> {
    let again = |(old, new, shapes, rounds, slice_ms): (_, _, &[&str], _, _)| {
        let old = ordinary.iter().find(|group| group.name == old)?;
        let kind = if old.kind == Kind::OneCore { Kind::OneCore } else { Kind::Behaviour };
        let mut group = Group::new(new, kind, rounds, slice_ms);
        let is_ours = |case: &&Case| {
            ["bounded", "unbounded", "lock_free", "pouches"].contains(&&*case.contender)
        };
        let is_chosen = |case: &&Case| shapes.iter().any(|part| case.shape.contains(part));
        for case in old.cases.iter().filter(is_ours).filter(is_chosen) {
            for (suffix, variant) in variants(&case.contender) {
                let original = case.clone();
                group.add(&(case.contender.clone() + &suffix), &case.shape, move |slice| {
                    variant.apply();
                    resume_yields();
                    original.run(slice)
                });
            }
        }
        Some(group)
    };
    GROUPS.into_iter().filter_map(again).collect()
}

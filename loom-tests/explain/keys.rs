//! What a case calls each weakening: `FILE FUNCTION CALL WRITTEN>WEAKER`. Such a key has no line number,
//! so it outlasts most edits.

use std::sync::atomic::Ordering;

use crate::loom_explain::sites::{Access, Site};
use crate::loom_explain::weakenings::{Orderings, Weakening};
use crate::models::SHIM;

pub struct Keyed<'a> {
    pub key: String,
    pub weakening: &'a Weakening<'a>,
    pub site: &'a Site,
}

/// The weakenings of those orderings of the structures that the models have run.
pub fn all<'a>(Orderings { sites, weakenings, .. }: &'a Orderings<'a>) -> Vec<Keyed<'a>> {
    let keyed = |weakening: &'a Weakening<'a>| {
        let index = weakening.of.site.filter(|&index| is_ours(&sites[index]))?;
        Some(Keyed { key: key(sites, index, weakening.weaker), weakening, site: &sites[index] })
    };
    weakenings.iter().filter_map(keyed).collect()
}

/// The keys of the others. An ordering that is not passed straight to an atomic is among them.
pub fn unreached(Orderings { sites, weakenings, .. }: &Orderings<'_>) -> Vec<String> {
    let has_run = |index| weakenings.iter().any(|weakening| weakening.of.site == Some(index));
    let unreached = sites.iter().enumerate().filter(|&(i, site)| is_ours(site) && !has_run(i));
    let keys = |(index, site): (usize, &Site)| {
        let weaker = Access::of(call(site), site.position).one_step_weaker(site.written);
        weaker.iter().map(move |&weaker| key(sites, index, weaker))
    };
    unreached.flat_map(keys).collect()
}

fn is_ours(site: &Site) -> bool {
    site.file.starts_with("src/sync") && !site.file.starts_with(SHIM) && !site.is_in_a_test
}

fn call(site: &Site) -> &str {
    site.call.as_ref().map_or("(no call)", |call| &call.0)
}

fn key(sites: &[Site], index: usize, weaker: Ordering) -> String {
    let name = |site: &Site| {
        let file = site.file.strip_prefix("src/sync").unwrap_or(&site.file).display();
        format!("{file} {} {} {:?}", site.function, call(site), site.written)
    };
    let own = name(&sites[index]);
    match sites[..index].iter().filter(|other| name(other) == own).count() {
        0 => format!("{own}>{weaker:?}"),
        earlier => format!("{own}>{weaker:?} #{}", earlier + 1),
    }
}

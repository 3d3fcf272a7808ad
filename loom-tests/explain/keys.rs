//! What a case calls each weakening: `FILE FUNCTION CALL WRITTEN>WEAKER`. Such a key has no line number,
//! so it outlasts most edits.

use std::path::Path;
use std::sync::atomic::Ordering;

use crate::loom_explain::audit::weakenings::{Orderings, Weakening};
use crate::loom_explain::code::sites::{self, Site};
use crate::loom_explain::steps::Access;
use crate::models::SHIM;

const STRUCTURES: &str = "src/sync/";

pub struct Keyed<'a> {
    pub key: String,
    pub weakening: &'a Weakening<'a>,
    pub site: &'a Site,
}

/// The weakenings of those orderings of the structures that the models have run.
pub fn all<'a>(orderings: &'a Orderings<'a>) -> Vec<Keyed<'a>> {
    let keyed = |weakening: &'a Weakening<'a>| {
        let site = weakening.origin.site.filter(|site| is_ours(site))?;
        Some(Keyed { key: key(site, weakening.weaker), weakening, site })
    };
    orderings.weakenings.iter().filter_map(keyed).collect()
}

/// The keys of the others. Unlike the audit's list, this has an ordering that is passed to no call too.
pub fn unreached(Orderings { weakenings, .. }: &Orderings<'_>) -> Vec<String> {
    let has_run = |site| weakenings.iter().any(|weakening| weakening.origin.site == Some(site));
    let mut files = sites::files_in(Path::new(STRUCTURES));
    files.sort_unstable();
    let sites = files.into_iter().flat_map(sites::in_file);
    let keys = |site: &'static Site| {
        let weaker = Access::of(call(site), site.position).one_step_weaker(site.written);
        weaker.iter().map(move |&weaker| key(site, weaker))
    };
    sites.filter(|&site| is_ours(site) && !has_run(site)).flat_map(keys).collect()
}

fn is_ours(site: &Site) -> bool {
    site.file.starts_with(STRUCTURES) && !site.file.starts_with(SHIM) && !site.is_in_a_test
}

fn call(site: &Site) -> &str {
    site.call.as_ref().map_or("(no call)", |call| &call.name)
}

fn key(site: &Site, weaker: Ordering) -> String {
    let name = |site: &Site| {
        let file = site.file.trim_start_matches(STRUCTURES);
        format!("{file} {} {} {:?}", site.function, call(site), site.written)
    };
    let (own, before) = (name(site), sites::in_file(site.file).iter().take_while(|s| *s != site));
    match before.filter(|other| name(other) == own).count() {
        0 => format!("{own}>{weaker:?}"),
        earlier => format!("{own}>{weaker:?} #{}", earlier + 1),
    }
}

//! What a case calls each weakening: `FILE FUNCTION CALL WRITTEN>WEAKER`. Such a key has no line number,
//! so it outlasts most edits.

use crate::loom_explain::sites::Site;
use crate::loom_explain::weakenings::{Orderings, Weakening};
use crate::models::SHIM;

pub struct Keyed<'a> {
    pub key: String,
    pub weakening: &'a Weakening<'a>,
    pub site: &'a Site,
}

/// Whether the site is in the structures' own code.
pub fn is_ours(site: &Site) -> bool {
    site.file.starts_with("src/sync") && !site.file.starts_with(SHIM) && !site.is_in_a_test
}

/// The weakenings of the structures' orderings.
pub fn all<'a>(Orderings { sites, weakenings, .. }: &'a Orderings<'a>) -> Vec<Keyed<'a>> {
    let name = |Site { file, function, call, written, .. }: &Site| {
        let file = file.strip_prefix("src/sync").ok()?.display();
        Some(format!("{file} {function} {} {written:?}", call.as_ref()?.0))
    };
    let keyed = |weakening: &'a Weakening<'a>| {
        let index = weakening.of.site.filter(|&index| is_ours(&sites[index]))?;
        let site = &sites[index];
        let key = format!("{}>{:?}", name(site)?, weakening.weaker);
        let key = match sites[..index].iter().filter(|other| name(other) == name(site)).count() {
            0 => key,
            earlier => format!("{key} #{}", earlier + 1),
        };
        Some(Keyed { key, weakening, site })
    };
    weakenings.iter().filter_map(keyed).collect()
}

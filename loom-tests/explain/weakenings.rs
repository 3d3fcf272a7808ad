//! The weakenings of `src/sync`, each of which needs a case.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering::{self, AcqRel, Relaxed, SeqCst};

use crate::output::Result;
use crate::sites::{self, Access, Site};

pub struct Weakening {
    pub site: Arc<Site>,
    pub access: Access,
    /// The call, as `FILE:LINE:COLUMN`.
    pub place: String,
    pub weaker: Ordering,
    /// What a case calls it. It has no line number, so it outlasts most edits.
    pub key: String,
}

impl Weakening {
    /// Whether `ordering` is at least as strong as the written one.
    pub fn is_kept_by(&self, ordering: Ordering) -> bool {
        let written = self.site.written;
        ordering == written || ordering == SeqCst || (ordering == AcqRel && written != SeqCst)
    }
}

pub fn all() -> Result<Vec<Weakening>> {
    let mut all: Vec<Weakening> = Vec::new();
    let sites = sites::in_folder(Path::new("src/sync")).into_iter();
    for site in sites.filter(|site| !site.is_in_a_test).map(Arc::new) {
        let Site { file, function, word, position, written, .. } = &*site;
        let hidden =
            format!("{}:{}: pass {written:?} straight to a call", file.display(), word.line);
        let (call, at) = site.call.as_ref().ok_or(hidden)?;
        let place = format!("{}:{}:{}", file.display(), at.line, at.column + 1);
        let access = Access::of(call, *position);
        // A trace with no fence is the easiest to read. The explorer tries the other orderings too.
        let weaker =
            if access == Access::Fence { &[Relaxed] } else { access.one_step_weaker(*written) };
        for &weaker in weaker {
            let file = file.strip_prefix("src/sync")?.display();
            let key = format!("{file} {function} {call} {written:?}>{weaker:?}");
            let earlier = all.iter().filter(|other| other.key.starts_with(&key)).count();
            let key = if earlier == 0 { key } else { format!("{key} #{}", earlier + 1) };
            all.push(Weakening { site: site.clone(), access, place: place.clone(), weaker, key });
        }
    }
    Ok(all)
}

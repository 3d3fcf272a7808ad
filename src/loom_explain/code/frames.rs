//! Looks up return addresses in a test program's debug information.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use addr2line::Loader;

use super::files;
use crate::loom_explain::output::Result;
use crate::loom_explain::steps::Place;

pub struct Frames {
    program: PathBuf,
    /// Most runs need none, so the program is read at the first use.
    state: Mutex<Option<State>>,
}

struct State {
    loader: Loader,
    known: BTreeMap<u32, Vec<Place>>,
}

impl Frames {
    pub fn new(program: &Path) -> Self {
        Self { program: program.into(), state: Mutex::new(None) }
    }

    /// The place of each call that is not internal, from the innermost outwards.
    pub fn places(&self, callers: &[u32]) -> Result<Vec<Place>> {
        let (mut state, mut places) = (self.state.lock().unwrap(), Vec::new());
        let State { loader, known } = match &mut *state {
            Some(state) => state,
            none => {
                let loader = Loader::new(&self.program).map_err(|error| {
                    format!("{}: its debug information: {error}", self.program.display())
                })?;
                none.insert(State { loader, known: BTreeMap::new() })
            }
        };
        for &address in callers {
            places.extend(&*known.entry(address).or_insert_with(|| look_up(loader, address)));
        }
        Ok(places)
    }
}

/// One address stands for several calls if functions have been inlined.
fn look_up(loader: &Loader, return_address: u32) -> Vec<Place> {
    let in_the_call = loader.relative_address_base() + u64::from(return_address.saturating_sub(1));
    let mut places = Vec::new();
    let Ok(mut frames) = loader.find_frames(in_the_call) else { return places };
    while let Ok(Some(frame)) = frames.next() {
        let place = frame.location.and_then(|at| Some((at.file?, at.line?, at.column?)));
        if let Some((file, line, column)) = place.filter(|place| !files::is_internal(place.0)) {
            places.push(files::of_debug_information(file, line, column));
        }
    }
    places
}

//! Looks up return addresses in a test program's debug information.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use addr2line::Loader;
use object::{Object, ObjectSymbol, ReadCache};

use super::files;
use crate::loom_explain::output::Result;
use crate::loom_explain::protocol::ANCHOR;
use crate::loom_explain::steps::Place;

pub struct Frames {
    program: PathBuf,
    /// Most runs need none, so the program is read at the first use.
    state: Mutex<Option<State>>,
}

struct State {
    loader: Loader,
    /// The address that the callers are offsets from.
    anchor: u64,
    known: BTreeMap<i32, Vec<Place>>,
}

impl State {
    fn new(program: &Path) -> Result<Self> {
        let bytes = ReadCache::new(File::open(program)?);
        let file = object::File::parse(&bytes)?;
        // Apple's linker puts an underscore before each name.
        let symbol =
            file.symbol_by_name(ANCHOR).or_else(|| file.symbol_by_name(&format!("_{ANCHOR}")));
        let anchor = symbol.ok_or("it has no symbols")?.address();
        let loader = Loader::new(program).map_err(|error| error.to_string())?;
        Ok(Self { loader, anchor, known: BTreeMap::new() })
    }
}

impl Frames {
    pub fn new(program: &Path) -> Self {
        Self { program: program.into(), state: Mutex::new(None) }
    }

    /// The place of each call that is not internal, from the innermost outwards.
    pub fn places(&self, callers: &[i32]) -> Result<Vec<Place>> {
        let (mut state, mut places) = (self.state.lock().unwrap(), Vec::new());
        for &offset in callers {
            let State { loader, anchor, known } = match &mut *state {
                Some(state) => state,
                none => none.insert(State::new(&self.program).map_err(|error| {
                    format!("the debug information of {}: {error}", self.program.display())
                })?),
            };
            // A return address is that of the instruction after the call.
            let in_the_call = anchor.wrapping_add_signed(i64::from(offset) - 1);
            places.extend(&*known.entry(offset).or_insert_with(|| look_up(loader, in_the_call)));
        }
        Ok(places)
    }
}

/// One address stands for several calls if functions have been inlined.
fn look_up(loader: &Loader, in_the_call: u64) -> Vec<Place> {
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

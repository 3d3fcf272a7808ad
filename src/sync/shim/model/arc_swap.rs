//! A stand-in for arc-swap: every version is kept, and loom sees the number of the current one.

use std::sync::atomic::Ordering::{AcqRel, Acquire};
use std::sync::{Arc, Mutex};

use super::AtomicU32;

#[derive(Debug)]
pub struct ArcSwap<T> {
    versions: Mutex<Vec<Arc<T>>>,
    current: AtomicU32,
}

/// Like arc-swap's guard, it dereferences to the `Arc`.
type Guard<T> = Box<Arc<T>>;

impl<T> ArcSwap<T> {
    pub fn from_pointee(value: T) -> Self {
        Self { versions: Mutex::new(vec![Arc::new(value)]), current: AtomicU32::new(0) }
    }

    #[track_caller]
    pub fn load(&self) -> Guard<T> {
        self.version(self.current.load(Acquire))
    }

    #[track_caller]
    pub fn compare_and_swap(&self, old: &Arc<T>, new: Arc<T>) -> Guard<T> {
        let mut versions = self.versions.lock().unwrap();
        let old = versions.iter().position(|version| Arc::ptr_eq(version, old)).unwrap() as u32;
        let number = versions.len() as u32;
        versions.push(new);
        drop(versions);
        let (Ok(found) | Err(found)) = self.current.compare_exchange(old, number, AcqRel, Acquire);
        self.version(found)
    }

    fn version(&self, number: u32) -> Guard<T> {
        Box::new(Arc::clone(&self.versions.lock().unwrap()[number as usize]))
    }
}

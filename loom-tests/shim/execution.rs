//! Which execution of a model is running, and which of its threads.
//!
//! The shim notices a new execution by itself, so it works under a plain `loom::model`.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::hash::{Hash, Hasher};
use std::rc::Rc;

use super::{futex, heap, seq_cst, statics, trace};

// Loom runs all the threads of a model on one real thread.
std::thread_local! {
    static EXECUTION: Cell<usize> = const { Cell::new(0) };
    static KEPT: RefCell<Vec<Rc<dyn Any>>> = RefCell::default();
}

/// The running thread: 0 is the model's own, and the others follow in the order of spawning.
pub fn thread_number() -> usize {
    if let Some(thread) = statics::ending_thread() {
        return thread;
    }
    let mut numbers = Numbers::default();
    loom::thread::current().id().hash(&mut numbers);
    let [execution, thread] = numbers.0;
    if EXECUTION.replace(execution) != execution {
        futex::kernel(|kernel| *kernel = futex::Kernel::default());
        heap::reset();
        seq_cst::reset();
        trace::reset();
        KEPT.take();
    }
    thread
}

/// Forgets the last execution now, so that a model's own settings of the kernel are kept.
pub fn begin_execution() {
    thread_number();
}

/// Stands in for a static. The reference dangles once the next execution has begun, but so does
/// everything else of loom's.
pub fn keep_for_this_execution<T: Any>(value: T) -> &'static T {
    thread_number();
    let value = Rc::new(value);
    KEPT.with_borrow_mut(|kept| kept.push(value.clone()));
    // SAFETY: `KEPT` holds the value for as long as any thread of this execution runs.
    unsafe { &*Rc::as_ptr(&value) }
}

/// A `ThreadId` holds the numbers of its execution and its thread, and shows both only to a hasher.
#[derive(Default)]
struct Numbers([usize; 2]);

impl Hasher for Numbers {
    fn write_usize(&mut self, number: usize) {
        self.0 = [self.0[1], number];
    }

    fn write(&mut self, _: &[u8]) {
        unreachable!("loom's ThreadId is two usizes");
    }

    fn finish(&self) -> u64 {
        unreachable!("nothing is looked up by this hash");
    }
}

//! Types and builders may contain themselves, and a command line cannot, so the walk over them has a bound.

use std::cell::Cell;
use std::rc::Rc;

const MAX_DEPTH: usize = 32;
const MAX_PARTS: usize = 20_000;

#[derive(Clone, Default)]
pub(super) struct Budget {
    depth: usize,
    parts: Rc<Cell<usize>>,
}

impl Budget {
    /// The budget for one more part inside this one, while any is left.
    pub fn deeper(&self) -> Option<Self> {
        self.parts.set(self.parts.get() + 1);
        (self.depth < MAX_DEPTH && self.parts.get() < MAX_PARTS)
            .then(|| Self { depth: self.depth + 1, parts: self.parts.clone() })
    }
}

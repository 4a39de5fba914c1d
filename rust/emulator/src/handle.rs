//! Handles are numbers that are looked up and never reused, so a stale or invented one is an
//! error instead of a crash.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::error::{Code, Result};

/// What the C interface passes as an opaque pointer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Handle(pub usize);

impl Handle {
    pub const NULL: Handle = Handle(0);

    /// A handle unlike any other, of whatever kind, that looks like an aligned pointer.
    pub fn unique() -> Handle {
        static NEXT: AtomicUsize = AtomicUsize::new(0x1_0000);
        Handle(NEXT.fetch_add(16, Ordering::Relaxed))
    }
}

/// The live objects of one kind.
pub struct Table<T>(HashMap<Handle, T>);

impl<T> Default for Table<T> {
    fn default() -> Self {
        Table(HashMap::new())
    }
}

impl<T> Table<T> {
    pub fn insert(&mut self, object: T) -> Handle {
        let handle = Handle::unique();
        self.0.insert(handle, object);
        handle
    }

    pub fn get(&self, handle: Handle) -> Result<&T> {
        self.0
            .get(&handle)
            .ok_or_else(|| Code::INVALID_HANDLE.into())
    }

    pub fn get_mut(&mut self, handle: Handle) -> Result<&mut T> {
        self.0
            .get_mut(&handle)
            .ok_or_else(|| Code::INVALID_HANDLE.into())
    }

    pub fn remove(&mut self, handle: Handle) -> Result<T> {
        self.0
            .remove(&handle)
            .ok_or_else(|| Code::INVALID_HANDLE.into())
    }

    pub fn retain(&mut self, mut keep: impl FnMut(&T) -> bool) {
        self.0.retain(|_, object| keep(object));
    }

    pub fn values(&self) -> impl Iterator<Item = &T> {
        self.0.values()
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.0.values_mut()
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }
}

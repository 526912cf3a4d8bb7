//! Two arrays for a sort to move between.

use crate::error::{create, Result};
use crate::operand::{storages_of, Operand};
use crate::queue::Storage;
use crate::{sys, Array, Item};
use std::marker::PhantomData;
use std::rc::Rc;

/// Two writable arrays of one length that do not overlap, and a selector that says which is current. See
/// [`sort_buffer`](crate::sort_buffer).
#[derive(Debug)]
pub struct DoubleBuffer<'a, T> {
    raw: *mut sys::gpuprim_double_buffer,
    pub(crate) storages: Vec<Rc<Storage>>,
    arrays: PhantomData<Array<'a, T>>,
}

// SAFETY of the calls below: the handles and results are live, and stay on this thread.
impl<'a, T: Item> DoubleBuffer<'a, T> {
    /// A buffer over these arrays.
    pub fn new(current: &Array<'a, T>, alternate: &Array<'a, T>) -> Result<Self> {
        let raw =
            create(|out| unsafe { sys::gpuprim_double_buffer_create(current.as_raw(), alternate.as_raw(), out) })?;
        let storages = storages_of([&current.operand.storages, &alternate.operand.storages]);
        Ok(Self { raw, storages, arrays: PhantomData })
    }

    /// The array that is current now.
    pub fn current(&self) -> Result<Array<'a, T>> {
        Array::typed(unsafe { Operand::share(self.storages.clone(), sys::gpuprim_double_buffer_current(self.raw)) })
    }

    /// The other array.
    pub fn alternate(&self) -> Result<Array<'a, T>> {
        Array::typed(unsafe { Operand::share(self.storages.clone(), sys::gpuprim_double_buffer_alternate(self.raw)) })
    }

    /// Makes the other array current.
    pub fn swap(&self) {
        unsafe { sys::gpuprim_double_buffer_swap(self.raw) }
    }

    /// The C handle, borrowed.
    pub fn as_raw(&self) -> *mut sys::gpuprim_double_buffer {
        self.raw
    }
}

impl<T> Drop for DoubleBuffer<'_, T> {
    fn drop(&mut self) {
        // SAFETY: this is the reference that was made with it.
        unsafe { sys::gpuprim_double_buffer_release(self.raw) }
    }
}

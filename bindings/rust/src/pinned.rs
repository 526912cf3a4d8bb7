//! Host memory that a device reaches directly.

use crate::error::Result;
use crate::item::stored_type;
use crate::operand::Operand;
use crate::queue::Storage;
use crate::{sys, Array, Device, Plain};

/// Host memory that the device reaches directly, so that calls on it do not wait. It lends either arrays or a slice,
/// never both:
///
/// ```compile_fail,E0502
/// let mut pinned = gpuprim::Pinned::<i32>::zeros(gpuprim::Device::best().unwrap(), 1).unwrap();
/// let array = pinned.as_array().clone();
/// let items = pinned.as_mut_slice().unwrap();
/// gpuprim::sort(&array, &array).run();
/// ```
#[derive(Debug)]
pub struct Pinned<T>(Array<'static, T>);

impl<T: Plain> Pinned<T> {
    /// New memory for `device`, filled with zeros.
    pub fn zeros(device: Device, length: usize) -> Result<Self> {
        let of = stored_type::<T>()?.0;
        // SAFETY: the result is live.
        let make = |out| unsafe { sys::gpuprim_array_allocate_pinned(device.0, of, length as u64, out) };
        Array::typed(Operand::new(vec![Storage::new(device, true)], make)?)?.cleared().map(Self)
    }

    /// The items, for calls and views.
    pub fn as_array(&self) -> &Array<'_, T> {
        &self.0
    }

    /// The items, once the calls that use them are over.
    pub fn as_mut_slice(&mut self) -> Result<&mut [T]> {
        if self.0.is_empty() {
            return Ok(&mut []);
        }
        self.0.wait()?;
        let data = self.0.operand.info()?.data.cast();
        // SAFETY: the items are initialised, no work on them is queued, and any array that could queue more borrows
        // `self`. One that was leaked has still left its calls in the storage's record.
        Ok(unsafe { std::slice::from_raw_parts_mut(data, self.0.len()) })
    }
}

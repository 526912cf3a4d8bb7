//! What calls take as inputs and outputs.

use crate::error::{create, result_of, Result};
use crate::item::stored_type;
use crate::queue::Storage;
use crate::sys::{self, sized};
use crate::{Array, Item, Plain, Stored};
use std::marker::PhantomData;
use std::ptr;
use std::rc::Rc;

/// A reference to a C array, or null, with the allocations that it reaches. `'a` is the borrow of its host memory.
#[derive(Debug)]
pub struct Operand<'a> {
    pub(crate) raw: *mut sys::gpuprim_array,
    pub(crate) storages: Vec<Rc<Storage>>,
    borrow: PhantomData<&'a ()>,
}

impl<'a> Operand<'a> {
    pub(crate) fn none() -> Self {
        Self { raw: ptr::null_mut(), storages: Vec::new(), borrow: PhantomData }
    }

    /// The new array that `make` gives, which may reach no other memory than `storages` and what is borrowed for `'a`.
    pub(crate) fn new(
        storages: Vec<Rc<Storage>>,
        make: impl FnOnce(*mut *mut sys::gpuprim_array) -> sys::gpuprim_status,
    ) -> Result<Self> {
        Ok(Self { raw: create(make)?, storages, borrow: PhantomData })
    }

    /// The same for an array that exists.
    ///
    /// # Safety
    /// `raw` must be live or null.
    pub(crate) unsafe fn share(storages: Vec<Rc<Storage>>, raw: *mut sys::gpuprim_array) -> Self {
        unsafe { sys::gpuprim_array_retain(raw) };
        Self { raw, storages, borrow: PhantomData }
    }

    pub(crate) fn reading<T: Stored>(items: &'a [T]) -> Result<Self> {
        let (data, of, length) = (items.as_ptr().cast(), stored_type::<T>()?.0, items.len() as u64);
        // SAFETY: the library writes to neither this array nor its views.
        Self::new(Vec::new(), |out| unsafe { sys::gpuprim_array_wrap_host_const(data, of, length, out) })
    }

    pub(crate) fn writing<T: Plain>(items: &'a mut [T]) -> Result<Self> {
        let (of, length, data) = (stored_type::<T>()?.0, items.len() as u64, items.as_mut_ptr().cast());
        // SAFETY: the borrow is exclusive, and whatever is written is a T.
        Self::new(Vec::new(), |out| unsafe { sys::gpuprim_array_wrap_host(data, of, length, out) })
    }

    pub(crate) fn info(&self) -> Result<sys::gpuprim_array_info> {
        // SAFETY: the handle is live or null.
        result_of(sized!(gpuprim_array_info), |out| unsafe { sys::gpuprim_array_get_info(self.raw, out) })
    }
}

impl Clone for Operand<'_> {
    fn clone(&self) -> Self {
        // SAFETY: the handle is live or null.
        unsafe { Self::share(self.storages.clone(), self.raw) }
    }
}

impl Drop for Operand<'_> {
    fn drop(&mut self) {
        // SAFETY: this is its own reference, and the pool keeps memory until the work on it is over.
        unsafe { sys::gpuprim_array_release(self.raw) }
    }
}

/// The allocations that any of these reach, each once.
pub(crate) fn storages_of<'s>(lists: impl IntoIterator<Item = &'s Vec<Rc<Storage>>>) -> Vec<Rc<Storage>> {
    let mut all: Vec<Rc<Storage>> = Vec::new();
    for storage in lists.into_iter().flatten() {
        if !all.iter().any(|known| Rc::ptr_eq(known, storage)) {
            all.push(storage.clone());
        }
    }
    all
}

/// Items in host memory: a slice, an array, a `Vec`, or one item by itself.
pub trait HostItems {
    /// The type of each.
    type Item: Stored;
    /// The items.
    fn items(&self) -> &[Self::Item];
    /// The items, for writing.
    fn items_mut(&mut self) -> &mut [Self::Item];
}

impl<T: Stored> HostItems for T {
    type Item = T;
    fn items(&self) -> &[T] {
        std::slice::from_ref(self)
    }
    fn items_mut(&mut self) -> &mut [T] {
        std::slice::from_mut(self)
    }
}

macro_rules! sequences {
    ($($sequence:ty $(where $length:ident)?),*) => {$(
        impl<T: Stored $(, const $length: usize)?> HostItems for $sequence {
            type Item = T;
            fn items(&self) -> &[T] {
                self
            }
            fn items_mut(&mut self) -> &mut [T] {
                self
            }
        }
    )*};
}

sequences!([T], Vec<T>, [T; N] where N);

/// What a call reads: an `&Array`, a reference to [`HostItems`], or `()` for none.
pub trait Input<'a> {
    #[doc(hidden)]
    fn into_input(self) -> Result<Operand<'a>>;
}

/// What a call writes: an `&Array`, a mutable reference to [`Plain`] [`HostItems`], [`InPlace`], or `()` if it is not
/// wanted. A `Vec` is not resized.
///
/// ```compile_fail,E0277
/// gpuprim::sort(&[2, 1], &[0, 0]).run();
/// ```
pub trait Output<'a> {
    #[doc(hidden)]
    fn into_output(self, input: &Operand<'a>) -> Result<Operand<'a>>;
}

/// An output that is the input before it, which must be a mutable reference or a writable [`Array`].
#[derive(Clone, Copy, Debug)]
pub struct InPlace;

impl<'a> Input<'a> for () {
    fn into_input(self) -> Result<Operand<'a>> {
        Ok(Operand::none())
    }
}

impl<'a, 'b: 'a, T: Item> Input<'a> for &Array<'b, T> {
    fn into_input(self) -> Result<Operand<'a>> {
        Ok(self.operand.clone())
    }
}

impl<'a, 'b: 'a, H: HostItems + ?Sized> Input<'a> for &'b H {
    fn into_input(self) -> Result<Operand<'a>> {
        Operand::reading(self.items())
    }
}

impl<'a, 'b: 'a, H: HostItems + ?Sized> Input<'a> for &'b mut H
where
    H::Item: Plain,
{
    fn into_input(self) -> Result<Operand<'a>> {
        Operand::writing(self.items_mut())
    }
}

impl<'a> Output<'a> for () {
    fn into_output(self, _: &Operand<'a>) -> Result<Operand<'a>> {
        self.into_input()
    }
}

impl<'a> Output<'a> for InPlace {
    fn into_output(self, input: &Operand<'a>) -> Result<Operand<'a>> {
        Ok(input.clone())
    }
}

impl<'a, 'b: 'a, T: Item> Output<'a> for &Array<'b, T> {
    fn into_output(self, _: &Operand<'a>) -> Result<Operand<'a>> {
        self.into_input()
    }
}

impl<'a, 'b: 'a, H: HostItems + ?Sized> Output<'a> for &'b mut H
where
    H::Item: Plain,
{
    fn into_output(self, _: &Operand<'a>) -> Result<Operand<'a>> {
        self.into_input()
    }
}

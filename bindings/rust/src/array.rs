//! Typed arrays and their views.

use crate::call::bind;
use crate::error::{refuse, Error, ErrorKind, Result};
use crate::item::stored_type;
use crate::operand::{storages_of, Operand};
use crate::queue::Storage;
use crate::sys::{self, sized};
use crate::{copy, Bindings, Device, Input, Item, Plain, Stored, Type};
use std::marker::PhantomData;
use std::ops::{Bound, RangeBounds};

/// A shared handle to items of type `T`: storage, or a view of other arrays. A clone refers to the same items, and
/// calls write through `&Array`, as through `&[Cell<T>]`.
///
/// `'a` is the borrow of the host memory that it reaches, also through a table:
///
/// ```compile_fail,E0597
/// use gpuprim::{Array, Bindings};
/// let view = {
///     let table = vec![1, 2];
///     Array::<i32>::generate_with(2, "t0[i]", Bindings::new().table(&table)).unwrap()
/// };
/// ```
///
/// ```compile_fail,E0506
/// let mut items = [1, 2];
/// let view = gpuprim::Array::from_mut(&mut items).unwrap().slice(1..).unwrap();
/// items[1] = 3;
/// view.to_vec();
/// ```
///
/// It stays on its thread:
///
/// ```compile_fail,E0277
/// let array = gpuprim::Array::<i32>::placeholder(1).unwrap();
/// std::thread::spawn(move || array.len());
/// ```
#[derive(Debug)]
pub struct Array<'a, T> {
    pub(crate) operand: Operand<'a>,
    length: usize,
    items: PhantomData<fn(T) -> T>,
}

impl<T> Clone for Array<'_, T> {
    fn clone(&self) -> Self {
        Self { operand: self.operand.clone(), ..*self }
    }
}

// SAFETY of the calls below: the handles and results are live, and each view names the storages and the borrow of all
// that it is made of.
impl<T: Item> Array<'static, T> {
    /// Memory of the device, filled with zeros.
    pub fn zeros(device: Device, length: usize) -> Result<Self> {
        unsafe { Self::uninit(device, length) }?.cleared()
    }

    /// Memory of the device, with a copy of `items`.
    pub fn upload(device: Device, items: &[T]) -> Result<Self>
    where
        T: Stored,
    {
        unsafe { Self::uninit(device, items.len()) }?.filled_from(items)
    }

    /// Memory of the device, as it is found.
    ///
    /// # Safety
    /// No call may read an item before one has written it.
    pub unsafe fn uninit(device: Device, length: usize) -> Result<Self> {
        Self::typed(Operand::new(vec![Storage::new(device, false)], |out| unsafe {
            sys::gpuprim_array_allocate(device.0, T::TYPE.0, length as u64, out)
        })?)
    }

    /// No storage; for calls on a dry stream.
    pub fn placeholder(length: usize) -> Result<Self> {
        let make = |out| unsafe { sys::gpuprim_array_placeholder(T::TYPE.0, length as u64, out) };
        Self::typed(Operand::new(Vec::new(), make)?)
    }

    /// A read-only view whose item is `expression` of its index `i`, cast to `T`.
    pub fn generate(length: usize, expression: &str) -> Result<Self> {
        Self::generate_with(length, expression, Bindings::new())
    }
}

impl<'a, T: Item> Array<'a, T> {
    pub(crate) fn typed(operand: Operand<'a>) -> Result<Self> {
        let info = operand.info()?;
        if info.item_type != T::TYPE.0 {
            return refuse(format!("the items are not of type `{}`; cast with a map", std::any::type_name::<T>()));
        }
        Ok(Self { operand, length: info.length as usize, items: PhantomData })
    }

    fn filled_from<'b>(self, items: impl Input<'b>) -> Result<Self>
    where
        'a: 'b,
    {
        copy(items, &self).run()?;
        self.wait()?;
        Ok(self)
    }

    pub(crate) fn cleared(self) -> Result<Self> {
        static ZERO: [u64; sys::GPUPRIM_MAX_OPAQUE_BYTES as usize / 8] = [0; 32];
        let wrap = |out| unsafe { sys::gpuprim_array_wrap_host_const(ZERO.as_ptr().cast(), T::TYPE.0, 1, out) };
        let zeros = Self::typed(Operand::new(Vec::new(), wrap)?)?.strided(0, &[(self.length, 0)])?;
        self.filled_from(&zeros)
    }

    /// Host memory that is only read. It and its views are refused as outputs.
    pub fn from_ref(items: &'a [T]) -> Result<Self>
    where
        T: Stored,
    {
        Self::typed(Operand::reading(items)?)
    }

    /// Host memory that may be written. The borrow ends when the array and its views have been dropped.
    pub fn from_mut(items: &'a mut [T]) -> Result<Self>
    where
        T: Plain,
    {
        Self::typed(Operand::writing(items)?)
    }

    /// The caller's memory on `device`.
    ///
    /// # Safety
    /// `data` must be `length` initialised items that `device` can read and, if the array or a view is an output,
    /// write. It must outlive `'a` and the work on it, and no other array, kernel or reference may use it at the same
    /// time unless both only read.
    pub unsafe fn from_device_ptr(device: Device, data: *mut T, length: usize) -> Result<Self>
    where
        T: Stored,
    {
        let of = stored_type::<T>()?.0;
        Self::typed(Operand::new(vec![Storage::new(device, false)], |out| unsafe {
            sys::gpuprim_array_wrap_device(device.0, data.cast(), of, length as u64, out)
        })?)
    }

    /// [`Array::generate`] with params and tables: "p0" is a constant, and "t0\[i / 2\]" gathers.
    pub fn generate_with(length: usize, expression: &str, bindings: Bindings<'a>) -> Result<Self> {
        let Bindings(mut call) = bindings;
        let expression = call.text(expression);
        let mut options = sized!(gpuprim_map_options);
        options.item_type = T::TYPE.0;
        bind!(options, call);
        let make = |out| unsafe { sys::gpuprim_array_generate(length as u64, expression, &options, out) };
        Self::typed(Operand::new(call.storages()?, make)?)
    }

    /// The number of items; of a prefix, that of its base.
    pub fn len(&self) -> usize {
        self.length
    }

    /// Whether [`Array::len`] is 0.
    pub fn is_empty(&self) -> bool {
        self.length == 0
    }

    /// Where its device or pinned memory lives, if it has any.
    pub fn device(&self) -> Option<Device> {
        self.operand.info().ok().filter(|info| !info.device.is_null()).map(|info| Device(info.device))
    }

    /// Whether it can be an output.
    pub fn is_writable(&self) -> bool {
        matches!(self.operand.info(), Ok(info) if info.writable != 0)
    }

    /// The first item, in device or host memory; null unless the items lie side by side. Your own work on it must be
    /// over before the array is dropped.
    pub fn as_ptr(&self) -> *mut T
    where
        T: Stored,
    {
        self.operand.info().map_or(std::ptr::null_mut(), |info| info.data.cast())
    }

    /// The C handle, borrowed.
    pub fn as_raw(&self) -> *mut sys::gpuprim_array {
        self.operand.raw
    }

    /// Waits for the calls that use the array, on whichever stream.
    pub fn wait(&self) -> Result<()> {
        self.operand.storages.iter().try_for_each(|storage| storage.wait())
    }

    /// The items, once the calls that use them are over. Those beyond a prefix's count are zero.
    pub fn to_vec(&self) -> Result<Vec<T>>
    where
        T: Plain,
    {
        let mut items = Vec::new();
        items.try_reserve_exact(self.length).map_err(|fault| Error::new(ErrorKind::Memory, fault.to_string()))?;
        // Any bits are a T.
        items.resize(self.length, unsafe { std::mem::zeroed() });
        copy(self, &mut items).run()?;
        Ok(items)
    }

    /// The same items under another name for their type, such as a struct for a tuple. It fails for another type.
    pub fn as_type<U: Item>(&self) -> Result<Array<'a, U>> {
        Array::typed(self.operand.clone())
    }

    fn view<U: Item>(
        &self,
        make: impl FnOnce(*mut *mut sys::gpuprim_array) -> sys::gpuprim_status,
    ) -> Result<Array<'a, U>> {
        Array::typed(Operand::new(self.operand.storages.clone(), make)?)
    }

    /// A range of the items.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<Self> {
        let first = match range.start_bound() {
            Bound::Included(&first) => first,
            Bound::Excluded(before) => before.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(last) => last.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => self.length,
        };
        if first > end {
            return refuse(format!("the range starts at {first}, after its end at {end}"));
        }
        self.view(|out| unsafe { sys::gpuprim_array_slice(self.as_raw(), first as u64, (end - first) as u64, out) })
    }

    /// The items `first + j0 * stride0 + j1 * stride1 + ...`, in row-major order, for up to 8 axes of (extent, stride).
    /// Strides count items, and may be negative or zero.
    pub fn strided(&self, first: usize, axes: &[(usize, isize)]) -> Result<Self> {
        let (shape, strides): (Vec<_>, Vec<_>) = axes.iter().map(|axis| (axis.0 as u64, axis.1 as i64)).unzip();
        let rank = axes.len().try_into().unwrap_or(u32::MAX);
        self.view(|out| unsafe {
            sys::gpuprim_array_strided(self.as_raw(), first as u64, rank, shape.as_ptr(), strides.as_ptr(), out)
        })
    }

    /// One field of each record, which must be of type `U`.
    pub fn field<U: Item>(&self, index: u32) -> Result<Array<'a, U>> {
        self.view(|out| unsafe { sys::gpuprim_array_field(self.as_raw(), index, out) })
    }

    /// Two arrays of one length as records of all their fields, 8 at most. `((A, B), C)` names the type of `(A, B, C)`.
    pub fn zip<U: Item>(&self, other: &Array<'a, U>) -> Result<Array<'a, (T, U)>> {
        let both = [self.as_raw() as *const _, other.as_raw() as *const _];
        let storages = storages_of([&self.operand.storages, &other.operand.storages]);
        Array::typed(Operand::new(storages, |out| unsafe { sys::gpuprim_array_zip(both.as_ptr(), 2, out) })?)
    }

    /// The first items; how many is read from `count`, one integer, when the work runs.
    pub fn prefix(&self, count: impl Input<'a>) -> Result<Self> {
        let count = count.into_input()?;
        let storages = storages_of([&self.operand.storages, &count.storages]);
        Self::typed(Operand::new(storages, |out| unsafe { sys::gpuprim_array_prefix(self.as_raw(), count.raw, out) })?)
    }

    /// A read-only view whose item is `expression` of the item `x` and the index `i`, cast to `U`.
    pub fn map<U: Item>(&self, expression: &str) -> Result<Array<'a, U>> {
        self.map_with(expression, Bindings::new())
    }

    /// [`Array::map`] with params and tables.
    pub fn map_with<U: Item>(&self, expression: &str, bindings: Bindings<'a>) -> Result<Array<'a, U>> {
        Array::typed(self.mapped(U::TYPE.0, expression, bindings)?)
    }

    /// The type that a map's expression has before it is cast.
    pub fn map_type(&self, expression: &str, bindings: Bindings<'a>) -> Result<Type> {
        Ok(Type(self.mapped(0, expression, bindings)?.info()?.item_type))
    }

    fn mapped(&self, to: sys::gpuprim_type, expression: &str, bindings: Bindings<'a>) -> Result<Operand<'a>> {
        let Bindings(mut call) = bindings;
        let (base, expression) = (call.input(self), call.text(expression));
        let mut options = sized!(gpuprim_map_options);
        options.item_type = to;
        bind!(options, call);
        Operand::new(call.storages()?, |out| unsafe { sys::gpuprim_array_map(base, expression, &options, out) })
    }
}

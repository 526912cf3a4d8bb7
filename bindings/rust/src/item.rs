//! The types of items.

use crate::error::{refuse, result_of, Result};
use crate::sys;
use std::mem::size_of;
use std::ptr;

/// An item's type at run time: a scalar, a record of up to 8 scalars, or an opaque block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type(pub sys::gpuprim_type);

impl Type {
    // No call accepts it. Zero would not do, since to a map it means the expression's own type.
    const INVALID: Self = Self(u64::MAX);

    /// The record of these fields; records among them are flattened. With more than 8 scalars, or an opaque block, it
    /// is no type, and calls refuse it.
    pub const fn record(fields: &[Type]) -> Self {
        let (mut joined, mut used, mut index) = (0, 0, 0);
        while index < fields.len() {
            let field = fields[index].0;
            let bytes = 8 - field.leading_zeros() / 8;
            if bytes == 0 || field & 0xFF == 0xFF || used + bytes > sys::GPUPRIM_MAX_FIELDS {
                return Self::INVALID;
            }
            joined |= field << (8 * used);
            used += bytes;
            index += 1;
        }
        if used == 0 {
            Self::INVALID
        } else {
            Self(joined)
        }
    }

    /// A block of 1 to 256 bytes that can be moved but not computed on.
    pub const fn opaque(bytes: usize) -> Self {
        if bytes == 0 || bytes > sys::GPUPRIM_MAX_OPAQUE_BYTES as usize {
            return Self::INVALID;
        }
        Self(0xFF | ((bytes as u64) << 8))
    }

    /// The bytes of one item, padding included; 0 if this is no type.
    pub fn size(self) -> usize {
        // SAFETY: any value may be asked about.
        unsafe { sys::gpuprim_type_size(self.0) as usize }
    }

    /// The type and the byte offset of each field.
    pub fn fields(self) -> Result<Vec<(Type, usize)>> {
        let field = |index| {
            let mut offset = 0;
            // SAFETY: both results are live.
            let field = result_of(0, |out| unsafe { sys::gpuprim_type_field(self.0, index, out, &mut offset) })?;
            Ok((Type(field), offset as usize))
        };
        // SAFETY: any value may be asked about. What is no type has no fields, and fails at its first.
        (0..unsafe { sys::gpuprim_type_field_count(self.0) }.max(1)).map(field).collect()
    }
}

/// Names the items of an [`Array`](crate::Array). A tuple names a record, but Rust does not lay it out as one: for
/// records in host memory, use [`record!`](crate::record).
pub trait Item: 'static {
    /// The type that it names.
    const TYPE: Type;
}

/// Items that calls can read from host memory.
///
/// # Safety
/// The type must be laid out as its `TYPE` says, with no interior mutability and no padding within a field or block.
pub unsafe trait Stored: Item + Copy {}

/// Items that calls can also write to host memory. `bool` is not one, since unspecified results may be any bytes:
///
/// ```compile_fail,E0277
/// gpuprim::copy(&[true], &mut [false]).run();
/// ```
///
/// # Safety
/// Any bits must be a value of the type.
pub unsafe trait Plain: Stored {}

/// A number or a truth value: what a param or a record's field can be.
pub trait Scalar: Stored + sealed::Sealed {}

mod sealed {
    pub trait Sealed {}
}

/// A truth value that calls can write to host memory: a byte that is 0 or 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Bool(u8);

impl From<bool> for Bool {
    fn from(value: bool) -> Self {
        Self(value.into())
    }
}

impl From<Bool> for bool {
    fn from(value: Bool) -> Self {
        value.0 != 0
    }
}

/// The bits of an IEEE half.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct F16(pub u16);

/// The bits of a bfloat16.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Bf16(pub u16);

/// 1 to 256 bytes that are only moved, such as a sort's value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Opaque<const BYTES: usize>(pub [u8; BYTES]);

impl<const BYTES: usize> Item for Opaque<BYTES> {
    const TYPE: Type = Type::opaque(BYTES);
}
// SAFETY: it is bytes.
unsafe impl<const BYTES: usize> Stored for Opaque<BYTES> {}
unsafe impl<const BYTES: usize> Plain for Opaque<BYTES> {}

macro_rules! scalars {
    ($($rust:ty: $c:ident $(+ $plain:ident)?,)*) => {$(
        impl Item for $rust {
            const TYPE: Type = Type(sys::$c);
        }
        impl sealed::Sealed for $rust {}
        impl Scalar for $rust {}
        // SAFETY: each is the C scalar, and all but `bool` are integers or floats.
        unsafe impl Stored for $rust {}
        $(unsafe impl $plain for $rust {})?
    )*};
}

scalars! {
    bool: GPUPRIM_BOOL,
    Bool: GPUPRIM_BOOL + Plain,
    i8: GPUPRIM_I8 + Plain,
    i16: GPUPRIM_I16 + Plain,
    i32: GPUPRIM_I32 + Plain,
    i64: GPUPRIM_I64 + Plain,
    isize: GPUPRIM_I64 + Plain,
    u8: GPUPRIM_U8 + Plain,
    u16: GPUPRIM_U16 + Plain,
    u32: GPUPRIM_U32 + Plain,
    u64: GPUPRIM_U64 + Plain,
    usize: GPUPRIM_U64 + Plain,
    F16: GPUPRIM_F16 + Plain,
    Bf16: GPUPRIM_BF16 + Plain,
    f32: GPUPRIM_F32 + Plain,
    f64: GPUPRIM_F64 + Plain,
}

#[cfg(not(target_pointer_width = "64"))]
compile_error!("gpuprim needs a 64-bit host");

macro_rules! tuples {
    ($last:ident) => {};
    ($first:ident $($rest:ident)+) => {
        impl<$first: Item, $($rest: Item),+> Item for ($first, $($rest),+) {
            const TYPE: Type = Type::record(&[$first::TYPE, $($rest::TYPE),+]);
        }
        tuples!($($rest)+);
    };
}

tuples!(A B C D E F G H);

/// Declares a `#[repr(C)]` struct of 1 to 8 [`Plain`] [`Scalar`]s as a record. It derives `Clone`, `Copy`, `Debug`,
/// `Default` and `PartialEq`, and takes no other attributes than doc comments.
///
/// ```
/// gpuprim::record! { struct Hit { distance: f32, id: u8 } }
///
/// let mut hits = [Hit { distance: 2.5, id: 1 }, Hit { distance: 0.5, id: 2 }];
/// gpuprim::sort(&mut hits, gpuprim::InPlace).run()?;
/// assert_eq!(hits[0].id, 2);
/// # Ok::<(), gpuprim::Error>(())
/// ```
///
/// ```compile_fail,E0277
/// gpuprim::record! { struct Flagged { key: u8, flag: bool } }
/// ```
#[macro_export]
macro_rules! record {
    ($(#[doc = $doc:expr])* $visibility:vis struct $name:ident {
        $($(#[doc = $field_doc:expr])* $field_visibility:vis $field:ident: $type:ty),+ $(,)?
    }) => {
        $(#[doc = $doc])*
        #[repr(C)]
        #[derive(Clone, Copy, Debug, Default, PartialEq)]
        $visibility struct $name {
            $($(#[doc = $field_doc])* $field_visibility $field: $type),+
        }
        impl $crate::Item for $name {
            const TYPE: $crate::Type = $crate::Type::record(&[$(<$type as $crate::Item>::TYPE),+]);
        }
        // SAFETY: it is the C struct of its fields, and they are scalars of which any bits are a value.
        unsafe impl $crate::Stored for $name where $($type: $crate::Scalar),+ {}
        unsafe impl $crate::Plain for $name where $($type: $crate::Plain),+ {}
    };
}

/// The type of a `T` that lies in host memory. A struct of too many fields has none.
pub(crate) fn stored_type<T: Stored>() -> Result<Type> {
    if size_of::<T>() == 0 || T::TYPE.size() != size_of::<T>() {
        let name = std::any::type_name::<T>();
        return refuse(format!("`{name}` is no item; a record has 1 to 8 scalars, and an opaque block 1 to 256 bytes"));
    }
    Ok(T::TYPE)
}

pub(crate) fn to_scalar<T: Scalar>(value: T) -> sys::gpuprim_scalar {
    let mut scalar = sys::gpuprim_scalar { item_type: T::TYPE.0, value: 0 };
    // SAFETY: no scalar has padding, or is larger or more aligned than a u64.
    unsafe { ptr::addr_of_mut!(scalar.value).cast::<T>().write(value) };
    scalar
}

//! Parallel primitives for GPUs, and for the CPU where there is none: a safe interface to `libgpuprim.so`.
//!
//! A primitive takes its [`Input`]s and [`Output`]s and gives a builder, whose methods set the options. `run` makes the
//! call. The rules of every call are those of `gpuprim.h`.
//!
//! ```
//! let mut keys = vec![2.5f32, -1.0, 7.0];
//! gpuprim::sort(&mut keys, gpuprim::InPlace).descending(true).run()?;
//! assert_eq!(keys, [7.0, 2.5, -1.0]);
//! # Ok::<(), gpuprim::Error>(())
//! ```
//!
//! # Why it is safe
//!
//! - A call has finished with borrowed host memory when it returns, so leaking a handle leaves no work on it.
//! - An [`Array`] and its views are like `&[Cell<T>]`: they stay on one thread and lend no references. The library
//!   refuses outputs that overlap other operands, or that come from a shared borrow.
//! - When allocated memory moves to another [`Stream`], that stream first waits for the one that used it last.
//! - New memory is zeros, and only [`Plain`] types, of which any bits are a value, are written to the host.
#![warn(missing_docs)]
#![deny(unsafe_op_in_unsafe_fn)]

mod array;
mod call;
mod device;
mod double_buffer;
mod error;
mod item;
mod operand;
mod pinned;
mod primitives;
mod queue;
mod segments;
mod stream;
pub mod sys;

pub use array::Array;
pub use call::Bindings;
pub use device::{candidates, version, Candidate, Device, DeviceInfo, DeviceKind, Fate, PoolInfo};
pub use double_buffer::DoubleBuffer;
pub use error::{Error, ErrorKind, Result};
pub use item::{Bf16, Bool, Item, Opaque, Plain, Scalar, Stored, Type, F16};
pub use operand::{HostItems, InPlace, Input, Output};
pub use pinned::Pinned;
pub use primitives::*;
pub use segments::Segments;
pub use stream::{Event, Stream};

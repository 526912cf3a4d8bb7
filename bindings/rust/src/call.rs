//! Gathers the arguments of a call, and keeps them alive until it is made.

use crate::error::{check, refuse, to_c, Error, Result};
use crate::item::to_scalar;
use crate::operand::{storages_of, Operand};
use crate::queue::{home_queue, Storage};
use crate::stream::Kind;
use crate::{sys, DoubleBuffer, Input, Item, Output, Scalar, Segments, Stream};
use std::ffi::CString;
use std::os::raw::c_char;
use std::ptr;
use std::rc::Rc;

/// The params `p0`, `p1`, ... and the tables `t0`, `t1`, ... of a view's expression.
#[derive(Debug, Default)]
pub struct Bindings<'a>(pub(crate) Call<'a>);

impl<'a> Bindings<'a> {
    /// None of either.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds the next param.
    #[must_use]
    pub fn param(mut self, value: impl Scalar) -> Self {
        self.0.param(value);
        self
    }

    /// Adds the next table.
    #[must_use]
    pub fn table(mut self, items: impl Input<'a>) -> Self {
        self.0.table(items);
        self
    }
}

/// The pointers that its methods give are valid while it lives. They are null after a failure, which is kept for `run`.
#[derive(Debug, Default)]
pub(crate) struct Call<'a> {
    operands: Vec<Operand<'a>>,
    last_input: Option<usize>,
    other_storages: Vec<Rc<Storage>>,
    texts: Vec<CString>,
    failure: Option<Error>,
    pub params: Vec<sys::gpuprim_scalar>,
    pub tables: Vec<*const sys::gpuprim_array>,
    pub stream: Option<&'a Stream>,
}

/// Points C options at the params and tables of a call.
macro_rules! bind {
    ($options:expr, $call:expr) => {
        $options.params = $call.params.as_ptr();
        $options.tables = $call.tables.as_ptr();
        $options.param_count = $call.params.len().try_into().unwrap_or(u32::MAX);
        $options.table_count = $call.tables.len().try_into().unwrap_or(u32::MAX);
    };
}
pub(crate) use bind;

impl<'a> Call<'a> {
    fn note<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|failure| self.failure.get_or_insert(failure)).ok()
    }

    fn keep(&mut self, operand: Result<Operand<'a>>) -> *mut sys::gpuprim_array {
        let operand = self.note(operand).unwrap_or_else(Operand::none);
        let raw = operand.raw;
        self.operands.push(operand);
        raw
    }

    pub fn input(&mut self, items: impl Input<'a>) -> *const sys::gpuprim_array {
        self.last_input = Some(self.operands.len());
        self.keep(items.into_input())
    }

    pub fn output(&mut self, items: impl Output<'a>) -> *mut sys::gpuprim_array {
        let none = Operand::none();
        self.keep(items.into_output(self.last_input.and_then(|index| self.operands.get(index)).unwrap_or(&none)))
    }

    pub fn param(&mut self, value: impl Scalar) {
        self.params.push(to_scalar(value));
    }

    pub fn table(&mut self, items: impl Input<'a>) {
        let table = self.keep(items.into_input());
        self.tables.push(table);
    }

    pub fn text(&mut self, text: &str) -> *const c_char {
        let text = self.note(to_c(text)).unwrap_or_default();
        self.texts.push(text);
        self.texts.last().map_or(ptr::null(), |text| text.as_ptr())
    }

    pub fn segments(&mut self, segments: &'a Segments<'a>) -> *const sys::gpuprim_segments {
        self.other_storages.extend_from_slice(&segments.storages);
        segments.as_raw()
    }

    /// For a call that writes each item of each segment, where an overlap would be a data race.
    pub fn disjoint_segments(&mut self, segments: &'a Segments<'a>) -> *const sys::gpuprim_segments {
        if segments.may_overlap {
            self.note::<()>(refuse(
                "`segments` are ranges, which may overlap; use offsets, or Segments::disjoint_ranges",
            ));
        }
        self.segments(segments)
    }

    pub fn buffer<T: Item>(&mut self, buffer: &'a DoubleBuffer<'a, T>) -> *mut sys::gpuprim_double_buffer {
        self.other_storages.extend_from_slice(&buffer.storages);
        buffer.as_raw()
    }

    /// The allocations that the arguments reach, or the first failure among them.
    pub fn storages(&self) -> Result<Vec<Rc<Storage>>> {
        match &self.failure {
            Some(failure) => Err(failure.clone()),
            None => {
                Ok(storages_of(self.operands.iter().map(|operand| &operand.storages).chain([&self.other_storages])))
            }
        }
    }

    pub fn run(&self, launch: impl FnOnce(*mut sys::gpuprim_stream) -> sys::gpuprim_status) -> Result<()> {
        let storages = self.storages()?;
        let queue = match self.stream {
            Some(stream) if stream.kind == Kind::Dry => return check(launch(stream.as_raw())),
            Some(stream) => stream.queue.clone(),
            None => match home_queue(&storages)? {
                Some(queue) => queue,
                None => return check(launch(ptr::null_mut())),
            },
        };
        storages.iter().try_for_each(|storage| storage.claim(&queue))?;
        check(launch(queue.raw))
    }
}

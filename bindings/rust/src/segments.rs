//! The cutting of an input into pieces.

use crate::call::{bind, Call};
use crate::error::{create, Result};
use crate::queue::Storage;
use crate::sys::{self, sized};
use crate::{Bindings, Input};
use std::marker::PhantomData;
use std::rc::Rc;

/// Cuts a primitive's input into pieces that are worked on independently. Each call reads its arrays afresh.
#[derive(Debug)]
pub struct Segments<'a> {
    raw: *mut sys::gpuprim_segments,
    pub(crate) storages: Vec<Rc<Storage>>,
    pub(crate) may_overlap: bool,
    borrow: PhantomData<&'a ()>,
}

// SAFETY of the calls below: the results are live, and `call` holds the arguments.
impl<'a> Segments<'a> {
    fn new(call: &Call<'a>, make: impl FnOnce(*mut *mut sys::gpuprim_segments) -> sys::gpuprim_status) -> Result<Self> {
        let storages = call.storages()?;
        Ok(Self { raw: create(make)?, storages, may_overlap: false, borrow: PhantomData })
    }

    /// Segment `s` is items `s * row_length..(s + 1) * row_length`.
    pub fn rows(row_count: usize, row_length: usize) -> Result<Self> {
        Self::new(&Call::default(), |out| unsafe {
            sys::gpuprim_segments_rows(row_count as u64, row_length as u64, out)
        })
    }

    /// Segment `s` is items `offsets[s]..offsets[s + 1]`.
    pub fn offsets(offsets: impl Input<'a>) -> Result<Self> {
        let mut call = Call::default();
        let offsets = call.input(offsets);
        Self::new(&call, |out| unsafe { sys::gpuprim_segments_offsets(offsets, out) })
    }

    /// Segment `s` is items `begins[s]..ends[s]`. They may overlap, so scan, adjacent difference and sort refuse them.
    pub fn ranges(begins: impl Input<'a>, ends: impl Input<'a>) -> Result<Self> {
        let mut segments = unsafe { Self::disjoint_ranges(begins, ends) }?;
        segments.may_overlap = true;
        Ok(segments)
    }

    /// [`Segments::ranges`] for every primitive.
    ///
    /// # Safety
    /// No two ranges may share an item when a scan, an adjacent difference or a sort runs: its threads would race.
    pub unsafe fn disjoint_ranges(begins: impl Input<'a>, ends: impl Input<'a>) -> Result<Self> {
        let mut call = Call::default();
        let (begins, ends) = (call.input(begins), call.input(ends));
        Self::new(&call, |out| unsafe { sys::gpuprim_segments_ranges(begins, ends, out) })
    }

    /// Each run of equal neighbours in `keys` is a segment.
    pub fn runs(keys: impl Input<'a>) -> Result<Self> {
        let mut call = Call::default();
        let keys = call.input(keys);
        Self::new(&call, |out| unsafe { sys::gpuprim_segments_runs(keys, std::ptr::null(), out) })
    }

    /// The same, where `equal` tells whether key `b` continues the run of `a`, the key before it.
    pub fn runs_by(keys: impl Input<'a>, equal: &str, bindings: Bindings<'a>) -> Result<Self> {
        let Bindings(mut call) = bindings;
        let keys = call.input(keys);
        let mut options = sized!(gpuprim_runs_options);
        options.equal = call.text(equal);
        bind!(options, call);
        Self::new(&call, |out| unsafe { sys::gpuprim_segments_runs(keys, &options, out) })
    }

    /// The C handle, borrowed.
    pub fn as_raw(&self) -> *mut sys::gpuprim_segments {
        self.raw
    }
}

impl Drop for Segments<'_> {
    fn drop(&mut self) {
        // SAFETY: this is the reference that was made with it.
        unsafe { sys::gpuprim_segments_release(self.raw) }
    }
}

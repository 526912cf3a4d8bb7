//! Streams and events.

use crate::error::{check, create, result_of, Result};
use crate::queue::Queue;
use crate::{sys, Device, Item};
use std::os::raw::c_void;
use std::ptr;
use std::rc::Rc;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    Own,
    Default,
    Dry,
}

/// An ordered queue of work on one device. It stays on its thread. Unless it is a default stream, dropping it waits
/// for its work on arrays.
#[derive(Debug)]
pub struct Stream {
    pub(crate) queue: Rc<Queue>,
    pub(crate) kind: Kind,
}

// SAFETY of the calls below: the handles and results are live, and only a default stream is known to other threads.
impl Stream {
    /// A new queue.
    pub fn new(device: Device) -> Result<Self> {
        let raw = create(|out| unsafe { sys::gpuprim_stream_create(device.0, out) })?;
        Ok(Self { queue: Queue::new(raw, device), kind: Kind::Own })
    }

    /// A stream on which calls check their arguments and compile their kernels, but run nothing.
    pub fn dry(device: Device) -> Result<Self> {
        let raw = create(|out| unsafe { sys::gpuprim_stream_create_dry(device.0, out) })?;
        Ok(Self { queue: Queue::new(raw, device), kind: Kind::Dry })
    }

    /// The device's default stream, which all threads share, and which calls use unless they are given another.
    pub fn default_of(device: Device) -> Result<Self> {
        Ok(Self { queue: Queue::default_of(device)?, kind: Kind::Default })
    }

    /// The caller's `CUstream`, `hipStream_t` or `VkCommandBuffer`. Keep one `Stream` for each.
    ///
    /// # Safety
    /// `native` must be such a handle of `device`, and outlive the result. Work that is recorded on it must not run
    /// while other work or the host uses its arrays, nor after [`Stream::reset`] or the drop.
    pub unsafe fn from_native(device: Device, native: *mut c_void) -> Result<Self> {
        let raw = create(|out| unsafe { sys::gpuprim_stream_wrap(device.0, native, out) })?;
        Ok(Self { queue: Queue::new(raw, device), kind: Kind::Own })
    }

    /// The device that it works on.
    pub fn device(&self) -> Device {
        self.queue.device
    }

    /// The backend's own handle, or null if there is none.
    pub fn native(&self) -> Result<*mut c_void> {
        create(|out| unsafe { sys::gpuprim_stream_native(self.as_raw(), out) })
    }

    /// The C handle, borrowed.
    pub fn as_raw(&self) -> *mut sys::gpuprim_stream {
        self.queue.raw
    }

    /// Waits for the stream's work, then does what [`Stream::check`] does.
    pub fn synchronize(&self) -> Result<()> {
        let status = unsafe { sys::gpuprim_stream_synchronize(self.as_raw()) };
        if matches!(status, sys::GPUPRIM_OK | sys::GPUPRIM_ERROR_DATA) {
            self.queue.note_finished();
        }
        check(status)
    }

    /// Without waiting, fails once with [`Data`](crate::ErrorKind::Data) if finished work has met bad data.
    pub fn check(&self) -> Result<()> {
        check(unsafe { sys::gpuprim_stream_check(self.as_raw()) })
    }

    /// Makes `event` mark the end of the work queued so far.
    pub fn record(&self, event: &Event) -> Result<()> {
        check(unsafe { sys::gpuprim_event_record(self.as_raw(), event.0) })
    }

    /// Holds the stream's later work until `event` is reached.
    pub fn wait(&self, event: &Event) -> Result<()> {
        check(unsafe { sys::gpuprim_stream_wait(self.as_raw(), event.0) })
    }

    /// Allocates so many bytes, from which later calls take all their scratch. `None` goes back to the pool.
    pub fn set_scratch(&self, bytes: Option<usize>) -> Result<()> {
        // No array of the caller's is taken, since the stream would write it behind the back of other streams.
        let allocate = |bytes: usize| {
            create(|out| unsafe {
                match self.kind {
                    Kind::Dry => sys::gpuprim_array_placeholder(u8::TYPE.0, bytes as u64, out),
                    _ => sys::gpuprim_array_allocate(self.device().0, u8::TYPE.0, bytes as u64, out),
                }
            })
        };
        let scratch = bytes.map_or(Ok(ptr::null_mut()), allocate)?;
        let result = check(unsafe { sys::gpuprim_stream_set_scratch(self.as_raw(), scratch) });
        unsafe { sys::gpuprim_array_release(scratch) };
        result
    }

    /// The most bytes of scratch that any call on the stream has needed.
    pub fn scratch_needed(&self) -> Result<usize> {
        Ok(result_of(0, |out| unsafe { sys::gpuprim_stream_scratch_needed(self.as_raw(), out) })? as usize)
    }

    /// Lets go of what recorded work holds, and sets [`Stream::scratch_needed`] back to 0.
    pub fn reset(&self) -> Result<()> {
        check(unsafe { sys::gpuprim_stream_reset(self.as_raw()) })
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        if self.kind == Kind::Default {
            return;
        }
        // The wait fails only on a device that has failed, or on recorded work; neither will touch the arrays.
        if self.queue.has_pending() {
            let _ = self.synchronize();
            self.queue.note_finished();
        }
        // SAFETY: with no call pending, no storage uses the handle again.
        unsafe { sys::gpuprim_stream_release(self.as_raw()) }
    }
}

/// A point in a stream's work. One that was never recorded counts as reached.
#[derive(Debug)]
pub struct Event(*mut sys::gpuprim_event);

// SAFETY: an event is for one thread at a time, and this is its only handle.
unsafe impl Send for Event {}

// SAFETY of the calls below: the handles and results are live.
impl Event {
    /// A new event, for the streams of `device`.
    pub fn new(device: Device) -> Result<Self> {
        create(|out| unsafe { sys::gpuprim_event_create(device.0, out) }).map(Self)
    }

    /// Whether the work before it is over.
    pub fn reached(&self) -> Result<bool> {
        Ok(result_of(0, |out| unsafe { sys::gpuprim_event_query(self.0, out) })? != 0)
    }

    /// Waits until it is reached.
    pub fn synchronize(&self) -> Result<()> {
        check(unsafe { sys::gpuprim_event_synchronize(self.0) })
    }

    /// Waits for both events, and gives the device's time between them.
    pub fn seconds_since(&self, start: &Event) -> Result<f64> {
        result_of(0.0, |out| unsafe { sys::gpuprim_event_elapsed(start.0, self.0, out) })
    }

    /// The C handle, borrowed.
    pub fn as_raw(&self) -> *mut sys::gpuprim_event {
        self.0
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: this is the reference that was made with it.
        unsafe { sys::gpuprim_event_release(self.0) }
    }
}

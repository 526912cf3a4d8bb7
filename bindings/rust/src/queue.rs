//! Keeps the work of two streams, or of a stream and the host, from meeting in one allocation. The C interface leaves
//! that to its caller.

use crate::error::{check, create, Result};
use crate::{sys, Device, Event};
use std::cell::{Cell, RefCell};
use std::rc::Rc;

/// A C stream, and how many of this thread's calls on it are known to be over.
#[derive(Debug)]
pub(crate) struct Queue {
    /// Valid while a call is pending, or its `Stream` lives, which waits for them when it is dropped.
    pub raw: *mut sys::gpuprim_stream,
    pub device: Device,
    issued: Cell<u64>,
    finished: Cell<u64>,
}

impl Queue {
    pub fn new(raw: *mut sys::gpuprim_stream, device: Device) -> Rc<Self> {
        Rc::new(Self { raw, device, issued: Cell::new(0), finished: Cell::new(0) })
    }

    pub fn default_of(device: Device) -> Result<Rc<Self>> {
        thread_local!(static KNOWN: RefCell<Vec<Rc<Queue>>> = RefCell::default());
        // SAFETY: the result is live.
        let raw = create(|out| unsafe { sys::gpuprim_stream_default(device.0, out) })?;
        let shared = KNOWN.try_with(|known| {
            let mut known = known.borrow_mut();
            let index = known.iter().position(|queue| queue.raw == raw).unwrap_or_else(|| {
                known.push(Self::new(raw, device));
                known.len() - 1
            });
            known[index].clone()
        });
        // While the thread ends, a second count for one stream only adds waits.
        Ok(shared.unwrap_or_else(|_| Self::new(raw, device)))
    }

    pub fn has_pending(&self) -> bool {
        self.finished.get() < self.issued.get()
    }

    pub fn note_finished(&self) {
        self.finished.set(self.issued.get());
    }

    // Waiting on an event, unlike on the stream, leaves the status word for the user to find.
    fn mark(&self) -> Result<Event> {
        let event = Event::new(self.device)?;
        // SAFETY: both handles are live.
        check(unsafe { sys::gpuprim_event_record(self.raw, event.as_raw()) })?;
        Ok(event)
    }
}

/// Device or pinned memory, which an array shares with its views.
#[derive(Debug)]
pub(crate) struct Storage {
    device: Device,
    is_pinned: bool,
    /// The latest call that used it, which was ordered after all the others.
    last_use: RefCell<Option<(Rc<Queue>, u64)>>,
}

impl Storage {
    pub fn new(device: Device, is_pinned: bool) -> Rc<Self> {
        Rc::new(Self { device, is_pinned, last_use: RefCell::default() })
    }

    fn pending_on(&self) -> Option<Rc<Queue>> {
        self.last_use
            .borrow()
            .as_ref()
            .filter(|(queue, call)| queue.finished.get() < *call)
            .map(|(queue, _)| queue.clone())
    }

    pub fn wait(&self) -> Result<()> {
        if let Some(queue) = self.pending_on() {
            queue.mark()?.synchronize()?;
            queue.note_finished();
        }
        Ok(())
    }

    /// Holds the next call on `queue` until the memory's earlier uses are over.
    pub fn claim(&self, queue: &Rc<Queue>) -> Result<()> {
        // A call has finished with another device's memory when it returns.
        if queue.device != self.device {
            return self.wait();
        }
        if let Some(earlier) = self.pending_on().filter(|earlier| !Rc::ptr_eq(earlier, queue)) {
            // SAFETY: both handles are live.
            check(unsafe { sys::gpuprim_stream_wait(queue.raw, earlier.mark()?.as_raw()) })?;
        }
        queue.issued.set(queue.issued.get() + 1);
        self.last_use.replace(Some((queue.clone(), queue.issued.get())));
        Ok(())
    }
}

/// What the null stream means for a call on this memory; none if the library is free to choose.
pub(crate) fn home_queue(storages: &[Rc<Storage>]) -> Result<Option<Rc<Queue>>> {
    storages.iter().min_by_key(|storage| storage.is_pinned).map(|storage| Queue::default_of(storage.device)).transpose()
}

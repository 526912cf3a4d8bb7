//! Waits that the crate adds. A missing one changes results only on a device whose calls return before their work is
//! over, and between streams only if it has several queues, so those are also counted.

use gpuprim::*;
use std::cell::RefCell;
use std::os::raw::{c_char, c_void};

const LONG: usize = 1 << 18;

thread_local!(static HELD: RefCell<Vec<*mut sys::gpuprim_stream>> = RefCell::default());

/// Comes before the library's function, and notes which streams were made to wait.
#[no_mangle]
unsafe extern "C" fn gpuprim_stream_wait(stream: *mut sys::gpuprim_stream, event: *mut sys::gpuprim_event) -> i32 {
    type Wait = unsafe extern "C" fn(*mut sys::gpuprim_stream, *mut sys::gpuprim_event) -> i32;
    extern "C" {
        fn dlsym(handle: *mut c_void, name: *const c_char) -> Option<Wait>;
    }
    const RTLD_NEXT: isize = -1;
    HELD.with(|held| held.borrow_mut().push(stream));
    dlsym(RTLD_NEXT as _, b"gpuprim_stream_wait\0".as_ptr().cast()).unwrap()(stream, event)
}

#[test]
fn an_array_is_ordered_from_stream_to_stream() -> Result<()> {
    let device = Device::best()?;
    let streams = [Stream::new(device)?, Stream::new(device)?];
    let items = Array::<i32>::zeros(device, LONG)?;
    let earlier = items.map::<i32>("x")?;
    for round in 0..8 {
        transform(&earlier, &items).op("x * 2 + p0").param(round % 2).on(&streams[round as usize % 2]).run()?;
    }
    let expected: Vec<_> = (1..8).map(|round| streams[round % 2].as_raw()).collect();
    assert_eq!(HELD.with(RefCell::take), expected);

    // Neither the same stream nor one that has been waited for costs a wait.
    transform(&items, InPlace).on(&streams[1]).run()?;
    streams[1].synchronize()?;
    transform(&items, InPlace).on(&streams[0]).run()?;
    drop(streams);
    assert!(items.to_vec()?.iter().all(|&item| item == 0b01010101));
    assert_eq!(HELD.with(RefCell::take), []);
    Ok(())
}

#[test]
fn pinned_memory_waits_even_for_what_was_leaked() -> Result<()> {
    let stream = Stream::new(Device::best()?)?;
    let mut pinned = Pinned::<i32>::zeros(stream.device(), LONG)?;
    let view = pinned.as_array().slice(..)?;
    for _ in 0..8 {
        transform(&view, InPlace).op("x + 1").on(&stream).run()?;
    }
    std::mem::forget((view, stream));
    assert!(pinned.as_mut_slice()?.iter().rev().all(|&item| item == 8));
    Ok(())
}

//! A program of its own, since a limit would fail the tests that run beside it.

use gpuprim::{Array, Device, ErrorKind, InPlace, Result};

#[test]
fn the_pool_is_measured_limited_and_trimmed() -> Result<()> {
    const BYTES: u64 = 1 << 22;
    let device = Device::best()?;
    let allocate = || Array::<u8>::zeros(device, BYTES as usize);
    let held = allocate()?;
    assert!(device.pool_info()?.used_bytes >= BYTES);

    device.set_pool_limit(BYTES)?;
    assert_eq!(device.pool_info()?.limit_bytes, BYTES);
    assert_eq!(allocate().err().map(|error| error.kind()), Some(ErrorKind::Memory));
    device.set_pool_limit(0)?;

    gpuprim::shuffle(&held.slice(..1000)?, InPlace).run()?;
    assert!(device.pool_info()?.idle_bytes > 0);
    device.trim()?;
    assert_eq!(device.pool_info()?.idle_bytes, 0);
    Ok(())
}

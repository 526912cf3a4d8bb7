use crate::*;
use gpuprim::*;

#[test]
fn scratch_is_sized_on_a_dry_stream_and_events_time_work() -> Result<()> {
    let device = Device::best()?;
    let (dry, stream) = (Stream::dry(device)?, Stream::new(device)?);
    let items = random(N, 1);
    let keys = Array::upload(device, &items)?;
    sort(&keys, InPlace).on(&dry).run()?;
    assert_eq!(keys.to_vec()?, items);
    stream.set_scratch(Some(dry.scratch_needed()?))?;
    dry.reset()?;
    assert_eq!(dry.scratch_needed()?, 0);

    let (start, stop) = (Event::new(device)?, Event::new(device)?);
    stream.record(&start)?;
    sort(&keys, InPlace).on(&stream).run()?;
    stream.record(&stop)?;
    Stream::default_of(stream.device())?.wait(&stop)?;
    assert!(stop.seconds_since(&start)? > 0.0 && stop.reached()?);
    assert_eq!(keys.to_vec()?, sorted(&items));
    stream.set_scratch(None)
}

#[test]
fn bad_data_is_reported_once_by_its_stream() -> Result<()> {
    let stream = Stream::new(Device::best()?)?;
    let out = Array::<i32>::zeros(stream.device(), 1)?;
    scatter(&[5, 6], &[0, 1], &out).on(&stream).run()?;
    out.wait()?;
    assert_eq!(stream.synchronize().unwrap_err().kind(), ErrorKind::Data);
    stream.check()
}

#[test]
fn threads_share_a_device_and_an_input() -> Result<()> {
    let (device, items) = (Device::best()?, random(N, 1));
    let work = || {
        let keys = Array::upload(device, &items)?;
        sort(&keys, InPlace).run()?;
        keys.to_vec()
    };
    for result in std::thread::scope(|scope| [scope.spawn(work), scope.spawn(work)].map(|thread| thread.join())) {
        assert_eq!(result.unwrap()?, sorted(&items));
    }
    Ok(())
}

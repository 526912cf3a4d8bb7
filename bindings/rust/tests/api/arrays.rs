use crate::*;
use gpuprim::*;

#[test]
fn devices_and_plugins_are_listed() -> Result<()> {
    let device = Device::best()?;
    assert_eq!(Device::all()?[0], device);
    assert_eq!(Device::find(&device.info()?.backend)?, device);
    assert!(!Device::why_best()?.is_empty());
    assert!(candidates()?.iter().any(|plugin| plugin.fate == Fate::Loaded && plugin.device_count > 0));
    assert!(Device::offline("no such target", None).is_err());
    assert_eq!(version(), env!("CARGO_PKG_VERSION"));
    device.trim()
}

#[test]
fn an_error_has_the_librarys_message() {
    let error = transform(&1, &mut 0).op("x + b").run().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Expression);
    assert!(error.to_string().contains("'b' does not exist"));
}

#[test]
fn a_nul_in_a_string_is_refused() {
    let mut out = 7;
    assert_refused(transform(&1, &mut out).op("x\0 + 1").run(), "NUL");
    assert_eq!(out, 7);
    assert_refused(Array::<i32>::generate(1, "i\0"), "NUL");
    assert_refused(Segments::runs_by(&1, "true\0", Bindings::new()), "NUL");
    assert_refused(Device::find("cpu\0"), "NUL");
}

#[test]
fn shared_borrows_are_never_written() -> Result<()> {
    let (items, mut other) = ([2, 1], [0, 0]);
    let shared = Array::from_ref(&items)?;
    let writable = Array::from_mut(&mut other)?;
    assert!(writable.is_writable() && !shared.is_writable());
    assert_refused(sort(&items, InPlace).run(), "read-only");
    assert_refused(transform((), &shared.slice(1..)?).op("0").run(), "read-only");
    assert_refused(transform((), &writable.zip(&shared)?.field::<i32>(1)?).op("0").run(), "read-only");
    assert_refused(DoubleBuffer::new(&writable, &shared), "read-only");
    assert_eq!(shared.to_vec()?, [2, 1]);
    Ok(())
}

#[test]
fn outputs_that_would_race_are_refused() -> Result<()> {
    let mut items = [3, 2, 1];
    let all = Array::from_mut(&mut items)?;
    assert_refused(sort(&all.slice(..2)?, &all.slice(1..=2)?).run(), "overlap");
    assert_refused(copy(&[1, 2], &all.strided(0, &[(2, 0)])?).run(), "read-only");
    let ranges = Segments::ranges(&[0, 1], &[2, 3])?;
    assert_refused(sort(&all, &all).segments(&ranges).run(), "may overlap");
    assert_refused(scan(&all, &all).segments(&ranges).run(), "may overlap");
    assert_refused(adjacent_difference(&all, &all).segments(&ranges).run(), "may overlap");
    sort(&all, &all).segments(&unsafe { Segments::disjoint_ranges(&1, &3) }?).run()?;
    assert_eq!(all.to_vec()?, [3, 1, 2]);
    Ok(())
}

#[test]
fn new_memory_is_zero_even_if_it_was_used_before() -> Result<()> {
    let device = Device::best()?;
    drop(Array::upload(device, &[-1; N])?);
    assert_eq!(Array::<i32>::zeros(device, N)?.to_vec()?, [0; N]);
    Pinned::<i32>::zeros(device, N)?.as_mut_slice()?.fill(-1);
    assert_eq!(Pinned::<i32>::zeros(device, N)?.as_mut_slice()?, [0; N]);
    assert_eq!(Array::<Opaque<256>>::zeros(device, 2)?.to_vec()?, [Opaque([0; 256]); 2]);
    assert_eq!(Pinned::<u64>::zeros(device, 0)?.as_mut_slice()?.len(), 0);
    assert_eq!(Array::<u8>::upload(device, &[])?.to_vec()?.len(), 0);
    assert_eq!(Array::<u64>::generate(1 << 62, "i")?.to_vec().unwrap_err().kind(), ErrorKind::Memory);
    Ok(())
}

#[test]
fn records_halves_bools_and_blocks() -> Result<()> {
    record! { struct Point { tag: u8, x: f64, y: f32 } }
    assert_eq!(Point::TYPE.fields()?, [(u8::TYPE, 0), (f64::TYPE, 8), (f32::TYPE, 16)]);
    let mut points = [(2, 0.5), (1, 3.0), (1, 7.0)].map(|(tag, x)| Point { tag, x, y: 1.0 });
    let mut names = [*b"end", *b"mid", *b"top"].map(Opaque);
    sort(&mut points, InPlace).values(&mut names, InPlace).descending_fields(0b10).run()?;
    assert_eq!(Array::from_ref(&points)?.as_type::<(u8, f64, f32)>()?.field::<f64>(1)?.to_vec()?, [7.0, 3.0, 0.5]);
    assert_eq!(&names[0].0, b"top");

    let mut sum = Bf16(0);
    reduce(&[F16(0x3C00), F16(0x4000)], &mut sum).run()?;
    assert_eq!(sum, Bf16(0x4040));
    assert_eq!(Array::from_ref(&[0u8, 2])?.map::<Bool>("x")?.to_vec()?, [false, true].map(Bool::from));
    Ok(())
}

#[test]
fn what_is_no_type_is_refused() {
    record! { struct Nine { a: u8, b: u8, c: u8, d: u8, e: u8, f: u8, g: u8, h: u8, i: u8 } }
    assert_refused(Array::from_ref(&[Nine::default()]), "is no item");
    assert_refused(Array::from_ref(&[Opaque([])]), "is no item");
    assert_refused(Array::from_ref(&[Opaque([0; 257])]), "is no item");
    assert_refused(Array::<(u8, Opaque<1>)>::generate(1, "i"), "type");
    assert_refused(Array::from_ref(&[1u8]).unwrap().as_type::<bool>(), "not of type `bool`");
    assert!(Type::record(&[]).fields().is_err());
}

#[test]
fn views_nest_and_keep_their_arrays() -> Result<()> {
    let device = Device::best()?;
    let items = [0, 1, 2, 3, 4, 5];
    let columns = Array::upload(device, &items)?.strided(0, &[(3, 1), (2, 3)])?;
    assert_eq!(columns.device(), Some(device));
    assert_eq!(columns.slice(1..5)?.to_vec()?, [3, 1, 4, 2]);
    assert_eq!(columns.prefix(&2)?.to_vec()?, [0, 3, 0, 0, 0, 0]);
    assert_refused(columns.slice(7..), "after its end");
    assert_refused(columns.slice(..=usize::MAX), "outside");

    let backwards = Array::<i32>::generate_with(6, "t0[p0 - i]", Bindings::new().param(5).table(&items))?;
    let products = columns.zip(&backwards)?.map_with::<i64>("x.0 * x.1 + p0", Bindings::new().param(1u8))?;
    assert_eq!(products.to_vec()?, [1, 13, 4, 9, 3, 1]);
    assert_eq!(Array::<f32>::placeholder(1)?.map_type("(x, i)", Bindings::new())?, <(f32, i64)>::TYPE);
    Ok(())
}

#[test]
fn foreign_memory_and_streams_can_be_wrapped() -> Result<()> {
    let (device, mut items) = (Device::find("cpu")?, [2, 1]);
    let stream = unsafe { Stream::from_native(device, Stream::default_of(device)?.native()?) }?;
    let array = unsafe { Array::from_device_ptr(device, items.as_mut_ptr(), 2) }?;
    sort(&array, InPlace).on(&stream).run()?;
    stream.synchronize()?;
    assert_eq!(unsafe { *array.as_ptr() }, 1);
    Ok(())
}

use crate::*;
use gpuprim::*;

fn indices_where(test: impl Fn(usize) -> bool) -> Vec<usize> {
    (0..N).filter(|&index| test(index)).collect()
}

#[test]
fn moves() -> Result<()> {
    let (items, mut out) = (random(N, 1), vec![0; N]);
    transform(&items, &mut out).op("x * p0 + t0[i]").param(3).table(&items).run()?;
    assert!(out.iter().zip(&items).all(|(out, x)| *out == 4 * x));
    scatter(&items, &Array::<u32>::generate(N, "999 - i")?, &mut out).run()?;
    assert!(out.iter().eq(items.iter().rev()));

    let mut other = items.clone();
    swap_ranges(&mut out, &mut other).run()?;
    iter_swap(&mut out, 1, &mut other, 2).run()?;
    assert_eq!((out[1], other[2], &out[2..]), (items[997], items[1], &items[2..]));

    adjacent_difference(&items, &mut out).op("a * b").right(true).segments(&Segments::rows(2, 500)?).run()?;
    assert!((0..N).all(|i| out[i] == items[i] * if i % 500 == 499 { 1 } else { items[i + 1] }));
    Ok(())
}

#[test]
fn folds() -> Result<()> {
    let items = random(N, 1);
    let (mut each, mut exact, mut index) = ([0; 2], 0.0, 0usize);
    reduce(&items, &mut each).op("a ^ b").init("p0").param(77).segments(&Segments::offsets(&[0, 400, 1000])?).run()?;
    assert_eq!(each, [&items[..400], &items[400..]].map(|part| part.iter().fold(77, |a, b| a ^ b)));
    reduce(&[1e100, 1.0, -1e100], &mut exact).reproducible(true).run()?;
    assert_eq!(exact, 1.0);

    argmin(&items, &mut each[0], &mut index).run()?;
    assert_eq!((index, each[0]), (order_by(&items, |x| x)[0], sorted(&items)[0]));
    argmax(&items, (), &mut index).segments(&Segments::ranges(&400, &1000)?).array_indices(true).run()?;
    assert_eq!(index, 400 + order_by(&items[400..], |x| -x)[0]);

    let mut out = items.clone();
    let halves = Segments::runs_by(&Array::<i32>::generate(N, "i")?, "b != p0", Bindings::new().param(500))?;
    scan(&mut out, InPlace).op("xor").init("9").exclusive(true).segments(&halves).run()?;
    assert!((0..N).all(|i| out[i] == items[i / 500 * 500..i].iter().fold(9, |a, b| a ^ b)));
    scan(&[1; 4], &mut out[..4]).segments(&Segments::runs(&[7, 7, 7, 2])?).run()?;
    assert_eq!(out[..4], [1, 2, 3, 1]);

    let (mut even, mut between) = ([0usize; 2], [0usize; 2]);
    histogram(&items, &mut even).range(-20, 44).run()?;
    histogram(&items, &mut between).edges(&[-20, 12, 44]).run()?;
    let below = items.iter().filter(|&&x| x < 12).count();
    assert_eq!([even, between], [[below, N - below]; 2]);
    Ok(())
}

#[test]
fn sorts() -> Result<()> {
    let (items, mut order) = (random(N, 1), vec![0usize; N]);
    sort(&items, ()).indices(&mut order).descending(true).run()?;
    assert_eq!(order, order_by(&items, |x| -x));
    sort(&items, ()).indices(&mut order).begin_bit(1).end_bit(3).run()?;
    assert_eq!(order, order_by(&items, |x| x & 6));
    sort(&items, ()).indices(&mut order).less("a % p0 < b % p0").param(7).run()?;
    assert_eq!(order, order_by(&items, |x| x % 7));
    sort(&items, ()).indices(&mut order).segments(&Segments::rows(N, 1)?).array_indices(true).run()?;
    assert_eq!(order, indices_where(|_| true));

    let device = Device::best()?;
    let keys = DoubleBuffer::new(&Array::zeros(device, N)?, &Array::upload(device, &items)?)?;
    let values = DoubleBuffer::new(&Array::upload(device, &order)?, &Array::zeros(device, N)?)?;
    assert_eq!(keys.alternate()?.to_vec()?, items);
    keys.swap();
    sort_buffer(&keys).value_buffer(&values).run()?;
    assert_eq!(keys.current()?.to_vec()?, sorted(&items));
    assert_eq!(values.current()?.to_vec()?, order_by(&items, |x| x));

    let (mut one, mut other) = (vec![0; N], vec![0; N]);
    shuffle(&items, &mut one).seed(1).run()?;
    shuffle(&items, &mut other).seed(2).run()?;
    assert_ne!(one, other);
    assert_eq!(sorted(&one), sorted(&items));
    Ok(())
}

#[test]
fn best_items() -> Result<()> {
    let items = random(N, 1);
    let (mut values, mut indices, downwards) = ([0; 10], [0usize; 10], order_by(&items, |x| -x));
    top_k(&items, 10, &mut values, &mut indices).run()?;
    assert_eq!((&values[..], &indices[..]), (&gathered(&items, &downwards)[..10], &downwards[..10]));
    let tail = Segments::offsets(&[400, 1000])?;
    top_k(&items, 10, (), &mut indices).smallest(true).segments(&tail).array_indices(true).run()?;
    assert_eq!(indices.map(|index| index - 400), order_by(&items[400..], |x| x)[..10]);

    nth(&items, 500, &mut values[0], ()).run()?;
    nth(&items, 0, (), &mut indices[0]).descending(true).rank(&400).run()?;
    assert_eq!((values[0], indices[0]), (sorted(&items)[500], downwards[400]));
    Ok(())
}

#[test]
fn selections() -> Result<()> {
    let items = random(N, 1);
    let flags: Vec<bool> = items.iter().map(|&x| x > 30).collect();
    let passed = indices_where(|i| flags[i]);
    let (mut indices, mut counts) = (vec![0usize; N], [0usize; 3]);
    let [mut out, mut second, mut rest] = [(); 3].map(|()| vec![0; N]);
    select(&items, &mut out, &mut counts[0]).flags(&flags).indices(&mut indices).run()?;
    assert_eq!((&out[..counts[0]], &indices[..counts[0]]), (&gathered(&items, &passed)[..], &passed[..]));

    let parts = partition(&items, &mut out, &mut counts).flags(&flags).second_predicate("x < 0");
    parts.second(&mut second).rest(&mut rest).run()?;
    assert_eq!(out[..counts[0]], gathered(&items, &passed));
    assert_eq!(second[..counts[1]], gathered(&items, &indices_where(|i| items[i] < 0)));
    assert_eq!(rest[..counts[2]], gathered(&items, &indices_where(|i| (0..=30).contains(&items[i]))));

    find(&items, &mut indices[0]).predicate("x > p0").param(30).run()?;
    assert_eq!(indices[0], passed[0]);
    Ok(())
}

#[test]
fn runs() -> Result<()> {
    let items = random(N, 1);
    let starts = indices_where(|i| i == 0 || items[i] != items[i - 1]);
    let (mut keys, mut out, mut count) = (vec![0; N], vec![0; N], 0usize);
    let [mut indices, mut lengths, mut ranks] = [(); 3].map(|()| vec![0usize; N]);
    unique_consecutive(&items, &mut keys, &mut count).values(&items, &mut out).indices(&mut indices).run()?;
    assert_eq!((&keys[..count], &indices[..count]), (&gathered(&items, &starts)[..], &starts[..]));
    assert_eq!(out, keys);

    run_length_encode(&items, &mut keys, &mut lengths, &mut count).offsets(&mut indices).run()?;
    assert_eq!((&indices[..count], indices[count]), (&starts[..], N));
    expand(&keys, &lengths, &mut out, &mut count).indices(&mut indices).ranks(&mut ranks).run()?;
    assert_eq!((count, &out), (N, &items));
    assert!((0..N).all(|i| starts[indices[i]] + ranks[i] == i));

    reduce_by_key(&items, &items, (), &mut out, &mut count).run()?;
    assert!(count == starts.len() && (0..count).all(|run| out[run] == keys[run] * lengths[run] as i32));
    reduce_by_key(&items, &items, (), &mut out, &mut count).equal("true").op("xor").init("5").run()?;
    assert_eq!(out[..count], [items.iter().fold(5, |a, b| a ^ b)]);
    unique_consecutive(&items, (), &mut count).equal("false").run()?;
    run_length_encode(&items, (), &mut lengths, ()).equal("true").run()?;
    assert_eq!((count, lengths[0]), (N, N));
    Ok(())
}

#[test]
fn sorted_arrays() -> Result<()> {
    let [a, b] =
        [(100, 2), (80, 3)].map(|(length, seed)| sorted(&random(length, seed)).into_iter().rev().collect::<Vec<_>>());
    let times = |items: &[i32], key| items.iter().filter(|&&x| x == key).count();
    let kept = |rule: fn(usize, usize) -> usize| -> Vec<i32> {
        (-20..44).rev().flat_map(|key| vec![key; rule(times(&a, key), times(&b, key))]).collect()
    };
    let (mut out, mut values, mut count) = (vec![0; 180], vec![0; 180], 0usize);
    merge(&a, &b, &mut out).descending(true).a_values(&a).b_values(&b).out_values(&mut values).run()?;
    assert_eq!((&out, &values), (&kept(|m, n| m + n), &out));
    set_union(&a, &b, &mut out, &mut count).less("a > b").run()?;
    assert_eq!(out[..count], kept(usize::max));
    set_intersection(&a, &b, &mut out, &mut count).descending_fields(1).run()?;
    assert_eq!(out[..count], kept(usize::min));
    set_difference(&a, &b, &mut out, &mut count).descending(true).run()?;
    assert_eq!(out[..count], kept(usize::saturating_sub));
    set_symmetric_difference(&a, &b, &mut out, &mut count).descending(true).run()?;
    assert_eq!(out[..count], kept(usize::abs_diff));

    let [mut lower, mut upper, mut begins, mut ends] = [[0usize; 80]; 4];
    lower_bound(&a, &b, &mut lower).descending(true).run()?;
    upper_bound(&a, &b, &mut upper).descending_fields(1).run()?;
    equal_range(&a, &b, &mut begins, &mut ends).less("a > b").run()?;
    assert!((0..80).all(|i| lower[i] == a.partition_point(|&x| x > b[i]) && upper[i] == lower[i] + times(&a, b[i])));
    assert_eq!((begins, ends), (lower, upper));
    Ok(())
}

fn main() -> gpuprim::Result<()> {
    let mut items = [3, 1, 2];
    gpuprim::scan(&mut items, gpuprim::InPlace).run()?;
    println!("{} {} {}", items[0], items[1], items[2]);
    Ok(())
}

//! Restates the declarations in C, after the header, and has a C compiler find any difference.

use std::io::Write;
use std::process::{Command, Stdio};

pub struct Layout {
    pub name: &'static str,
    pub size: usize,
    pub alignment: usize,
    /// The name, type and offset of each.
    pub fields: Vec<(&'static str, &'static str, usize)>,
}

macro_rules! layout {
    ($name:ident { $($field:ident: $type:ty),* }) => {{
        // SAFETY: the structs hold only integers and raw pointers.
        let value: $name = unsafe { std::mem::zeroed() };
        let start = std::ptr::addr_of!(value) as usize;
        tests::Layout {
            name: stringify!($name),
            size: std::mem::size_of::<$name>(),
            alignment: std::mem::align_of::<$name>(),
            fields: vec![$(
                (stringify!($field), stringify!($type), std::ptr::addr_of!(value.$field) as usize - start)
            ),*],
        }
    }};
}
pub(super) use layout;

fn c_type(rust: &str) -> String {
    let words = rust.split(|c: char| c == '*' || c.is_whitespace()).filter(|word| !word.is_empty());
    let in_c = words.rev().map(|word| match word {
        "const" => " const*",
        "mut" => "*",
        "u32" => "uint32_t",
        "u64" => "uint64_t",
        "i64" => "int64_t",
        "f64" => "double",
        name => name.trim_start_matches("c_"),
    });
    if rust.is_empty() {
        "void".into()
    } else {
        in_c.collect()
    }
}

fn claims() -> Vec<String> {
    let same = |a: String, b: String| format!("__builtin_types_compatible_p(__typeof__({a}), {b})");
    let mut claims: Vec<_> = super::CONSTANTS.iter().map(|(name, value)| format!("{name} == {value}")).collect();
    for Layout { name, size, alignment, fields } in super::layouts() {
        claims.push(format!("sizeof({name}) == {size} && _Alignof({name}) == {alignment}"));
        for (field, rust, offset) in fields {
            let field = match field {
                "item_type" => "type",
                "value" => "value.u64",
                other => other,
            };
            claims.push(format!("offsetof({name}, {field}) == {offset}"));
            claims.push(same(format!("(({name}*)0)->{field}"), c_type(rust)));
        }
    }
    for (name, parameters, result) in super::FUNCTIONS {
        let parameters: Vec<_> = parameters.iter().map(|rust| c_type(rust)).collect();
        let list = if parameters.is_empty() { "void".into() } else { parameters.join(", ") };
        claims.push(same(name.to_string(), format!("{}({list})", c_type(result))));
    }
    claims
}

#[test]
fn the_declarations_are_those_of_the_header() {
    let mut source =
        std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../include/gpuprim/gpuprim.h")).unwrap();
    assert_eq!(source.matches("\nGPUPRIM_API ").count(), super::FUNCTIONS.len(), "a function is missing");
    source += "#include <stddef.h>\n";
    source.extend(claims().iter().map(|claim| format!("_Static_assert({claim}, \"{claim}\");\n")));
    let mut compiler = Command::new(std::env::var_os("CC").unwrap_or_else(|| "cc".into()))
        .args(["-std=c11", "-fsyntax-only", "-x", "c", "-"])
        .stdin(Stdio::piped())
        .spawn()
        .unwrap();
    compiler.stdin.take().unwrap().write_all(source.as_bytes()).unwrap();
    assert!(compiler.wait().unwrap().success());
}

//! No two modules of a crate import from each other, directly or through others. A module may use its own parent.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

/// A module's names, from its crate's root.
type Module = Vec<String>;

fn rust_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        match path.extension() {
            None if path.is_dir() => files.extend(rust_files(&path)?),
            Some(extension) if extension == "rs" => files.push(path),
            _ => {}
        }
    }
    Ok(files)
}

/// Each module's code, without its comments and its tests.
fn modules(source: &Path) -> Result<BTreeMap<Module, String>> {
    let mut modules = BTreeMap::new();
    for file in rust_files(source)? {
        let path = file.strip_prefix(source)?.with_extension("");
        let mut module =
            Vec::from_iter(path.iter().map(|name| name.to_string_lossy().into_owned()));
        module.retain(|name| name != "lib" && name != "main");
        let text = fs::read_to_string(&file)?;
        let lines = text
            .lines()
            .take_while(|line| !line.ends_with("mod tests {"));
        let code = Vec::from_iter(lines.filter(|line| !line.trim_start().starts_with("//")));
        if !module.iter().any(|name| name == "tests") {
            modules
                .entry(module)
                .or_insert_with(String::new)
                .push_str(&code.join("\n"));
        }
    }
    Ok(modules)
}

/// The first name of each path that follows `start` in `code`. A list in braces gives one for each item.
fn names_after<'a>(start: &str, code: &'a str) -> Vec<&'a str> {
    let name = |text: &'a str| {
        text.trim_start()
            .split(|c: char| !c.is_alphanumeric() && c != '_')
            .next()
    };
    let names = code
        .split(start)
        .skip(1)
        .flat_map(|rest| match rest.strip_prefix('{') {
            Some(list) => Vec::from_iter(
                list.split(';')
                    .next()
                    .unwrap_or_default()
                    .split(',')
                    .filter_map(name),
            ),
            None => Vec::from_iter(name(rest)),
        });
    names.collect()
}

/// For each module, the modules beside it that it or its children import from.
fn imports(modules: &BTreeMap<Module, String>) -> BTreeMap<Module, BTreeSet<Module>> {
    // A name in a parent is one of its children, or something that it takes from one.
    let child_of = |parent: &[String], name: &str| {
        let children = modules
            .keys()
            .filter(|module| module.split_last().is_some_and(|(_, rest)| rest == parent));
        children.into_iter().find(|child| {
            let own = &child[parent.len()];
            own == name || names_after(&format!("use {own}::"), &modules[parent]).contains(&name)
        })
    };
    let mut imports = BTreeMap::<_, BTreeSet<_>>::new();
    for (module, code) in modules {
        for depth in 0..module.len() {
            let (parent, own) = (&module[..depth], &module[..=depth]);
            let mut names = names_after(
                &format!("{}::", [&["crate".to_owned()], parent].concat().join("::")),
                code,
            );
            names.extend(names_after(
                &format!(" {}", "super::".repeat(module.len() - depth)),
                code,
            ));
            let others = names
                .into_iter()
                .filter_map(|name| child_of(parent, name))
                .filter(|&other| other != own);
            imports
                .entry(own.to_vec())
                .or_default()
                .extend(others.cloned());
        }
    }
    imports
}

/// The modules that are left once all have been removed that import nothing, or that nothing imports.
fn in_cycles(mut imports: BTreeMap<Module, BTreeSet<Module>>) -> Vec<String> {
    loop {
        let before = imports.clone();
        imports.retain(|module, others| {
            others.iter().any(|other| before.contains_key(other))
                && before.values().any(|all| all.contains(module))
        });
        if imports.len() == before.len() {
            return imports.keys().map(|module| module.join("::")).collect();
        }
    }
}

#[test]
fn no_crate_has_an_import_cycle() -> Result<()> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let manifest: toml::Table = fs::read_to_string(root.join("Cargo.toml"))?.parse()?;
    let members = manifest["workspace"]["members"]
        .as_array()
        .into_iter()
        .flatten();
    let mut cycles = BTreeMap::new();
    for member in members.filter_map(toml::Value::as_str) {
        let source = root.join(member).join("src");
        if source.is_dir() {
            cycles.insert(member, in_cycles(imports(&modules(&source)?)));
        }
    }
    ensure!(
        cycles.contains_key("trainer"),
        "the workspace's members were not found"
    );
    cycles.retain(|_, modules| !modules.is_empty());
    ensure!(
        cycles.is_empty(),
        "these modules import from one another: {cycles:#?}"
    );
    Ok(())
}

#[test]
fn a_cycle_through_a_child_or_a_re_export_is_found() {
    let found = |of_c: &str| {
        let files = [
            ("", "pub use a::A;"),
            ("a", ""),
            ("a/x", "use crate::b::B;"),
            ("b", "use super::{c, d};"),
            ("c", of_c),
            ("d", ""),
        ];
        let module = |path: &str| Vec::from_iter(path.split_terminator('/').map(str::to_owned));
        in_cycles(imports(
            &files
                .map(|(path, code)| (module(path), code.to_owned()))
                .into(),
        ))
    };
    assert_eq!(
        [found("use crate::A;"), found("use crate::d::D;")],
        [vec!["a", "b", "c"], vec![]]
    );
}

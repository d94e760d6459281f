use serde_json::json;
use walkdir::WalkDir;

use super::*;

/// Each model has a method of its own.
fn run(model: u8) -> Files {
    let manifest = json!({ "format_version": 1, "reference_output": { "base": model } });
    let method = format!("head-{model}");
    Files::from([
        ("bundle/manifest.json".into(), manifest.to_string().into()),
        ("bundle/weights".into(), vec![model]),
        (predictions_file(&method), vec![model]),
        (RESULTS.into(), vec![model]),
        (REPORT.into(), vec![model]),
    ])
}

fn users(names: &[&str]) -> Files {
    names
        .iter()
        .map(|name| (name.into(), "mine".into()))
        .collect()
}

fn within(folder: &str, files: Files) -> Files {
    let moved = |(name, contents)| (Path::new(folder).join(name), contents);
    files.into_iter().map(moved).collect()
}

fn all<const N: usize>(parts: [Files; N]) -> Files {
    parts.into_iter().flatten().collect()
}

fn write(folder: &Path, files: &Files) -> Result<()> {
    for (name, contents) in files {
        let path = folder.join(name);
        fs::create_dir_all(path.parent().context("no folder")?)?;
        fs::write(path, contents)?;
    }
    Ok(())
}

/// All but the lock and the checksums.
fn read(folder: &Path) -> Result<Files> {
    let mut files = Files::new();
    for entry in WalkDir::new(folder) {
        let path = entry?.into_path();
        if path.is_file() && !path.ends_with(LOCK) && !path.ends_with(CHECKSUMS) {
            files.insert(path.strip_prefix(folder)?.to_owned(), fs::read(&path)?);
        }
    }
    Ok(files)
}

#[test]
fn a_second_writer_is_refused_until_the_first_has_gone() -> Result<()> {
    let folder = tempfile::tempdir()?;
    // As a run leaves it that is killed at once.
    fs::create_dir(folder.path().join(CACHE))?;
    let first = RunFolder::claim(folder.path())?;
    let refusal = RunFolder::claim(folder.path()).err();
    assert!(format!("{:#}", refusal.context("claimed twice")?).contains("another training run"));
    drop(first);
    RunFolder::claim(folder.path()).map(drop)
}

#[test]
fn another_programs_bundle_or_cache_is_no_run() -> Result<()> {
    for name in ["bundle/manifest.json", "cache/data", "cache"] {
        let (folder, files) = (
            tempfile::tempdir()?,
            Files::from([(name.into(), "{}".into())]),
        );
        write(folder.path(), &files)?;
        assert!(RunFolder::claim(folder.path()).is_err());
        assert_eq!(read(folder.path())?, files);
    }
    Ok(())
}

#[test]
fn the_last_different_model_is_kept() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let claimed = RunFolder::claim(folder.path())?;
    for (model, kept) in [
        (1, None),
        (1, None),
        (2, Some(1)),
        (2, Some(1)),
        (3, Some(2)),
    ] {
        claimed.publish(&run(model))?;
        let kept = within("replaced-run", kept.map(run).unwrap_or_default());
        assert_eq!(read(folder.path())?, all([run(model), kept]));
    }
    Ok(())
}

#[test]
fn no_file_of_the_users_is_ever_removed() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let claimed = RunFolder::claim(folder.path())?;
    let staying = users(&[
        "notes.txt",
        "splits.csv",
        "bundle/README.md",
        "predictions/calibrated.csv",
        "predictions/old/base.csv",
        "replaced-run/notes.txt",
    ]);
    let in_the_way = users(&[REPORT]);
    write(folder.path(), &all([staying.clone(), in_the_way.clone()]))?;
    for model in [1, 1, 2, 3] {
        claimed.publish(&run(model))?;
    }
    let moved = within("replaced-run-2", in_the_way);
    let replaced = within("replaced-run-3", run(2));
    assert_eq!(
        read(folder.path())?,
        all([run(3), staying, moved, replaced])
    );
    Ok(())
}

#[test]
fn a_swap_that_is_stopped_after_any_step_mixes_nothing_and_is_finished_later() -> Result<()> {
    let own = users(&["predictions/calibrated.csv"]);
    for steps in 0.. {
        let folder = tempfile::tempdir()?;
        let path = folder.path();
        let claimed = RunFolder::claim(path)?;
        [1, 2]
            .into_iter()
            .try_for_each(|model| claimed.publish(&run(model)))?;
        write(path, &own)?;
        drop(claimed);
        swap::write_aside(path, &run(3))?;
        (0..steps).try_for_each(|_| swap::step(path))?;
        let is_last = !is_swapping(path);

        let present = read(path)?;
        let count = |model| {
            let is_there = |(name, contents): &(_, _)| present.get(name) == Some(contents);
            run(model).into_iter().filter(is_there).count()
        };
        assert_eq!(count(2).min(count(3)), 0, "after {steps} steps");
        assert!(!path.join(RESULTS).exists() || count(2).max(count(3)) == 5);
        let bundle = read(&bundle_of(path))?;
        assert_eq!((bundle.len(), &bundle[Path::new("weights")]), (2, &vec![3]));

        fs::remove_dir_all(path.join(CACHE))?;
        RunFolder::claim(path)?;
        let expected = all([run(3), own.clone(), within("replaced-run", run(2))]);
        assert_eq!(read(path)?, expected, "after {steps} steps");
        if is_last {
            break;
        }
    }
    Ok(())
}

#[test]
fn a_file_that_was_edited_or_written_after_a_kill_is_kept() -> Result<()> {
    for steps in 0..15 {
        let folder = tempfile::tempdir()?;
        let (path, mine) = (folder.path(), users(&[REPORT, "predictions/mine.csv"]));
        RunFolder::claim(path)?.publish(&run(1))?;
        swap::write_aside(path, &run(1))?;
        (0..steps).try_for_each(|_| swap::step(path))?;
        write(path, &mine)?;
        RunFolder::claim(path)?.publish(&run(1))?;
        let kept = read(path)?
            .into_values()
            .filter(|contents| contents == b"mine");
        assert_eq!(kept.count(), 2, "after {steps} steps");
    }
    Ok(())
}

#[test]
fn a_file_system_without_locks_gets_a_warning() -> Result<()> {
    let unsupported = TryLockError::Error(std::io::ErrorKind::Unsupported.into());
    assert!(
        judge_lock(Err(unsupported))?.is_some_and(|warning| warning.contains("cannot be locked"))
    );
    assert!(judge_lock(Err(TryLockError::WouldBlock)).is_err());
    Ok(())
}

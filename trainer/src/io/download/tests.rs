//! Against a server on loopback that stalls, drops and refuses.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::mpsc::{self, Receiver};

use anyhow::bail;

use super::*;

const SIZE: usize = 1000;

/// What the server does with one request.
#[derive(Clone, Copy)]
pub(crate) enum Act {
    Send,
    /// The whole file, whatever range was asked for.
    IgnoreRange,
    /// After this many of the file's bytes.
    Drop(usize),
    Stall(usize),
    Refuse(u16),
    Redirect,
}

/// Gives the address, and each request's headers in lower case. It stops after the last act.
pub(crate) fn serve(file: &[u8], acts: &[Act]) -> Result<(String, Receiver<String>)> {
    let server = TcpListener::bind("127.0.0.1:0")?;
    let address = format!("http://{}", server.local_addr()?);
    let (file, acts, (log, requests)) = (file.to_vec(), acts.to_vec(), mpsc::channel());
    thread::spawn(move || -> Result<()> {
        let mut stalled = Vec::new();
        for act in acts {
            let (mut connection, _) = server.accept()?;
            let lines = BufReader::new(&connection).lines().map_while(Result::ok);
            let request = Vec::from_iter(lines.take_while(|line| !line.is_empty()))
                .join("\n")
                .to_lowercase();
            let range = request
                .split_once("range: bytes=")
                .and_then(|(_, rest)| rest.split_once('-')?.0.parse().ok());
            log.send(request).ok();
            let start = range.filter(|_| !matches!(act, Act::IgnoreRange));
            let (status, end) = match act {
                Act::Refuse(status) => (status, 0),
                Act::Redirect => (301, 0),
                Act::Drop(end) | Act::Stall(end) => (start.map_or(200, |_| 206), end),
                Act::Send | Act::IgnoreRange => (start.map_or(200, |_| 206), file.len()),
            };
            let start = start.unwrap_or(0);
            let length = if status < 300 { file.len() - start } else { 0 };
            write!(
                connection,
                "HTTP/1.1 {status} X\r\nContent-Length: {length}\r\nLocation: /moved\r\nConnection: close\r\n\r\n"
            )?;
            connection.write_all(file.get(start..end).unwrap_or_default())?;
            stalled.extend(matches!(act, Act::Stall(_)).then_some(connection));
        }
        Ok(())
    });
    Ok((address, requests))
}

fn contents() -> Vec<u8> {
    (0..SIZE).map(|at| (at % 251) as u8).collect()
}

/// The result, and each request's headers.
fn fetch_into(
    folder: &Path,
    acts: &[Act],
    store: fn(Vec<u8>) -> Result<Vec<u8>>,
) -> Result<(Result<Vec<u8>>, Vec<String>)> {
    let (url, requests) = serve(&contents(), acts)?;
    let sha256 = &Checksum::of(&contents()).sha256;
    let download = Download {
        token: Some("secret"),
        silence: Duration::from_secs(2),
        pause: Duration::ZERO,
        ..Download::new(
            "a file",
            &url,
            Expected {
                bytes: SIZE,
                sha256,
            },
        )
    };
    Ok((
        download.fetch(folder, store).flatten(),
        requests.try_iter().collect(),
    ))
}

#[test]
fn it_goes_on_after_a_stall_a_drop_or_a_refusal() -> Result<()> {
    use Act::*;
    for (acts, last_range) in [
        (&[Stall(400), Send][..], Some(400)),
        (&[Drop(900), Send], Some(900)),
        (&[Refuse(429), Refuse(503), Send], None),
        (&[Drop(900), IgnoreRange], Some(900)),
        // Each of these brings something new, so they do not count against it.
        (
            &[Drop(1), Drop(2), Drop(3), Drop(4), Drop(5), Drop(6), Send],
            Some(6),
        ),
    ] {
        let folder = tempfile::tempdir()?;
        let (file, requests) = fetch_into(folder.path(), acts, Ok)?;
        assert_eq!((file?, requests.len()), (contents(), acts.len()));
        let range = requests[acts.len() - 1]
            .lines()
            .find(|line| line.starts_with("range"));
        assert_eq!(
            range,
            last_range
                .map(|from| format!("range: bytes={from}-"))
                .as_deref()
        );
        assert_eq!(fs::read_dir(&folder)?.count(), 0);
    }
    Ok(())
}

#[test]
fn it_gives_up_in_the_end_and_the_next_command_resumes() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let acts = [&[Act::Drop(900)][..], &[Act::Refuse(503); 9]].concat();
    let (failed, requests) = fetch_into(folder.path(), &acts, Ok)?;
    let message = format!("{:#}", failed.expect_err("a server that refuses"));
    assert!(
        message.contains("503") && message.contains("where it stopped"),
        "{message}"
    );
    assert_eq!(requests.len(), 5);
    let (file, requests) = fetch_into(folder.path(), &[Act::Send], Ok)?;
    assert!(file? == contents() && requests[0].contains("bytes=900-"));
    Ok(())
}

#[test]
fn a_lasting_refusal_is_not_tried_again() -> Result<()> {
    for (status, cause) in [(404, "404"), (401, "HF_TOKEN")] {
        let (failed, requests) = fetch_into(
            tempfile::tempdir()?.path(),
            &[Act::Refuse(status), Act::Send],
            Ok,
        )?;
        assert!(
            failed.is_err_and(|error| error.to_string().contains(cause)) && requests.len() == 1
        );
    }
    Ok(())
}

#[test]
fn a_file_that_cannot_be_stored_is_kept_and_a_damaged_one_is_replaced() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let fail_to_store = || {
        fetch_into(folder.path(), &[Act::Send], |_| {
            bail!("the folder is in use")
        })
    };
    assert!(fail_to_store()?.0.is_err());
    assert_eq!(fetch_into(folder.path(), &[], Ok)?.0?, contents());

    assert!(fail_to_store()?.0.is_err());
    for entry in fs::read_dir(&folder)? {
        fs::write(entry?.path(), [7; 500])?;
    }
    assert_eq!(
        fetch_into(folder.path(), &[Act::Send; 2], Ok)?.0?,
        contents()
    );
    Ok(())
}

#[test]
fn a_token_does_not_follow_a_redirect() -> Result<()> {
    let (file, requests) =
        fetch_into(tempfile::tempdir()?.path(), &[Act::Redirect, Act::Send], Ok)?;
    assert!(
        file.is_ok() && requests[0].contains("bearer secret") && !requests[1].contains("secret")
    );
    Ok(())
}

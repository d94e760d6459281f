//! A static host that compresses with gzip, as GitHub Pages does, behind a link of limited speed.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use std::{fs, thread};

use flate2::Compression;
use flate2::write::GzEncoder;
use walkdir::WalkDir;

pub(crate) struct Link {
    pub(crate) port: u16,
    files: HashMap<String, Vec<u8>>,
    bits_a_second: f64,
    /// When all that was sent so far has got through.
    free_at: Mutex<Instant>,
    sent: Mutex<Vec<String>>,
}

impl Link {
    pub(crate) fn serve(folder: &Path, megabits_a_second: f64) -> Arc<Self> {
        let files = WalkDir::new(folder)
            .into_iter()
            .map(|entry| entry.unwrap().into_path());
        let compressed = |file: std::path::PathBuf| {
            let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
            encoder.write_all(&fs::read(&file).unwrap()).unwrap();
            let name = file
                .strip_prefix(folder)
                .unwrap()
                .to_string_lossy()
                .replace('\\', "/");
            (name, encoder.finish().unwrap())
        };
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let link = Arc::new(Self {
            port: listener.local_addr().unwrap().port(),
            files: files
                .filter(|file| file.is_file())
                .map(compressed)
                .collect(),
            bits_a_second: megabits_a_second * 1e6,
            free_at: Mutex::new(Instant::now()),
            sent: Mutex::default(),
        });
        let server = link.clone();
        thread::spawn(move || {
            for connection in listener.incoming().flatten() {
                let server = server.clone();
                thread::spawn(move || server.respond(connection));
            }
        });
        link
    }

    /// The files whose download has begun, and their compressed sizes.
    pub(crate) fn sent(&self) -> Vec<(String, usize)> {
        let sent = self.sent.lock().unwrap();
        sent.iter()
            .map(|name| (name.clone(), self.files[name].len()))
            .collect()
    }

    fn respond(&self, mut connection: TcpStream) -> io::Result<()> {
        let lines = BufReader::new(&connection).lines().map_while(Result::ok);
        let head = String::from_iter(lines.take_while(|line| !line.is_empty())).to_lowercase();
        let name = match head
            .split([' ', '?'])
            .nth(1)
            .unwrap_or_default()
            .trim_start_matches('/')
        {
            "" => "index.html",
            name => name,
        };
        let (status, body) = match self.files.get(name) {
            None => ("404 Not Found", &[][..]),
            Some(_) if head.contains("if-none-match") => ("304 Not Modified", &[][..]),
            Some(body) => {
                self.sent.lock().unwrap().push(name.to_owned());
                ("200 OK", &body[..])
            }
        };
        let kind = match name.rsplit('.').next() {
            Some("html") => "text/html",
            Some("css") => "text/css",
            Some("js" | "mjs") => "text/javascript",
            Some("wasm") => "application/wasm",
            _ => "application/octet-stream",
        };
        write!(
            connection,
            "HTTP/1.1 {status}\r\nContent-Type: {kind}\r\nContent-Encoding: gzip\r\nContent-Length: {}\r\n\
             ETag: \"1\"\r\nCache-Control: max-age=600\r\nConnection: close\r\n\r\n",
            body.len()
        )?;
        for packet in body.chunks(32_768) {
            let mut free_at = self.free_at.lock().unwrap();
            let arrival = Instant::now().max(*free_at)
                + Duration::from_secs_f64(8.0 * packet.len() as f64 / self.bits_a_second);
            *free_at = arrival;
            drop(free_at);
            thread::sleep(arrival.saturating_duration_since(Instant::now()));
            connection.write_all(packet)?;
        }
        Ok(())
    }
}

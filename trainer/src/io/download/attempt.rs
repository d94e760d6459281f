//! One request for the rest of a file, and whether its failure is worth another.

use std::fs::File;
use std::io::{ErrorKind, Read, Seek, SeekFrom, Write};
use std::time::Duration;

use anyhow::anyhow;
use ureq::http::{Response, StatusCode, header};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Body, Proxy};

use super::Download;
use crate::io::progress::Progress;

const LONGEST_WAIT: Duration = Duration::from_secs(300);

pub(super) enum Failure {
    /// `wait` is what the server asked for.
    Passing {
        cause: anyhow::Error,
        wait: Option<Duration>,
    },
    NoConnection(anyhow::Error),
    Lasting(anyhow::Error),
}

/// The server has no such file.
#[derive(Debug)]
pub(super) struct NotFound;

impl std::fmt::Display for NotFound {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "the server answered {}", StatusCode::NOT_FOUND)
    }
}

impl Download<'_> {
    /// Adds what is missing to the end of `file`.
    pub(super) fn attempt(&self, file: &mut File, progress: &mut Progress) -> Result<(), Failure> {
        let of_disk = |cause: std::io::Error| Failure::Lasting(cause.into());
        let had = file.seek(SeekFrom::End(0)).map_err(of_disk)?;
        let response = self.request(had)?;
        // A server that knows no ranges sends the file from its start.
        let start = if response.status() == StatusCode::PARTIAL_CONTENT {
            had
        } else {
            0
        };
        let size = self.expected.bytes as u64;
        if let Some(length) = response
            .body()
            .content_length()
            .filter(|length| start + length != size)
        {
            return Err(Failure::Lasting(anyhow!(
                "the server's file has {} bytes, not {size}, so it has the wrong checksum; it may be a login page, or a newer file",
                start + length
            )));
        }
        let (mut body, mut buffer, mut at) =
            (response.into_body().into_reader(), vec![0; 1 << 16], start);
        file.seek(SeekFrom::Start(start)).map_err(of_disk)?;
        while at < size {
            let read = match body.read(&mut buffer) {
                Ok(0) => {
                    return Err(self.failure(&ureq::Error::Io(ErrorKind::UnexpectedEof.into())));
                }
                read => read.map_err(|cause| self.failure(&cause.into()))?,
            };
            file.write_all(&buffer[..read]).map_err(of_disk)?;
            at += read as u64;
            progress.advance(at.saturating_sub(had).min(read as u64) as usize);
        }
        Ok(())
    }

    fn request(&self, from: u64) -> Result<Response<Body>, Failure> {
        // The platform's roots, because offices and schools often add their own.
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .build();
        let config = Agent::config_builder()
            .tls_config(tls)
            .http_status_as_error(false)
            .timeout_connect(Some(self.silence))
            .timeout_per_read(Some(self.silence));
        // A range counts the bytes as they are sent, so they must not be compressed.
        let mut request = config
            .build()
            .new_agent()
            .get(self.url)
            .header(header::ACCEPT_ENCODING, "identity");
        if from > 0 {
            request = request.header(header::RANGE, format!("bytes={from}-"));
        }
        // ureq drops this header at a redirect, so no other host sees it.
        if let Some(token) = self.token {
            request = request.header(header::AUTHORIZATION, format!("Bearer {token}"));
        }
        let response = request.call().map_err(|cause| self.failure(&cause))?;
        let status = response.status();
        let cause = anyhow!("the server answered {status}");
        match status.as_u16() {
            200 | 206 => Ok(response),
            404 => Err(Failure::Lasting(anyhow::Error::msg(NotFound))),
            401 | 403 if self.token.is_some() => Err(Failure::Lasting(anyhow!(
                "{cause}; check HF_TOKEN, or unset it"
            ))),
            408 | 429 | 500 | 502..=504 => {
                let asked = response.headers().get(header::RETRY_AFTER);
                let seconds = asked.and_then(|seconds| seconds.to_str().ok()?.parse().ok());
                let wait = seconds.map(|seconds| Duration::from_secs(seconds).min(LONGEST_WAIT));
                Err(Failure::Passing { cause, wait })
            }
            _ => Err(Failure::Lasting(self.naming_the_proxy(cause))),
        }
    }

    fn failure(&self, error: &ureq::Error) -> Failure {
        use ErrorKind::{BrokenPipe, ConnectionAborted, ConnectionReset, UnexpectedEof};
        let cause = match error {
            ureq::Error::Timeout(ureq::Timeout::Connect) => None,
            ureq::Error::Timeout(_) => Some(anyhow!(
                "the server sent nothing for {} s",
                self.silence.as_secs()
            )),
            ureq::Error::Io(cause)
                if matches!(
                    cause.kind(),
                    BrokenPipe | ConnectionAborted | ConnectionReset | UnexpectedEof
                ) =>
            {
                Some(anyhow!("the connection was dropped"))
            }
            _ => None,
        };
        match cause {
            Some(cause) => Failure::Passing {
                cause: self.naming_the_proxy(cause),
                wait: None,
            },
            None => Failure::NoConnection(self.naming_the_proxy(anyhow!("{error}"))),
        }
    }

    /// Adds the proxy's address to an error, without its password.
    fn naming_the_proxy(&self, cause: anyhow::Error) -> anyhow::Error {
        let is_used = |proxy: &Proxy| self.url.parse().is_ok_and(|url| !proxy.is_no_proxy(&url));
        match Proxy::try_from_env().filter(is_used) {
            Some(proxy) => anyhow!(
                "{cause}, through the {} proxy {}:{} that ALL_PROXY, HTTPS_PROXY or HTTP_PROXY names",
                proxy.protocol(),
                proxy.host(),
                proxy.port()
            ),
            None => cause,
        }
    }
}

//! A plain static host, which serves a site under a sub-path and notes what it is asked.

use std::net::{SocketAddr, TcpListener};
use std::path::Path;
use std::pin::pin;
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};

use axum::body::{Body, HttpBody};
use axum::extract::Request;
use axum::http::Method;
use axum::middleware::{Next, from_fn};
use axum::response::Response;
use futures::channel::oneshot;
use futures::future::select;
use tower_http::services::ServeDir;

use crate::candor::{candor, succeed};

pub(crate) const SUB_PATH: &str = "/school/year-9/";

pub(crate) struct Host {
    pub(crate) address: SocketAddr,
    /// Each request's method and address, and whether it had a body.
    pub(crate) requests: Arc<Mutex<Vec<(Method, String, bool)>>>,
    /// The connection breaks for each address that holds one of these.
    cut: Arc<Mutex<&'static [&'static str]>>,
    stop: oneshot::Sender<()>,
    thread: JoinHandle<()>,
}

impl Host {
    pub(crate) fn start(site: &Path) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let (address, (stop, stopped)) = (listener.local_addr().unwrap(), oneshot::channel());
        let requests = Arc::<Mutex<Vec<_>>>::default();
        let cut = Arc::<Mutex<&[&str]>>::default();
        let (log, parts) = (requests.clone(), cut.clone());
        let note = move |request: Request, next: Next| {
            let has_body = !request.body().is_end_stream();
            log.lock().unwrap().push((
                request.method().clone(),
                request.uri().to_string(),
                has_body,
            ));
            let is_cut = parts
                .lock()
                .unwrap()
                .iter()
                .any(|part| request.uri().path().contains(part));
            async move {
                let broken =
                    futures::stream::iter([Ok(vec![0]), Err(std::io::Error::other("cut"))]);
                if is_cut {
                    Response::new(Body::from_stream(broken))
                } else {
                    next.run(request).await
                }
            }
        };
        let router = axum::Router::new()
            .nest_service(SUB_PATH, ServeDir::new(site))
            .layer(from_fn(note));
        let thread = thread::spawn(move || {
            let runtime = tokio::runtime::Builder::new_current_thread()
                .enable_all()
                .build();
            runtime.unwrap().block_on(async {
                let serve =
                    axum::serve(tokio::net::TcpListener::from_std(listener).unwrap(), router);
                select(pin!(serve.into_future()), stopped).await;
            });
        });
        Self {
            address,
            requests,
            cut,
            stop,
            thread,
        }
    }

    pub(crate) fn cut(&self, parts: &'static [&'static str]) {
        *self.cut.lock().unwrap() = parts;
    }

    pub(crate) fn was_asked_for(&self, part: &str) -> bool {
        self.requests
            .lock()
            .unwrap()
            .iter()
            .any(|(_, url, _)| url.contains(part))
    }

    pub(crate) fn stop(self) {
        drop(self.stop);
        self.thread.join().unwrap();
    }
}

pub(crate) fn publish(runs: &[&Path], out: &Path) {
    succeed(candor().args(["site", "--out"]).arg(out).args(runs));
}

//! `candor serve`: the page and one bundle, on loopback.

use std::io::{Write, stdout};
use std::net::Ipv4Addr;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use axum::Router;
use axum::http::HeaderValue;
use axum::http::header::CACHE_CONTROL;
use clap::Args;
use tokio::net::TcpListener;
use tower_http::services::ServeDir;
use tower_http::set_header::SetResponseHeaderLayer;

use crate::bundle::Bundle;

/// Where `cargo xtask page` leaves the page.
const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../dist");

#[derive(Args)]
pub(crate) struct Serve {
    /// The port to listen on; 0 picks a free one
    #[arg(long, value_name = "N", default_value_t = 8080)]
    port: u16,
    /// The run's folder
    #[arg(value_name = "DIR", default_value = super::DEFAULT_RUN)]
    run: PathBuf,
}

impl Serve {
    pub(crate) fn run(&self) -> Result<()> {
        let bundle = Bundle::locate(&self.run)?;
        let is_built = Path::new(PAGE).join("index.html").exists();
        ensure!(
            is_built,
            "the page has not been built; run `cargo xtask page` first"
        );
        // Only a warning: the page shows the fault too, and recovers once the run is trained again.
        if let Err(error) = Bundle::open(&bundle) {
            eprintln!("warning: {error:#}");
        }
        // A browser must ask again each time, or it would mix a new manifest with old weights.
        let revalidate = HeaderValue::from_static("no-cache");
        let site = Router::new()
            .nest_service("/bundle", ServeDir::new(bundle))
            .fallback_service(ServeDir::new(PAGE))
            .layer(SetResponseHeaderLayer::overriding(
                CACHE_CONTROL,
                revalidate,
            ));
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?;
        runtime.block_on(self.listen(site))
    }

    async fn listen(&self, site: Router) -> Result<()> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, self.port)).await;
        let listener = listener.with_context(|| {
            format!(
                "cannot listen on port {}; choose another with --port",
                self.port
            )
        })?;
        writeln!(stdout(), "Candor is at http://{}/", listener.local_addr()?)?;
        eprintln!("Serving {}. Press Ctrl+C to stop.", self.run.display());
        Ok(axum::serve(listener, site).await?)
    }
}

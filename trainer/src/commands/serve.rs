//! `candor serve`: the page and some runs, on loopback.

use std::io::{Write, stdout};
use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use axum::Router;
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::http::header::{ACCESS_CONTROL_ALLOW_ORIGIN, CACHE_CONTROL, CONTENT_TYPE, HOST};
use axum::http::uri::Authority;
use axum::response::{Html, IntoResponse, Response};
use axum::routing::get;
use clap::Args;
use futures::lock::Mutex;
use tokio::net::TcpListener;
use tower_http::services::ServeFile;

use crate::io::wording::joined;
use crate::run::installation::default_model;
use crate::run::saved_model::SavedModel;
use crate::site::{Contents, INDEX, Listed, NamedRun, SERVICE_WORKER, Site, is_for_any_page};

#[derive(Args)]
pub(crate) struct Serve {
    /// The port to listen on; 0 picks a free one
    #[arg(long, value_name = "N", default_value_t = 8080)]
    port: u16,
    /// The runs' folders, or models' zip files. The page starts with the first
    #[arg(value_name = "DIR", default_values_os_t = [default_model()])]
    runs: Vec<PathBuf>,
}

struct Served {
    runs: Vec<NamedRun>,
    general: Option<Listed>,
    site: Mutex<Site>,
}

impl Serve {
    pub(crate) fn run(&self) -> Result<()> {
        let runs = NamedRun::locate(&self.runs)?;
        let general = Listed::general_encoder();
        let site = Mutex::new(Site::assemble(&runs, general.as_ref())?);
        // Only a warning: the page shows the fault too, and recovers once the run is trained again.
        for error in runs
            .iter()
            .filter_map(|run| SavedModel::open_checked(&run.bundle).err())
        {
            eprintln!("warning: {error:#}");
        }
        let router = Router::new()
            .fallback(get(respond))
            .with_state(Arc::new(Served {
                runs,
                general,
                site,
            }));
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?;
        runtime.block_on(self.listen(router))
    }

    async fn listen(&self, router: Router) -> Result<()> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, self.port)).await;
        let listener = listener.with_context(|| {
            format!(
                "cannot listen on port {}; choose another with --port",
                self.port
            )
        })?;
        writeln!(stdout(), "Candor is at http://{}/", listener.local_addr()?)?;
        let runs = joined(self.runs.iter().map(|run| run.display()), ", ");
        eprintln!("Serving {runs}. Press Ctrl+C to stop.");
        Ok(axum::serve(listener, router).await?)
    }
}

/// Another site can point its own name at this computer, and would then be free to read the user's photos.
fn names_this_computer(request: &Request) -> bool {
    request.headers().get_all(HOST).iter().all(|host| {
        Authority::try_from(host.as_bytes()).is_ok_and(|authority| {
            let name = authority.host().to_lowercase();
            ["127.0.0.1", "localhost", "[::1]"].contains(&name.as_str())
                || name.ends_with(".localhost")
        })
    })
}

async fn respond(State(served): State<Arc<Served>>, request: Request) -> Response {
    if !names_this_computer(&request) {
        let advice = "candor serve answers only at localhost and 127.0.0.1. To publish the page under another name, use candor site.";
        return (StatusCode::FORBIDDEN, advice).into_response();
    }
    let mut site = served.site.lock().await;
    let address = request.uri().path().trim_start_matches('/');
    let readers = is_for_any_page(address).then_some([(ACCESS_CONTROL_ALLOW_ORIGIN, "*")]);
    let response = match address {
        // A run may have been trained again since the last visit.
        "" | INDEX => Site::assemble(&served.runs, served.general.as_ref()).map(|fresh| {
            *site = fresh;
            Html(site.index.clone()).into_response()
        }),
        SERVICE_WORKER => Ok((
            [(CONTENT_TYPE, "text/javascript")],
            site.service_worker.clone(),
        )
            .into_response()),
        address if site.module.contains_key(address) => {
            Ok(typed(address, site.module[address].clone()))
        }
        address => match site.files.get(address) {
            Some(Contents::InMemory(bytes)) => Ok(typed(address, bytes.clone())),
            Some(Contents::OnDisk(file)) => ServeFile::new(file)
                .try_call(request)
                .await
                .map(IntoResponse::into_response)
                .map_err(Into::into),
            None => Ok(StatusCode::NOT_FOUND.into_response()),
        },
    };
    let response =
        response.map_err(|error| (StatusCode::INTERNAL_SERVER_ERROR, format!("{error:#}")));
    ([(CACHE_CONTROL, "no-cache")], readers, response).into_response()
}

fn typed(address: &str, contents: impl IntoResponse) -> Response {
    let kind = mime_guess::from_path(address).first_or_octet_stream();
    ([(CONTENT_TYPE, kind.as_ref())], contents).into_response()
}

//! The page in headless Chromium, served by `candor serve`.

use std::ffi::OsStr;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use headless_chrome::protocol::cdp::Page::AddScriptToEvaluateOnNewDocument;
use headless_chrome::{Browser, Element, LaunchOptions, Tab};

use crate::candor::candor;

/// Software WebGPU compiles its shaders slowly, on a machine that other tests keep busy.
const PATIENCE: Duration = Duration::from_secs(300);

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum WebGpu {
    Missing,
    /// SwiftShader, Chromium's GPU in software.
    Software,
}

struct Server(Child);

impl Drop for Server {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).ok();
    }
}

pub(crate) struct Page {
    pub(crate) tab: Arc<Tab>,
    pub(crate) address: String,
    _browser: Browser,
    _server: Server,
}

impl Page {
    pub(crate) fn open(run: &Path, webgpu: WebGpu, query: &str) -> Self {
        let serve = candor()
            .args(["serve", "--port", "0"])
            .arg(run)
            .stdout(Stdio::piped())
            .spawn();
        let mut server = Server(serve.unwrap());
        let announcement = BufReader::new(server.0.stdout.take().unwrap())
            .lines()
            .next();
        let announcement = announcement.expect("`candor serve` did not start").unwrap();
        let address = announcement.rsplit(' ').next().unwrap().to_owned();

        let mut flags = vec!["--disable-component-update", "--disable-quic"];
        if webgpu == WebGpu::Software {
            flags.extend(["--enable-unsafe-webgpu", "--use-webgpu-adapter=swiftshader"]);
        }
        let options = LaunchOptions {
            args: flags.into_iter().map(OsStr::new).collect(),
            enable_gpu: webgpu == WebGpu::Software,
            // Chromium does not start as root with its sandbox on.
            sandbox: !is_root(),
            idle_browser_timeout: PATIENCE,
            ..LaunchOptions::default()
        };
        let browser = Browser::new(options).unwrap();
        let tab = browser.new_tab().unwrap();
        tab.set_default_timeout(PATIENCE)
            .navigate_to(&format!("{address}{query}"))
            .unwrap();
        tab.wait_until_navigated().unwrap();
        Self {
            tab,
            address,
            _browser: browser,
            _server: server,
        }
    }

    /// Loads the page again, with a script that runs before its own.
    pub(crate) fn reopen_with(&self, query: &str, script: &str) {
        let script = serde_json::from_value(serde_json::json!({ "source": script }));
        self.tab
            .call_method::<AddScriptToEvaluateOnNewDocument>(script.unwrap())
            .unwrap();
        self.tab
            .navigate_to(&format!("{}{query}", self.address))
            .unwrap();
        self.tab.wait_until_navigated().unwrap();
    }

    /// Waits for the element with this test id, and perhaps further `conditions` in CSS.
    #[track_caller]
    pub(crate) fn find(&self, id: &str, conditions: &str) -> Element<'_> {
        let selector = format!("[data-testid={id}]{conditions}");
        let found = self.tab.wait_for_element(&selector);
        found
            .unwrap_or_else(|_| panic!("no {selector} in: {}", self.run("document.body.innerText")))
    }

    pub(crate) fn text(&self, id: &str) -> String {
        self.find(id, "").get_inner_text().unwrap()
    }

    pub(crate) fn upload(&self, file: &Path) {
        self.find("upload", "")
            .set_input_files(&[file.to_str().unwrap()])
            .unwrap();
    }

    /// Waits for this file's label and confidence.
    pub(crate) fn answer(&self, file: &str) -> (String, f64) {
        let answer = self.find("answer", &format!("[data-file='{file}']"));
        (
            data(&answer, "label"),
            data(&answer, "confidence").parse().unwrap(),
        )
    }

    /// Sets a control as a visitor's hand would.
    pub(crate) fn set(&self, id: &str, value: &str) {
        self.find(id, "");
        self.run(&format!(
            "const control = document.querySelector('[data-testid={id}]'); control.value = '{value}';
             ['input', 'change'].forEach(kind => control.dispatchEvent(new Event(kind, {{ bubbles: true }})))"
        ));
    }

    /// The value of a script's last statement.
    pub(crate) fn run(&self, script: &str) -> serde_json::Value {
        let result = self.tab.evaluate(&format!("{{ {script} }}"), true).unwrap();
        result.value.unwrap_or_default()
    }
}

pub(crate) fn data(element: &Element, name: &str) -> String {
    element
        .get_attribute_value(&format!("data-{name}"))
        .unwrap()
        .unwrap()
}

fn is_root() -> bool {
    Command::new("id")
        .arg("-u")
        .output()
        .is_ok_and(|id| id.stdout.trim_ascii() == b"0")
}

//! The page in headless Chromium, served by `candor serve`.

use std::ffi::OsStr;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use candor_calibration::metrics::{NoiseFloor, Reliability};
use data_encoding::BASE64;
use headless_chrome::protocol::cdp::Page::AddScriptToEvaluateOnNewDocument;
use headless_chrome::util::Wait;
use headless_chrome::{Browser, Element, LaunchOptions, Tab};

use crate::candor::candor;

/// Software WebGPU compiles its shaders slowly, on a machine that other tests keep busy.
const PATIENCE: Duration = Duration::from_secs(300);

pub(crate) const DROP: &str = "DragEvent('drop', { dataTransfer: files, bubbles: true })";
pub(crate) const PASTE: &str = "ClipboardEvent('paste', { clipboardData: files, bubbles: true })";

/// Puts the next download into `window.saved`: its name, a space, and its contents in base64.
pub(crate) const KEEP_DOWNLOADS: &str = "
    window.saved = null;
    HTMLAnchorElement.prototype.click = async function () {
        if (!this.download) return HTMLElement.prototype.click.call(this);
        const reader = new FileReader();
        reader.onload = () => window.saved = `${this.download} ${reader.result.split(',')[1]}`;
        reader.readAsDataURL(await (await fetch(this.href)).blob()) }";

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum WebGpu {
    Missing,
    /// SwiftShader, Chromium's GPU in software.
    Software,
}

/// `candor serve`, until this is dropped.
pub(crate) struct Server(Child);

impl Server {
    /// With the address that it prints.
    pub(crate) fn start(run: &Path) -> (Self, String) {
        let serve = candor()
            .args(["serve", "--port", "0"])
            .arg(run)
            .stdout(Stdio::piped())
            .spawn();
        let mut server = Self(serve.unwrap());
        let announcement = BufReader::new(server.0.stdout.take().unwrap())
            .lines()
            .next();
        let announcement = announcement.expect("`candor serve` did not start").unwrap();
        let address = announcement.rsplit(' ').next().unwrap().to_owned();
        (server, address)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).ok();
    }
}

pub(crate) struct Page {
    pub(crate) tab: Arc<Tab>,
    pub(crate) address: String,
    pub(crate) browser: Browser,
    server: Option<Server>,
}

impl Page {
    pub(crate) fn open(run: &Path, webgpu: WebGpu, query: &str) -> Self {
        let (server, address) = Server::start(run);
        let mut page = Self::at(address, webgpu, query);
        page.server = Some(server);
        page
    }

    /// For a site that something else serves. The name classroom.test stands for this machine, as on a school's network.
    pub(crate) fn at(address: String, webgpu: WebGpu, query: &str) -> Self {
        let mut flags = vec![
            "--disable-component-update",
            "--disable-quic",
            "--no-proxy-server",
            "--host-resolver-rules=MAP classroom.test 127.0.0.1",
            "--use-fake-device-for-media-stream",
            "--use-fake-ui-for-media-stream",
        ];
        if webgpu == WebGpu::Software {
            flags.extend(["--enable-unsafe-webgpu", "--use-webgpu-adapter=swiftshader"]);
        }
        let options = LaunchOptions {
            args: flags.into_iter().map(OsStr::new).collect(),
            enable_gpu: webgpu == WebGpu::Software,
            // Chromium does not start as root with its sandbox on.
            sandbox: !is_root(),
            window_size: Some((1600, 1000)),
            idle_browser_timeout: 12 * PATIENCE,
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
            browser,
            server: None,
        }
    }

    pub(crate) fn other_tab(&self, hash: &str) -> Arc<Tab> {
        let tab = self.browser.new_tab().unwrap();
        tab.set_default_timeout(PATIENCE)
            .navigate_to(&format!("{}{hash}", self.address))
            .unwrap();
        tab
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

    /// Opens what holds this element, and gives its text.
    pub(crate) fn unfolded(&self, id: &str) -> String {
        self.find(id, "");
        self.run(&format!(
            "document.querySelector('[data-testid={id}]').closest('details').open = true"
        ));
        self.text(id)
    }

    pub(crate) fn upload(&self, file: &Path) {
        self.choose("upload", &[file]);
    }

    pub(crate) fn choose(&self, input: &str, files: &[impl AsRef<Path>]) {
        let files = Vec::from_iter(files.iter().map(|file| file.as_ref().to_str().unwrap()));
        self.find(input, "").set_input_files(&files).unwrap();
    }

    /// Follows a link within the page.
    pub(crate) fn go(&self, hash: &str) {
        self.run(&format!(
            "location.hash = {hash:?}; new Promise(done => setTimeout(() => requestAnimationFrame(done), 50))"
        ));
    }

    pub(crate) fn reload(&self) {
        self.run("window.isOld = true; location.reload()");
        self.until("!window.isOld && document.querySelector('main')");
    }

    pub(crate) fn click(&self, id: &str, conditions: &str) {
        self.find(id, conditions);
        self.run(&format!(
            "document.querySelector('[data-testid={id}]{conditions}').click()"
        ));
    }

    /// Waits until an expression in JavaScript is true.
    #[track_caller]
    pub(crate) fn until(&self, condition: &str) {
        let holds = || {
            let result = self
                .tab
                .evaluate(&format!("(async () => Boolean({condition}))()"), true);
            result.ok()?.value?.as_bool().filter(|&holds| holds)
        };
        let waited = Wait::with_timeout(PATIENCE).until(holds);
        assert!(
            waited.is_ok(),
            "never {condition} in: {}",
            self.run("document.body.innerText")
        );
    }

    /// Waits until an element's `data-value` is this.
    #[track_caller]
    pub(crate) fn assert_value(&self, id: &str, expected: f64, tolerance: f64) {
        self.until(&format!(
            "Math.abs(document.querySelector('[data-testid={id}]')?.dataset.value - {expected}) <= {tolerance}"
        ));
    }

    /// The diagram with this name must show these bins and their figures.
    #[track_caller]
    pub(crate) fn assert_shows(&self, name: &str, expected: &Reliability, tolerance: f64) {
        self.assert_value(&format!("{name}-ece"), expected.ece(), tolerance);
        self.assert_value(&format!("{name}-accuracy"), expected.accuracy(), 1e-12);
        // The floor is simulated, so a rounding error can change its draws.
        let floor = NoiseFloor::of(expected).median;
        self.assert_value(&format!("{name}-noise-floor"), floor, floor * 0.05);
        assert_eq!(
            self.count(&format!("[data-testid={name}-diagram] .bin")),
            expected.bins().count()
        );
    }

    pub(crate) fn count(&self, selector: &str) -> usize {
        let count = self.run(&format!("document.querySelectorAll({selector:?}).length"));
        count.as_u64().unwrap() as usize
    }

    /// Clicks a download button, and gives the file's name and contents.
    pub(crate) fn download(&self, id: &str) -> (String, Vec<u8>) {
        self.saved_by(|| self.click(id, ""))
    }

    pub(crate) fn saved_by(&self, act: impl FnOnce()) -> (String, Vec<u8>) {
        self.run(KEEP_DOWNLOADS);
        act();
        self.until("window.saved");
        let saved = self.run("window.saved");
        let (name, contents) = saved.as_str().unwrap().rsplit_once(' ').unwrap();
        (name.to_owned(), BASE64.decode(contents.as_bytes()).unwrap())
    }

    /// Waits until Teach has a model. Gives its held-out accuracy, and how many photos that is of.
    pub(crate) fn taught(&self) -> (f64, usize) {
        let result = self.find("teach-result", "");
        (
            data(&result, "accuracy").parse().unwrap(),
            data(&result, "tested").parse().unwrap(),
        )
    }

    /// Drops or pastes a file. `event` makes the event from `files`.
    pub(crate) fn hand_in(&self, file: &Path, event: &str) {
        let (name, bytes) = (file.file_name().unwrap(), std::fs::read(file).unwrap());
        self.run(&format!(
            "const files = new DataTransfer(); files.items.add(new File([new Uint8Array({bytes:?})], {name:?}));
             document.body.dispatchEvent(new {event})"
        ));
    }

    /// Waits for this file's label and confidence.
    pub(crate) fn answer(&self, file: &str) -> (String, f64) {
        let answer = self.find("answer", &format!("[data-file='{file}'][data-label]"));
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

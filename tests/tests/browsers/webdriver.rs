//! As much of the WebDriver protocol as the main paths need.

use std::net::TcpListener;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use data_encoding::BASE64;
use headless_chrome::util::Wait;
use serde_json::{Value, json};
use ureq::Agent;

const PATIENCE: Duration = Duration::from_secs(120);

/// A browser and its driver, until this is dropped.
pub(crate) struct Session {
    driver: Child,
    agent: Agent,
    url: String,
}

impl Session {
    pub(crate) fn start(mut driver: Command, capabilities: &Value) -> Self {
        let port = TcpListener::bind("127.0.0.1:0")
            .unwrap()
            .local_addr()
            .unwrap()
            .port();
        let driver = driver
            .arg(format!("--port={port}"))
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        let agent = Agent::config_builder()
            .proxy(None)
            .http_status_as_error(false)
            .build()
            .into();
        let mut session = Self {
            driver,
            agent,
            url: format!("http://127.0.0.1:{port}"),
        };
        Wait::with_timeout(PATIENCE)
            .until(|| {
                session
                    .agent
                    .get(format!("{}/status", session.url))
                    .call()
                    .ok()
            })
            .unwrap();
        let made = session.post(
            "/session",
            &json!({ "capabilities": { "alwaysMatch": capabilities } }),
        );
        println!(
            "{} {}",
            made["capabilities"]["browserName"], made["capabilities"]["browserVersion"]
        );
        session.url += &format!("/session/{}", made["sessionId"].as_str().unwrap());
        session
    }

    #[track_caller]
    pub(crate) fn post(&self, path: &str, body: &Value) -> Value {
        let request = self
            .agent
            .post(format!("{}{path}", self.url))
            .content_type("application/json");
        let mut response = request.send(body.to_string()).unwrap();
        let mut reply: Value = serde_json::from_reader(response.body_mut().as_reader()).unwrap();
        assert!(response.status().is_success(), "{path} {body}: {reply}");
        reply["value"].take()
    }

    /// The value of an expression in JavaScript, which may be a promise.
    #[track_caller]
    pub(crate) fn run(&self, expression: &str) -> Value {
        self.post(
            "/execute/sync",
            &json!({ "script": format!("return {expression}"), "args": [] }),
        )
    }

    /// Waits until an expression is true, and gives its value. Otherwise it leaves a screenshot.
    #[track_caller]
    pub(crate) fn until(&self, expression: &str) -> Value {
        let found = Wait::with_timeout(PATIENCE).until(|| {
            Some(self.run(&format!("({expression}) || null"))).filter(|value| !value.is_null())
        });
        found.unwrap_or_else(|_| {
            std::fs::write(
                concat!(env!("CARGO_TARGET_TMPDIR"), "/failure.png"),
                self.screenshot(),
            )
            .unwrap();
            panic!(
                "never {expression} in: {}",
                self.run("document.body.innerText")
            )
        })
    }

    /// Waits for an element, and gives its path in the protocol.
    #[track_caller]
    pub(crate) fn find(&self, selector: &str) -> String {
        let element = self.until(&format!("document.querySelector({selector:?})"));
        format!(
            "/element/{}",
            element
                .as_object()
                .unwrap()
                .values()
                .next()
                .unwrap()
                .as_str()
                .unwrap()
        )
    }

    /// Waits for one of an element's `data-` attributes.
    #[track_caller]
    pub(crate) fn data(&self, selector: &str, name: &str) -> String {
        self.until(&format!(
            "document.querySelector({selector:?})?.dataset.{name}"
        ))
        .as_str()
        .unwrap()
        .to_owned()
    }

    #[track_caller]
    pub(crate) fn click(&self, selector: &str) {
        let element = self.find(selector);
        self.run(&format!(
            "document.querySelector({selector:?}).scrollIntoView({{ block: 'center' }})"
        ));
        self.post(&format!("{element}/click"), &json!({}));
    }

    #[track_caller]
    pub(crate) fn type_into(&self, selector: &str, text: &str) {
        self.post(
            &format!("{}/value", self.find(selector)),
            &json!({ "text": text }),
        );
    }

    /// Presses each key in turn, with the focus on this element.
    #[track_caller]
    pub(crate) fn press(&self, selector: &str, keys: &str) {
        self.find(selector);
        self.run(&format!("document.querySelector({selector:?}).focus()"));
        let strokes = keys
            .chars()
            .flat_map(|key| ["keyDown", "keyUp"].map(|kind| json!({ "type": kind, "value": key })));
        self.post("/actions", &json!({ "actions": [{ "type": "key", "id": "keyboard", "actions": Vec::from_iter(strokes) }] }));
    }

    #[track_caller]
    pub(crate) fn choose(&self, input: &str, files: &[impl AsRef<Path>]) {
        let paths = Vec::from_iter(files.iter().map(|file| file.as_ref().to_str().unwrap()));
        self.type_into(input, &paths.join("\n"));
    }

    pub(crate) fn screenshot(&self) -> Vec<u8> {
        let mut response = self
            .agent
            .get(format!("{}/screenshot", self.url))
            .call()
            .unwrap();
        let reply: Value = serde_json::from_reader(response.body_mut().as_reader()).unwrap();
        BASE64
            .decode(reply["value"].as_str().unwrap().as_bytes())
            .unwrap()
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.agent.delete(&self.url).call().ok();
        self.driver.kill().and_then(|()| self.driver.wait()).ok();
    }
}

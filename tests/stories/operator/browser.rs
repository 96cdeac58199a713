//! Headless Chromium, which can look up no name and so stays on loopback.

use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use fantoccini::actions::{InputSource, KeyAction, KeyActions};
use fantoccini::elements::Element;
use fantoccini::{Client, ClientBuilder, Locator};
use hyper_util::client::legacy::connect::HttpConnector;
use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};

use super::visitor::{Seen, Visitor};
use crate::world::World;

/// A name, a width and a colour scheme. The last is the one that tests go on with.
const LOOKS: [(&str, u32, &str); 3] = [("phone", 360, "light"), ("dark", 1200, "dark"), ("light", 1200, "light")];

pub struct Browser {
    pub client: Client,
    driver: Child,
    session_url: String,
}

/// On a busy machine it sometimes exits at once, perhaps because a neighbour has taken the port that it picked.
async fn start_driver(home: &Path) -> (Child, String) {
    let mut printed = Vec::new();
    for _ in 0..5 {
        let mut driver = Command::new("chromedriver");
        driver.arg("--port=0").env("HOME", home).stdout(Stdio::piped()).stderr(Stdio::null()).process_group(0);
        let mut driver = driver.spawn().expect("chromedriver, which tests/run installs");
        let mut lines = BufReader::new(driver.stdout.take().unwrap()).lines();
        while let Some(line) = lines.next_line().await.unwrap() {
            if let Some((_, port)) = line.split_once("successfully on port ") {
                return (driver, format!("http://127.0.0.1:{}", port.trim_end_matches('.')));
            }
            printed.push(line);
        }
    }
    panic!("chromedriver does not start: {printed:#?}");
}

impl Browser {
    pub async fn start(profile: &Path) -> Self {
        std::fs::create_dir_all(profile).unwrap();
        let (driver, url) = start_driver(profile).await;
        let profile = format!("--user-data-dir={}", profile.display());
        let quiet = [
            "--headless",
            "--hide-scrollbars",
            "--disable-gpu",
            "--no-proxy-server",
            "--disable-background-networking",
            &profile,
        ];
        let args = quiet.into_iter().chain(["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]);
        let args: Vec<&str> = args.chain(rustix::process::geteuid().is_root().then_some("--no-sandbox")).collect();
        let wanted = json!({"goog:chromeOptions": {"args": args}, "goog:loggingPrefs": {"browser": "SEVERE"}});
        let mut builder = ClientBuilder::new(HttpConnector::new());
        let client = builder.capabilities(wanted.as_object().unwrap().clone()).connect(&url).await.unwrap();
        let session_url = format!("{url}/session/{}", client.session_id().await.unwrap().unwrap());
        Self { client, driver, session_url }
    }

    pub async fn open(&self, url: &str) {
        self.client.goto(url).await.unwrap();
    }

    /// Waits until the page shows `words`, without loading it again.
    pub async fn sees(&self, words: &str) {
        let started = Instant::now();
        loop {
            let text = self.client.execute("return document.body.innerText", vec![]).await.unwrap_or_default();
            if text.as_str().is_some_and(|text| text.contains(words)) {
                return;
            }
            assert!(started.elapsed() < Duration::from_secs(120), "gave up waiting for {words:?} in {text}");
            tokio::time::sleep(Duration::from_millis(200)).await;
        }
    }

    /// Waits for it. A search is aborted when the page that an earlier click asked for arrives.
    async fn find(&self, locator: Locator<'_>) -> Element {
        let started = Instant::now();
        loop {
            match self.client.find(locator).await {
                Ok(element) => return element,
                Err(error) => assert!(started.elapsed() < Duration::from_secs(120), "{locator:?}: {error}"),
            }
            tokio::time::sleep(Duration::from_millis(200)).await;
        }
    }

    /// On the link or button that says `words`.
    pub async fn click(&self, words: &str) {
        let target = format!("(//a|//button)[normalize-space() = '{words}']");
        self.find(Locator::XPath(&target)).await.click().await.unwrap();
    }

    /// Logs in on the page that is open.
    pub async fn log_in(&self, world: &World) {
        self.fill("password", &super::secret(world, "dashboard-password")).await;
        self.click("Log in").await;
        self.sees("Log out").await;
    }

    /// Replaces the text of the field with this id.
    pub async fn fill(&self, id: &str, text: &str) {
        let field = self.find(Locator::Id(id)).await;
        field.clear().await.unwrap();
        field.send_keys(text).await.unwrap();
    }

    /// Sends the form with this id twice, and shows the second answer.
    pub async fn double_click(&self, form: &str) {
        let twice = format!(
            "const form = document.getElementById('{form}');
             return fetch(form.action, {{method: 'POST', body: new URLSearchParams(new FormData(form))}})
                 .then(() => {{ window.isOldPage = true; form.submit(); }})"
        );
        self.run(&twice).await;
        while self.client.execute("return window.isOldPage", vec![]).await.unwrap_or_default() == true {
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    }

    /// Keeps the page from updating itself, as one in a tab that is not shown.
    pub async fn freeze(&self) {
        self.run("Object.defineProperty(document, 'hidden', {value: true})").await;
    }

    /// The text of each element that `selector` finds.
    pub async fn texts(&self, selector: &str) -> Vec<String> {
        let script = format!("return [...document.querySelectorAll(`{selector}`)].map(it => it.value || it.innerText)");
        serde_json::from_value(self.run(&script).await).unwrap()
    }

    pub async fn type_keys(&self, keys: &str) {
        let press = |all: KeyActions, value| all.then(KeyAction::Down { value }).then(KeyAction::Up { value });
        self.client.perform_actions(keys.chars().fold(KeyActions::new("keys".into()), press)).await.unwrap();
    }

    /// Presses Tab until the control with this text or id has the focus.
    pub async fn tab_to(&self, name: &str) {
        for _ in 0..40 {
            self.type_keys("\u{e004}").await;
            if self.run("return document.activeElement.id || document.activeElement.innerText").await == name {
                return;
            }
        }
        panic!("the keyboard does not reach {name}");
    }

    pub async fn run(&self, script: &str) -> Value {
        self.client.execute(script, vec![]).await.unwrap()
    }

    /// Saves the page in each look under target/tmp/screenshots. In none may it scroll sideways or break its own policy.
    pub async fn look_at(&self, name: &str) {
        let (dir, mut grounds) = (Path::new(env!("CARGO_TARGET_TMPDIR")).join("screenshots"), Vec::new());
        std::fs::create_dir_all(&dir).unwrap();
        for (look, width, scheme) in LOOKS {
            let screen = json!({"width": width, "height": 500, "deviceScaleFactor": 1, "mobile": false});
            self.devtools("Emulation.setDeviceMetricsOverride", screen).await;
            self.devtools(
                "Emulation.setEmulatedMedia",
                json!({"features": [{"name": "prefers-color-scheme", "value": scheme}]}),
            )
            .await;
            let shot = self.devtools("Page.captureScreenshot", json!({"captureBeyondViewport": true})).await;
            let png = BASE64_STANDARD.decode(shot["data"].as_str().unwrap()).unwrap();
            std::fs::write(dir.join(format!("{name}-{look}.png")), png).unwrap();
            let overflow =
                self.run("return document.documentElement.scrollWidth - document.documentElement.clientWidth").await;
            assert_eq!(overflow, 0, "{name} is too wide in {look}");
            grounds.push(self.run("return getComputedStyle(document.body).backgroundColor").await);
        }
        assert_ne!(grounds[1], grounds[2], "{name} has no dark look");
        let mut errors = self.command("se/log", json!({"type": "browser"})).await.as_array().unwrap().clone();
        errors.retain(|error| !error["message"].to_string().contains("the server responded with a status of"));
        assert_eq!(errors, Vec::<Value>::new());
    }

    async fn devtools(&self, command: &str, parameters: Value) -> Value {
        self.command("goog/cdp/execute", json!({"cmd": command, "params": parameters})).await
    }

    /// One of ChromeDriver's own.
    async fn command(&self, path: &str, body: Value) -> Value {
        let request = Visitor::of(&self.session_url).request(reqwest::Method::POST, &format!("/{path}"));
        let answer = Seen::of(request.json(&body)).await;
        assert_eq!(answer.status, 200, "{}", answer.html);
        serde_json::from_str::<Value>(&answer.html).unwrap()["value"].take()
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        let group = self.driver.id().and_then(|id| Pid::from_raw(id as i32));
        kill_process_group(group.unwrap(), Signal::KILL).ok();
    }
}

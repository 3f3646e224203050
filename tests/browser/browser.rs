//! A headless Chromium, driven over WebDriver.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tempfile::TempDir;

const PATIENCE: Duration = Duration::from_secs(60);

/// A process that ends with the test.
pub struct Process(Child);

impl Process {
    /// Starts a command, and returns what follows each marker in the lines that it prints.
    pub fn start<const N: usize>(command: &mut Command, markers: [&str; N]) -> (Self, [String; N]) {
        let mut process = Self(command.stdout(Stdio::piped()).spawn().unwrap());
        let mut lines = BufReader::new(process.0.stdout.take().unwrap()).lines();
        let found = markers.map(|marker| {
            let rest = |line: String| Some(line.split_once(marker)?.1.trim().to_owned());
            lines.by_ref().map(Result::unwrap).find_map(rest).expect(marker)
        });
        std::thread::spawn(move || lines.count());
        (process, found)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

/// A client for this machine's own ports, to which a refusal is an answer like any other.
pub fn client() -> ureq::Agent {
    let settings = ureq::Agent::config_builder().proxy(None).http_status_as_error(false);
    settings.max_idle_connections(0).build().into()
}

fn post(address: &str, body: &Value) -> Value {
    let mut response = client().post(address).send(body.to_string()).unwrap();
    let text = response.body_mut().with_config().limit(u64::MAX).read_to_string().unwrap();
    assert!(response.status().is_success(), "{address} {body}: {text}");
    serde_json::from_str::<Value>(&text).unwrap()["value"].take()
}

pub struct Browser {
    session: String,
    downloads: TempDir,
    _driver: Process,
}

impl Browser {
    pub fn new() -> Self {
        let mut command = Command::new(std::env::var_os("WARDROP_CHROMEDRIVER").unwrap());
        let (driver, [port]) = Process::start(command.arg("--port=0"), ["successfully on port"]);
        let downloads = TempDir::new().unwrap();
        let mut flags = vec![
            "--headless",
            "--disable-gpu",
            "--disable-quic",
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-sync",
            "--disable-dev-shm-usage",
            "--no-first-run",
            "--window-size=1200,1400",
        ];
        // Chromium refuses to start its sandbox as root.
        #[cfg(unix)]
        if std::os::unix::fs::MetadataExt::uid(&downloads.path().metadata().unwrap()) == 0 {
            flags.push("--no-sandbox");
        }
        let wanted = json!({ "capabilities": { "alwaysMatch": {
            "goog:chromeOptions": {
                "args": flags,
                "prefs": { "download.default_directory": downloads.path() },
            },
            "goog:loggingPrefs": { "browser": "ALL", "performance": "ALL" },
        }}});
        let sessions = format!("http://127.0.0.1:{}/session", port.trim_end_matches('.'));
        let session =
            format!("{sessions}/{}", post(&sessions, &wanted)["sessionId"].as_str().unwrap());
        Self { session, downloads, _driver: driver }
    }

    fn send(&self, path: &str, body: Value) -> Value {
        post(&format!("{}/{path}", self.session), &body)
    }

    /// Loads a page afresh, and waits until its scripts have drawn it.
    pub fn open(&self, address: &str) {
        self.send("url", json!({ "url": "about:blank" }));
        self.log("performance");
        self.send("url", json!({ "url": address }));
        self.wait_for("document.body.dataset.ready");
    }

    /// The value of a JavaScript expression, in which `all(selector)` lists elements.
    pub fn eval(&self, expression: &str) -> Value {
        let script = format!(
            "const all = (selector) => [...document.querySelectorAll(selector)]; return {expression}"
        );
        self.send("execute/sync", json!({ "script": script, "args": [] }))
    }

    /// The visible text of every element that matches.
    pub fn texts(&self, selector: &str) -> Vec<String> {
        let texts =
            format!("all({selector:?}).filter(n => n.checkVisibility()).map(n => n.innerText)");
        serde_json::from_value(self.eval(&texts)).unwrap()
    }

    pub fn text(&self, selector: &str) -> String {
        self.texts(selector).join("\n")
    }

    #[track_caller]
    fn wait<T>(&self, what: &str, attempt: impl Fn() -> Option<T>) -> T {
        let began = Instant::now();
        loop {
            if let Some(found) = attempt() {
                return found;
            }
            assert!(began.elapsed() < PATIENCE, "gave up on {what}: {:?}", self.log("browser"));
            std::thread::sleep(Duration::from_millis(50));
        }
    }

    #[track_caller]
    pub fn wait_for(&self, condition: &str) {
        self.wait(condition, || (self.eval(&format!("!!({condition})")) == true).then_some(()));
    }

    #[track_caller]
    pub fn wait_for_text(&self, selector: &str, text: &str) {
        self.wait(text, || self.text(selector).contains(text).then_some(()));
    }

    fn find(&self, selector: &str) -> Value {
        self.send("element", json!({ "using": "css selector", "value": selector }))
    }

    fn act_on(&self, selector: &str, action: &str, body: Value) {
        let found = self.find(selector);
        let id = found.as_object().unwrap().values().next().unwrap().as_str().unwrap();
        self.send(&format!("element/{id}/{action}"), body);
    }

    pub fn click(&self, selector: &str) {
        self.act_on(selector, "click", json!({}));
    }

    pub fn type_in(&self, selector: &str, text: &str) {
        self.act_on(selector, "value", json!({ "text": text }));
    }

    pub fn slide(&self, selector: &str, value: f64) {
        self.eval(&format!(
            "Object.assign(all({selector:?})[0], {{ value: {value} }}).dispatchEvent(new Event('input'))"
        ));
    }

    /// Moves the mouse to a point, given from the map's centre, and from there drags it if asked.
    pub fn point(&self, [x, y]: [i32; 2], drag: Option<[i32; 2]>) {
        self.eval("all('#map')[0].scrollIntoView({ block: 'center' })");
        let origin = self.find("#map canvas");
        let mut actions = vec![json!({ "type": "pointerMove", "origin": origin, "x": x, "y": y })];
        if let Some([x, y]) = drag {
            actions.push(json!({ "type": "pointerDown", "button": 0 }));
            actions.push(json!({ "type": "pointerMove", "origin": "pointer", "x": x, "y": y }));
            actions.push(json!({ "type": "pointerUp", "button": 0 }));
        }
        let mouse = json!({ "type": "pointer", "id": "mouse", "actions": actions });
        self.send("actions", json!({ "actions": [mouse] }));
    }

    /// The map's pixels.
    pub fn picture(&self) -> Value {
        self.eval("all('#map canvas')[0].toDataURL()")
    }

    pub fn emulate(&self, what: &str, settings: Value) {
        self.send(
            "goog/cdp/execute",
            json!({ "cmd": format!("Emulation.{what}"), "params": settings }),
        );
    }

    pub fn download(&self, name: &str) -> String {
        let read = || std::fs::read_to_string(self.downloads.path().join(name)).ok();
        self.wait(name, || read().filter(|text| !text.is_empty()))
    }

    fn log(&self, kind: &str) -> Vec<Value> {
        serde_json::from_value(self.send("se/log", json!({ "type": kind }))).unwrap()
    }

    /// Checks that the console is empty, that no markup got in, and that the page has asked for
    /// nothing outside `home`.
    #[track_caller]
    pub fn assert_clean(&self, home: &str) {
        assert_eq!(self.log("browser"), [] as [Value; 0]);
        assert_eq!(self.eval("all('img').length"), 0);
        let address = |entry: Value| {
            let event: Value = serde_json::from_str(entry["message"].as_str()?).ok()?;
            Some(event["message"]["params"]["request"]["url"].as_str()?.to_owned())
        };
        let asked: Vec<_> = self.log("performance").into_iter().filter_map(address).collect();
        assert!(asked.iter().any(|address| address.starts_with(home)), "{asked:?}");
        let is_own =
            |address: &String| [home, "data:", "blob:"].iter().any(|own| address.starts_with(own));
        assert!(asked.iter().all(is_own), "{asked:?}");
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        _ = client().delete(&self.session).call();
    }
}

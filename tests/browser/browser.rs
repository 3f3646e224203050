//! A headless Chromium or Firefox, driven over WebDriver.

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

    /// Sends it a signal, such as `STOP`.
    pub fn signal(&self, name: &str) {
        let command = format!("kill -{name} {}", self.0.id());
        assert!(Command::new("sh").args(["-c", &command]).status().unwrap().success());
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

/// Makes tests of functions that take a browser. Firefox is slow to start, so one runs them all.
macro_rules! in_both_browsers {
    ($($check:ident),* $(,)?) => {
        mod chromium {
            $(
                #[test_with::env(WARDROP_CHROMEDRIVER)]
                #[test]
                fn $check() {
                    super::$check(&crate::browser::Browser::chromium());
                }
            )*
        }

        #[test_with::env(WARDROP_GECKODRIVER)]
        #[test]
        fn firefox() {
            let browser = crate::browser::Browser::firefox();
            $(
                println!("{}", stringify!($check));
                $check(&browser);
                browser.start_afresh();
            )*
        }
    };
}
pub(crate) use in_both_browsers;

pub struct Browser {
    session: String,
    is_chromium: bool,
    downloads: TempDir,
    _driver: Process,
}

impl Browser {
    pub fn chromium() -> Self {
        let downloads = TempDir::new().unwrap();
        let mut flags = vec![
            "--headless",
            "--disable-gpu",
            "--disable-quic",
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-sync",
            "--disable-dev-shm-usage",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
            "--no-proxy-server",
            "--no-first-run",
            "--window-size=1200,1400",
        ];
        // Chromium refuses to start its sandbox as root.
        #[cfg(unix)]
        if std::os::unix::fs::MetadataExt::uid(&downloads.path().metadata().unwrap()) == 0 {
            flags.push("--no-sandbox");
        }
        let wanted = json!({
            "goog:chromeOptions": {
                "args": flags,
                "prefs": { "download.default_directory": downloads.path() },
            },
            "goog:loggingPrefs": { "browser": "ALL", "performance": "ALL" },
        });
        let mut driver = Command::new(std::env::var_os("WARDROP_CHROMEDRIVER").unwrap());
        Self::start(driver.arg("--port=0"), "successfully on port", wanted, downloads)
    }

    pub fn firefox() -> Self {
        let downloads = TempDir::new().unwrap();
        let wanted = json!({ "moz:firefoxOptions": {
            "args": ["--headless", "--width=1200", "--height=1400"],
            "prefs": {
                "browser.download.folderList": 2,
                "browser.download.dir": downloads.path(),
                "browser.download.alwaysOpenPanel": false,
                // With no names and no proxy, it can reach nothing but the tests' own server.
                "network.dns.disabled": true,
                "network.proxy.type": 0,
                "network.trr.mode": 5,
                "network.captive-portal-service.enabled": false,
                "network.connectivity-service.enabled": false,
            },
        }});
        let mut driver = Command::new(std::env::var_os("WARDROP_GECKODRIVER").unwrap());
        driver.args(["--port=0", "--websocket-port=0"]).stderr(Stdio::null());
        Self::start(&mut driver, "Listening on 127.0.0.1:", wanted, downloads)
    }

    /// The driver prints its port after `marker`.
    fn start(driver: &mut Command, marker: &str, wanted: Value, downloads: TempDir) -> Self {
        let (driver, [port]) = Process::start(driver, [marker]);
        let sessions = format!("http://127.0.0.1:{}/session", port.trim_end_matches('.'));
        let answer = post(&sessions, &json!({ "capabilities": { "alwaysMatch": wanted } }));
        let session = format!("{sessions}/{}", answer["sessionId"].as_str().unwrap());
        let is_chromium = answer["capabilities"]["browserName"] != "firefox";
        Self { session, is_chromium, downloads, _driver: driver }
    }

    fn send(&self, path: &str, body: Value) -> Value {
        post(&format!("{}/{path}", self.session), &body)
    }

    /// Loads a page afresh, and waits until its scripts have drawn it.
    pub fn open(&self, address: &str) {
        self.send("url", json!({ "url": "about:blank" }));
        _ = ["performance", "browser"].map(|kind| self.log(kind));
        self.send("url", json!({ "url": address }));
        self.wait_for("document.body.dataset.ready");
        self.eval(
            "[window.errors = [], ...['error', 'unhandledrejection'].map(kind => \
             addEventListener(kind, event => errors.push(String(event.message ?? event.reason))))]",
        );
    }

    /// Opens a page in a window of its own, and returns what [`Self::turn_to`] knows it by.
    pub fn open_window(&self, address: &str) -> Value {
        let window = self.send("window/new", json!({ "type": "window" }))["handle"].take();
        self.turn_to(&window);
        self.open(address);
        window
    }

    /// Leaves one empty window.
    pub fn start_afresh(&self) {
        let fresh = self.send("window/new", json!({ "type": "window" }))["handle"].take();
        let mut handles = client().get(format!("{}/window/handles", self.session)).call().unwrap();
        let handles: Value = serde_json::from_reader(handles.body_mut().as_reader()).unwrap();
        for window in handles["value"].as_array().unwrap().iter().filter(|&one| *one != fresh) {
            self.turn_to(window);
            client().delete(format!("{}/window", self.session)).call().unwrap();
        }
        self.turn_to(&fresh);
    }

    pub fn turn_to(&self, window: &Value) {
        self.send("window", json!({ "handle": window }));
    }

    /// Answers the page's question.
    pub fn answer(&self, agrees: bool) {
        self.send(if agrees { "alert/accept" } else { "alert/dismiss" }, json!({}));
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
        // A page that reloads while the script runs gives null.
        self.wait(selector, || serde_json::from_value(self.eval(&texts)).ok())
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
            "Object.assign(all({selector:?})[0], {{ value: {value} }}).dispatchEvent(new Event('input', {{ bubbles: true }}))"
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
        self.use_mouse(actions);
    }

    /// Moves the mouse onto the first curve of a chart.
    pub fn hover(&self, selector: &str) {
        self.eval(&format!("all({selector:?})[0].scrollIntoView({{ block: 'center' }})"));
        let start = format!(
            "(p => p.getPointAtLength(5).matrixTransform(p.getScreenCTM()))(all('{selector} [aria-label=line] path')[0])"
        );
        let [x, y] = ["x", "y"].map(|axis| self.eval(&format!("Math.round({start}.{axis})")));
        self.use_mouse(vec![json!({ "type": "pointerMove", "x": x, "y": y })]);
    }

    /// Two clicks on one spot, slow enough for the first to take effect.
    pub fn double_click(&self, selector: &str) {
        let onto = json!({ "type": "pointerMove", "origin": self.find(selector), "x": 0, "y": 0 });
        let [down, up] =
            ["pointerDown", "pointerUp"].map(|kind| json!({ "type": kind, "button": 0 }));
        let pause = json!({ "type": "pause", "duration": 300 });
        self.use_mouse(vec![onto, down.clone(), up.clone(), pause, down, up]);
    }

    fn use_mouse(&self, actions: Vec<Value>) {
        let mouse = json!({ "type": "pointer", "id": "mouse", "actions": actions });
        self.send("actions", json!({ "actions": [mouse] }));
    }

    /// The map's pixels.
    pub fn picture(&self) -> Value {
        self.eval("all('#map canvas')[0].toDataURL()")
    }

    /// Only Chromium can.
    pub fn emulate(&self, what: &str, settings: Value) {
        self.send(
            "goog/cdp/execute",
            json!({ "cmd": format!("Emulation.{what}"), "params": settings }),
        );
    }

    pub fn download(&self, name: &str) -> String {
        let path = self.downloads.path().join(name);
        let read = || std::fs::read_to_string(&path).ok().filter(|text| text.ends_with("</svg>"));
        let text = self.wait(name, read);
        std::fs::remove_file(path).unwrap();
        text
    }

    /// Firefox's driver keeps no logs.
    fn log(&self, kind: &str) -> Vec<Value> {
        if !self.is_chromium {
            return Vec::new();
        }
        serde_json::from_value(self.send("se/log", json!({ "type": kind }))).unwrap()
    }

    /// Checks that the console is empty, that no markup got in, and that the page has asked for
    /// nothing outside `home`.
    #[track_caller]
    pub fn assert_clean(&self, home: &str) {
        assert_eq!(self.log("browser"), [] as [Value; 0]);
        assert_eq!(self.eval("[errors, all('img').length]"), json!([[], 0]));
        let address = |entry: Value| {
            let event: Value = serde_json::from_str(entry["message"].as_str()?).ok()?;
            Some(event["message"]["params"]["request"]["url"].as_str()?.to_owned())
        };
        let timed = self
            .eval("[location.href, ...performance.getEntriesByType('resource').map(e => e.name)]");
        let mut asked: Vec<String> = serde_json::from_value(timed).unwrap();
        asked.extend(self.log("performance").into_iter().filter_map(address));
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

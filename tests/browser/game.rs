//! A running `wardrop play` on Braess's network, whose three routes all seats share.

use serde_json::{Value, json};

use crate::browser::{Process, client};
use crate::common::{Desk, shipped};

pub const OBSERVATIONS: &str = "game/observations.csv";

pub struct Game {
    pub address: String,
    pub host_key: String,
    pub server: Process,
}

/// The command that serves a game.
pub fn arguments<'a>(scenario: &'a str, seats: &'a str, port: &'a str) -> [&'a str; 6] {
    ["play", scenario, "--seats", seats, "--port", port]
}

pub fn scenario(desk: &Desk) -> String {
    desk.scenario(
        &shipped("networks/braess.toml"),
        "[[population]]\nrate = { scale = 1.5, decay = 0.4 }",
    )
}

impl Game {
    /// Three seats, on a free port if `port` is 0.
    pub fn start(desk: &Desk, port: &str) -> Self {
        Self::serve(desk, &arguments(&scenario(desk), "3", port))
    }

    pub fn serve(desk: &Desk, arguments: &[&str]) -> Self {
        let mut command = desk.command(arguments);
        let (server, [address, host_key]) =
            Process::start(command.args(["--out", "game"]), ["join at", "#host="]);
        Self { address, host_key, server }
    }

    pub fn port(&self) -> String {
        self.address.trim_end_matches('/').rsplit(':').next().unwrap().into()
    }

    /// Kills the server, calls `meanwhile`, and starts it again at the same address.
    pub fn restart(self, desk: &Desk, meanwhile: impl FnOnce()) -> Self {
        let port = self.port();
        drop(self);
        meanwhile();
        Self::start(desk, &port)
    }

    /// The status and the text of the answer.
    pub fn send(&self, path: &str, key: &str, body: impl ToString) -> (u16, String) {
        let request = client().post(format!("{}api/{path}", self.address));
        let request = request.header("Authorization", format!("Bearer {key}"));
        let mut response = request.content_type("application/json").send(body.to_string()).unwrap();
        (response.status().as_u16(), response.body_mut().read_to_string().unwrap())
    }

    #[track_caller]
    pub fn accept(&self, path: &str, key: &str, body: Value) -> Value {
        let (status, text) = self.send(path, key, body);
        assert_eq!(status, 200, "{text}");
        serde_json::from_str(&text).unwrap()
    }

    pub fn join(&self, name: &str) -> String {
        self.accept("join", "", json!({ "name": name }))["key"].as_str().unwrap().into()
    }

    pub fn host_address(&self) -> String {
        format!("{}#host={}", self.address, self.host_key)
    }

    /// Starts or ends a round.
    pub fn host(&self, path: &str, round: usize) {
        self.accept(path, &self.host_key, json!({ "round": round }));
    }

    pub fn state(&self, key: &str) -> String {
        let request = client().get(format!("{}api/state", self.address));
        let response = request.header("Authorization", format!("Bearer {key}")).call();
        response.unwrap().body_mut().read_to_string().unwrap()
    }
}

/// One player's shares and losses on one day, route by route.
pub fn observed(desk: &Desk, player: &str, day: usize) -> (Vec<f64>, Vec<f64>) {
    let mut reader = csv::Reader::from_path(desk.path(OBSERVATIONS)).unwrap();
    let rows = reader.deserialize::<(String, usize, String, f64, f64, u8)>().map(Result::unwrap);
    rows.filter(|row| row.0 == player && row.1 == day).map(|row| (row.3, row.4)).unzip()
}

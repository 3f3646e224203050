//! `wardrop play`, which has its say before it is done.

use std::convert::Infallible;
use std::io::{Write, stderr, stdout};
use std::net::SocketAddr;

use super::arguments::Hosting;
use crate::apps::play::Server;
use crate::report::Folder;
use crate::scenario::Scenario;
use crate::support::error::Result;
use crate::support::progress::Silent;

/// The addresses are printed even with `--quiet`, since nobody could play without them.
pub fn host(hosting: &Hosting, folder: &Folder) -> Result<Infallible> {
    let scenario = Scenario::read(&hosting.scenario.path, &hosting.scenario.set)?;
    let asked = SocketAddr::new(hosting.bind, hosting.port);
    let mut server = Server::open(&scenario, hosting.seats, asked, folder.path(), &Silent)?;
    let (address, first) = (server.address(), server.join_addresses[0]);
    if !first.ip().is_loopback() {
        server.warnings.push(format!(
            "anyone who can reach this machine on port {} can join, and nothing is encrypted",
            address.port()
        ));
    } else if address.ip().is_unspecified() {
        server.warnings.push("this machine is on no network, so no other can join".into());
    }
    server.warnings.iter().for_each(|warning| _ = writeln!(stderr(), "warning: {warning}"));
    let others =
        server.join_addresses[1..].iter().map(|other| format!("          or at http://{other}/\n"));
    _ = writeln!(
        stdout(),
        "players join at http://{first}/\n{}\
         you host at     http://{}/#host={}\n\
         rounds go to    {}\n\
         stop with Ctrl-C; the same command takes the game up again",
        others.collect::<String>(),
        server.local_address(),
        server.host_key(),
        server.observations().display()
    );
    server.serve()
}

//! `wardrop play`, which has its say before it is done.

use std::convert::Infallible;
use std::io::{Write, stderr, stdout};
use std::net::{Ipv4Addr, SocketAddr};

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
    let mut address = server.address();
    if !address.ip().is_loopback() {
        server.warnings.push(format!(
            "anyone who can reach this machine on port {} can join, and nothing is encrypted",
            address.port()
        ));
    }
    if address.ip().is_unspecified() {
        address.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    server.warnings.iter().for_each(|warning| _ = writeln!(stderr(), "warning: {warning}"));
    _ = writeln!(
        stdout(),
        "players join at http://{address}/\n\
         you host at     http://{address}/#host={}\n\
         rounds go to    {}\n\
         stop with Ctrl-C; the same command takes the game up again",
        server.host_key(),
        server.observations().display()
    );
    server.serve()
}

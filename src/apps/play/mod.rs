//! The routing game, played in browsers.
//!
//! A `board` is what the scenario fixes, a `session` is what has happened on it, the `store` keeps
//! that on disk, and the `server` lets players and the host add to it.

mod addresses;
mod board;
mod journal;
mod observations;
mod page;
mod server;
mod session;
mod store;
mod targets;
mod view;

use std::convert::Infallible;
use std::net::{SocketAddr, TcpListener};
use std::path::{Path, PathBuf};

use crate::scenario::Scenario;
use crate::support::error::{Result, error};
use crate::support::progress::Progress;
use board::Board;
use store::Store;

/// A game that is ready for its players.
pub struct Server {
    listener: TcpListener,
    address: SocketAddr,
    store: Store,
    page: String,
    /// Where players can join, the likeliest first. There is at least one.
    pub join_addresses: Vec<SocketAddr>,
    /// What the host should know of the inputs.
    pub warnings: Vec<String>,
}

impl Server {
    /// Starts a game in a folder, or takes up the one that is there.
    pub fn open(
        scenario: &Scenario,
        seats: usize,
        address: SocketAddr,
        folder: &Path,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let refused = |cause| error!(Io: "cannot listen on {address}: {cause}; try another --port");
        let listener = TcpListener::bind(address).map_err(refused)?;
        let address = listener.local_addr().map_err(refused)?;
        let (board, warnings) = Board::new(scenario, seats, progress)?;
        let (join_addresses, store) =
            (addresses::for_players(address)?, Store::open(board, folder)?);
        let page = page::render(&store, &join_addresses)
            .map_err(|cause| error!(Io: "cannot make the page: {cause}"))?;
        Ok(Self { listener, address, store, page, join_addresses, warnings })
    }

    /// Where this machine's own browser finds it.
    pub fn local_address(&self) -> SocketAddr {
        addresses::local(self.address)
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// The secret that lets a browser act as the host.
    pub fn host_key(&self) -> &str {
        self.store.host_key()
    }

    /// The file that rounds are appended to.
    pub fn observations(&self) -> PathBuf {
        self.store.observations_path().into()
    }

    /// Answers requests until the process ends.
    pub fn serve(self) -> Result<Infallible> {
        let failure = server::serve(self.listener, self.store, self.page).err();
        Err(error!(
            "the server stopped{}",
            failure.map_or(String::new(), |cause| format!(": {cause}"))
        ))
    }
}

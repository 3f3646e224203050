//! The routing game, played in browsers.
//!
//! A `board` is what the scenario fixes, a `session` is what has happened on it, the `store` keeps
//! that on disk, and the `server` lets players and the host add to it.

mod board;
mod page;
mod server;
mod session;
mod store;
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
        let page = page::render(&board).map_err(|cause| error!("cannot make the page: {cause}"))?;
        Ok(Self { listener, address, store: Store::open(board, folder)?, page, warnings })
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
        self.store.observations_path()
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

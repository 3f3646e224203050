//! The one page that visitors, players and the host all load.

use std::io;
use std::net::SocketAddr;

use maud::{Markup, PreEscaped, html};
use qrcode::{QrCode, render::svg};
use serde_json::json;

use super::store::Store;
use super::targets::Targets;
use crate::report::html::{Atlas, CostUnits, Page, map_panel};

const SCRIPTS: &[&str] = &[
    include_str!("assets/connection.js"),
    include_str!("assets/roads.js"),
    include_str!("assets/player.js"),
    include_str!("assets/host.js"),
    include_str!("assets/play.js"),
];

pub fn render(store: &Store, join_addresses: &[SocketAddr]) -> io::Result<String> {
    let board = &store.session().board;
    let is_synthetic = board.game.demand().is_synthetic();
    let invitations = join_addresses.iter().map(invitation).collect::<io::Result<Vec<_>>>()?;
    let body = html! {
        style { (PreEscaped(include_str!("assets/play.css"))) }
        p.kicker { "The routing game" @if is_synthetic { " · the demand is synthetic" } }
        h1 #status aria-live="polite" { "Reaching the game…" }
        p #problem .caveat role="alert" hidden {}
        p #aim hidden {
            span #brief { "You get some trips between two places." }
            " Each round, split them over your routes. "
            b { "Your aim is the lowest mean cost for your own trips." }
            " The more traffic a road carries, the more it costs."
        }
        div #game {
            div #panel {
                form #join hidden {
                    div.controls {
                        input #name type="text" aria-label="Your name" placeholder="Your name"
                            list="returning" maxlength="40" required;
                        datalist #returning {}
                        button.primary { "Join" }
                    }
                    p #vacancies .note {}
                }
                div #host hidden {
                    div.controls { button #start .primary {} button #end .primary {} }
                    p #moved aria-live="polite" {}
                    (invitations[0])
                    @if invitations.len() > 1 {
                        details {
                            summary { "This machine's other addresses" }
                            @for other in &invitations[1..] { (other) }
                        }
                    }
                }
                form #move hidden {
                    div #routes {}
                    div.controls {
                        button #send .primary { "Send this split" }
                        span #sent .note aria-live="polite" {}
                    }
                }
            }
            div #view { div #class-chart {} (map_panel()) }
        }
        div #seats {}
        section #charts {}
    };
    let network = board.game.network();
    let data = json!({
        "game": store.game_id(),
        "atlas": Atlas::new(network),
        "units": CostUnits::new(network.units.seconds),
        "is_synthetic": is_synthetic,
        "targets": Targets::new(board),
    });
    Page { title: "The routing game", body, scripts: SCRIPTS, may_call_server: true }.render(&data)
}

/// An address to join at, in words and as a QR code.
fn invitation(address: &SocketAddr) -> io::Result<Markup> {
    let text = format!("http://{address}/");
    let drawing = QrCode::new(&text)
        .map_err(|cause| io::Error::other(cause.to_string()))?
        .render::<svg::Color>()
        .build();
    Ok(html! {
        div.invitation {
            p { "Join at " b { (text) } }
            // HTML has no use for the XML declaration that comes first.
            div role="img" aria-label="QR code of that address" {
                (PreEscaped(&drawing[drawing.find("<svg").unwrap_or(0)..]))
            }
            @if address.ip().is_loopback() {
                p.note { "Only this machine can open it. To let phones join, start the game with "
                    code { "--bind 0.0.0.0" } "." }
            }
        }
    })
}

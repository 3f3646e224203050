//! The one page that visitors, players and the host all load.

use maud::html;
use serde_json::json;

use super::board::Board;
use crate::report::html::{Atlas, CostUnits, Page, map_panel};

pub fn render(board: &Board) -> std::io::Result<String> {
    let body = html! {
        style { (maud::PreEscaped(include_str!("assets/play.css"))) }
        p.kicker {
            "The routing game"
            @if board.game.demand().is_synthetic() { " · the demand is synthetic" }
        }
        h1 #status aria-live="polite" {}
        p #problem .caveat role="alert" hidden {}
        div #game {
            div {
                form #join hidden {
                    p { "You get some trips between two places. Each round, split them over your "
                        "routes. The more traffic a road carries, the more it costs." }
                    div.controls {
                        input #name type="text" aria-label="Your name" placeholder="Your name" required;
                        button.primary { "Join" }
                    }
                }
                div #host .controls hidden { button #advance .primary {} }
                form #move hidden {
                    p #brief {}
                    div #routes {}
                    div.controls { button #send .primary { "Send this split" } span #sent .note {} }
                }
                div #seats {}
            }
            div { (map_panel()) }
        }
        section #charts {}
    };
    let scripts = &[include_str!("assets/play.js")];
    let network = board.game.network();
    let data =
        json!({ "atlas": Atlas::new(network), "units": CostUnits::new(network.units.seconds) });
    Page { title: "The routing game", body, scripts, may_call_server: true }.render(&data)
}

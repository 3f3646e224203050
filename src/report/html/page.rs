//! A page that holds its own styles, scripts and data, and may load nothing else.

use std::io::{self, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::{Compression, write::GzEncoder};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use serde::Serialize;

/// Compressing takes a good part of a short run, so it is left for data that would otherwise make a
/// page of over 6 MB.
const COMPRESSED_FROM: usize = 4 << 20;
/// Each licence must travel with its library.
const LIBRARIES: [(&str, &str); 2] = [
    (include_str!("vendor/LICENSE-d3"), include_str!("vendor/d3.min.js")),
    (include_str!("vendor/LICENSE-plot"), include_str!("vendor/plot.umd.min.js")),
];
/// All scripts share one scope, and each uses only those before it.
const COMMON_SCRIPTS: [&str; 6] = [
    include_str!("assets/common.js"),
    include_str!("assets/figure.js"),
    include_str!("assets/curves.js"),
    include_str!("assets/geometry.js"),
    include_str!("assets/styles.js"),
    include_str!("assets/map.js"),
];

pub struct Page<'a> {
    pub title: &'a str,
    pub body: Markup,
    pub scripts: &'a [&'static str],
    pub may_call_server: bool,
}

impl Page<'_> {
    /// The data goes in as base64, so no text in it can end its element.
    pub fn render(&self, data: &impl Serialize) -> io::Result<String> {
        let json = serde_json::to_vec(data)?;
        let level = if json.len() < COMPRESSED_FROM { 0 } else { 2 };
        let mut packed = GzEncoder::new(Vec::new(), Compression::new(level));
        packed.write_all(&json)?;
        let policy = format!(
            "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; \
             img-src data:; base-uri 'none'; form-action 'none'; connect-src '{}'",
            if self.may_call_server { "self" } else { "none" }
        );
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta http-equiv="Content-Security-Policy" content=(policy);
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    link rel="icon" href="data:,";
                    title { (self.title) " · wardrop" }
                    style { (PreEscaped(include_str!("assets/style.css"))) }
                }
                body {
                    main { (self.body) }
                    script #data type="text/plain" {
                        (PreEscaped(BASE64_STANDARD.encode(packed.finish()?)))
                    }
                    @for (licence, library) in LIBRARIES {
                        script { "/*\n" (PreEscaped(licence)) "*/\n" (PreEscaped(library)) }
                    }
                    script type="module" {
                        @for script in COMMON_SCRIPTS.iter().chain(self.scripts) {
                            (PreEscaped(script))
                        }
                    }
                }
            }
        };
        Ok(page.into_string())
    }
}

/// The elements that `map.js` draws in.
pub fn map_panel() -> Markup {
    html! {
        div #map-controls .controls {}
        div #map {
            canvas role="img" aria-label="Map of the network" {}
            div.buttons {
                button #zoom-in aria-label="Zoom in" { "+" }
                button #zoom-out aria-label="Zoom out" { "−" }
                button #zoom-fit { "Fit" }
                button #save-map { "SVG" }
            }
            div #tip hidden {}
        }
        div #map-legend .legend {}
        p #map-note .note {}
    }
}

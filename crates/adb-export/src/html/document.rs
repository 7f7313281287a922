//! The file around the data: the page's own style and script, and a policy that allows nothing else.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use sha2::{Digest, Sha256};

const STYLE: &str = concat!(
    include_str!("page/theme.css"),
    include_str!("page/frame.css"),
    include_str!("page/panes.css"),
    include_str!("page/diff.css")
);

/// One module, so the files share their names and the policy needs one hash.
const SCRIPT: &str = concat!(
    include_str!("page/dom.js"),
    include_str!("page/data.js"),
    include_str!("page/values.js"),
    include_str!("page/messages.js"),
    include_str!("page/source.js"),
    include_str!("page/graph.js"),
    include_str!("page/tree.js"),
    include_str!("page/timeline.js"),
    include_str!("page/inspector.js"),
    include_str!("page/viewer.js"),
    include_str!("page/diff.js"),
    include_str!("page/main.js"),
);

/// What comes before the data, and what comes after. Neither has any recorded text.
pub fn around_data() -> [String; 2] {
    let [style, script] = [STYLE, SCRIPT].map(|text| STANDARD.encode(Sha256::digest(text)));
    // The only image is the empty icon, which keeps a browser from asking a server for one.
    let policy = format!(
        "default-src 'none'; style-src 'sha256-{style}'; script-src 'sha256-{script}'; img-src data:; \
         base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
    );
    let before = format!(
        r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="referrer" content="no-referrer">
<title>adb</title>
<link rel="icon" href="data:,">
<style>{STYLE}</style>
<body>
<p id="unstarted">This page shows a recording made by adb. It needs JavaScript: save it, and open it in a browser.</p>
<script type="application/json" id="data">"#
    );
    [before, format!("</script>\n<script type=\"module\">{SCRIPT}</script>\n")]
}

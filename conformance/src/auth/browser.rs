//! Stands in for the user's browser: visits what a client opens or prints, and follows redirects on loopback.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use reqwest::{Client, Url, redirect};
use tokio::time::{Instant, sleep};

use crate::connection::{client_builder, is_loopback};
use crate::mock::Mock;
use crate::wire::header;

pub(crate) const BROWSER_AGENT: &str = "upheld-browser";
/// What programs run to open an address. `xdg-mime` is how a bundled `xdg-open` would find the real browser.
const OPENERS: [&str; 7] = ["xdg-open", "open", "gio", "sensible-browser", "x-www-browser", "wslview", "xdg-mime"];
const POLL: Duration = Duration::from_millis(20);
/// A client that prints an address often opens it too, and what it prints may be cut or wrapped.
const PRINTED_WAIT: Duration = Duration::from_millis(500);
const MOST_REDIRECTS: usize = 8;

pub(crate) struct Browser {
    directory: PathBuf,
    client: Client,
}

impl Browser {
    /// Writes openers that only note their arguments.
    pub fn install(directory: &Path) -> io::Result<Self> {
        std::fs::create_dir_all(directory)?;
        let opened = directory.join("opened").to_string_lossy().into_owned();
        let script =
            format!("#!/bin/sh\nprintf '%s\\n' \"$@\" >>{}\n", shlex::try_quote(&opened).map_err(io::Error::other)?);
        OPENERS.iter().try_for_each(|name| crate::home::write_script(&directory.join(name), &script))?;
        let builder = client_builder().user_agent(BROWSER_AGENT).redirect(redirect::Policy::none());
        let client = builder.tls_certs_only([]).no_proxy().build().map_err(io::Error::other)?;
        Ok(Self { directory: directory.to_owned(), client })
    }

    pub fn prepare(&self, command: &mut Command) {
        let path = std::env::var_os("PATH").unwrap_or_default();
        let path = std::env::join_paths([self.directory.clone()].into_iter().chain(std::env::split_paths(&path)));
        command.envs(path.map(|path| ("PATH", path))).env("BROWSER", self.directory.join(OPENERS[0]));
        // No desktop's own opener is tried, and a printed address is not wrapped.
        command.env("XDG_CURRENT_DESKTOP", "X-Generic").env("COLUMNS", "4000");
    }

    /// Never returns. `printed` gives the client's output so far.
    pub async fn attend(&self, mock: &Mock, printed: impl Fn() -> String) {
        let (mut lines_read, mut first_seen) = (0, HashMap::new());
        loop {
            sleep(POLL).await;
            let opened = std::fs::read_to_string(self.directory.join("opened")).unwrap_or_default();
            let lines: Vec<&str> = opened.split_inclusive('\n').filter(|line| line.ends_with('\n')).collect();
            let mut wanted: Vec<String> = lines.iter().skip(lines_read).map(|line| line.trim().to_owned()).collect();
            lines_read = lines.len();
            let printed = if lines_read == 0 { printed() } else { String::new() };
            for address in printed_addresses(&printed, &mock.record.borrow().login.issuers) {
                let since: &mut Option<Instant> = first_seen.entry(address.clone()).or_insert(Some(Instant::now()));
                wanted.extend(since.take_if(|since| since.elapsed() >= PRINTED_WAIT).map(|_| address));
            }
            for url in wanted.iter().filter_map(|address| Url::parse(address).ok()) {
                if !mock.record.borrow().login.is_settled(&url) {
                    self.visit(mock, url).await;
                }
            }
        }
    }

    async fn visit(&self, mock: &Mock, mut url: Url) {
        for _ in 0..MOST_REDIRECTS {
            if url.scheme() != "http" || !is_loopback(&url) {
                return mock.note_visit(&url, Err("upheld's mock browser opens only http:// URLs on loopback"));
            }
            // A client may open the browser before it listens.
            let deadline = Instant::now() + mock.timeout / 2;
            let response = loop {
                match self.client.get(url.clone()).timeout(mock.timeout).send().await {
                    Err(error) if error.is_connect() && Instant::now() < deadline => sleep(POLL).await,
                    Err(error) if error.is_connect() => return mock.note_visit(&url, Err("nothing listens there")),
                    // A client may take its code and exit without an answer.
                    response => break response.ok(),
                }
            };
            mock.note_visit(&url, Ok(()));
            let location =
                response.filter(|it| it.status().is_redirection()).map(|it| header(it.headers(), "location"));
            let Some(next) = location.and_then(|location| url.join(&location).ok()) else { return };
            url = next;
        }
    }
}

/// The whole addresses of authorization requests to these issuers, in plain text or in a JSON log.
fn printed_addresses(text: &str, issuers: &[String]) -> Vec<String> {
    let text = text.replace("\\u0026", "&");
    let is_end = |character: char| character.is_whitespace() || character.is_control() || "\"'\\<>".contains(character);
    let starts = issuers.iter().map(|issuer| format!("{issuer}/authorize?"));
    let found = starts.flat_map(|start| text.match_indices(&start).map(|(at, _)| &text[at..]).collect::<Vec<_>>());
    found.filter_map(|rest| Some(rest[..rest.find(is_end)?].trim_end_matches(['.', ',', ')']).to_owned())).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_printed_address_ends_where_its_sentence_or_string_does() {
        let text = "see (http://i/authorize?a=1).\n{\"url\":\"http://i/authorize?b=1\\u0026c=2\"} \x1b[4mhttp://i/authorize?d\x1b[0m \
                    http://other/authorize?e http://i/authorize?unfinished";
        let found = super::printed_addresses(text, &["http://i".to_owned()]);
        assert_eq!(found, ["http://i/authorize?a=1", "http://i/authorize?b=1&c=2", "http://i/authorize?d"]);
    }
}

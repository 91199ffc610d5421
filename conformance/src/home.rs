//! The environment of a client: one that a mock's 401 cannot send into a browser or into the user's tokens.

use std::path::Path;
use std::process::Command;

/// What launchers and version managers keep in HOME.
const KEPT: [&str; 30] = [
    ".asdf",
    ".bun",
    ".cache",
    ".cargo",
    ".config/mise",
    ".config/pip",
    ".config/uv",
    ".deno",
    ".dotnet",
    ".gradle",
    ".local/bin",
    ".local/lib",
    ".local/pipx",
    ".local/share/mise",
    ".local/share/pipx",
    ".local/share/pnpm",
    ".local/share/uv",
    ".m2",
    ".npm",
    ".npmrc",
    ".nuget",
    ".nvm",
    ".pip",
    ".pyenv",
    ".rustup",
    ".tool-versions",
    ".volta",
    "Library/Caches",
    "Library/Python",
    "go",
];

pub(crate) fn prepare(command: &mut Command, scratch_home: Option<&Path>) {
    command.env("BROWSER", "true");
    let exempt =
        ["NO_PROXY", "no_proxy"].iter().find_map(|name| std::env::var(name).ok().filter(|list| !list.is_empty()));
    let exempt = match exempt {
        Some(all) if all == "*" => all,
        Some(list) => format!("{list},127.0.0.1,localhost"),
        None => "127.0.0.1,localhost".to_owned(),
    };
    command.env("NO_PROXY", &exempt).env("no_proxy", &exempt);
    let Some(home) = scratch_home else { return };
    command.env("HOME", home);
    for name in ["XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"] {
        command.env_remove(name);
    }
}

/// Makes a scratch HOME, with links to the package caches of the real one.
pub(crate) fn set_up(home: &Path) -> std::io::Result<()> {
    std::fs::create_dir_all(home)?;
    let Some(real) = std::env::var_os("HOME") else { return Ok(()) };
    for name in KEPT {
        let (target, link) = (Path::new(&real).join(name), home.join(name));
        if target.exists() {
            std::fs::create_dir_all(link.parent().unwrap_or(home))?;
            #[cfg(unix)]
            std::os::unix::fs::symlink(target, link)?;
        }
    }
    Ok(())
}

pub(crate) fn write_script(path: &Path, script: &str) -> std::io::Result<()> {
    std::fs::write(path, script)?;
    #[cfg(unix)]
    std::fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
    Ok(())
}

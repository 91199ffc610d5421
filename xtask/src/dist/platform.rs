//! The platforms that get packages, as each package manager names them.

use std::env::consts::{ARCH, OS};

use anyhow::{Context, Result, ensure};

/// The oldest macOS that the binaries are built for.
pub(super) const MACOS: &str = "11.0";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum System {
    Linux,
    Macos,
    Windows,
}

#[derive(Clone, Copy, PartialEq)]
enum Cpu {
    X64,
    Arm64,
}

pub(super) struct Platform {
    pub(super) target: &'static str,
    pub(super) system: System,
    cpu: Cpu,
}

/// `scripts/install` and the release workflow list the same targets.
pub(super) static ALL: [Platform; 5] = [
    Platform { target: "x86_64-unknown-linux-gnu", system: System::Linux, cpu: Cpu::X64 },
    Platform { target: "aarch64-unknown-linux-gnu", system: System::Linux, cpu: Cpu::Arm64 },
    Platform { target: "x86_64-apple-darwin", system: System::Macos, cpu: Cpu::X64 },
    Platform { target: "aarch64-apple-darwin", system: System::Macos, cpu: Cpu::Arm64 },
    Platform { target: "x86_64-pc-windows-gnu", system: System::Windows, cpu: Cpu::X64 },
];

impl Platform {
    pub(super) fn named(target: &str) -> Result<&'static Self> {
        ALL.iter().find(|platform| platform.target == target).with_context(|| {
            let known: Vec<&str> = ALL.iter().map(|platform| platform.target).collect();
            format!("there are no packages for `{target}`; the targets are {}", known.join(", "))
        })
    }

    pub(super) fn host() -> Result<&'static Self> {
        let system = match OS {
            "linux" => "unknown-linux-gnu",
            "macos" => "apple-darwin",
            "windows" => "pc-windows-gnu",
            other => other,
        };
        Self::named(&format!("{ARCH}-{system}"))
    }

    pub(super) fn executable(&self, name: &str) -> String {
        format!("{name}{}", if self.system == System::Windows { ".exe" } else { "" })
    }

    /// Node's `process.platform` and `process.arch`.
    pub(super) fn in_node(&self) -> (&'static str, &'static str) {
        let system = match self.system {
            System::Linux => "linux",
            System::Macos => "darwin",
            System::Windows => "win32",
        };
        (system, if self.cpu == Cpu::X64 { "x64" } else { "arm64" })
    }

    /// With the right tag, pip refuses the wheel on a system that is too old for `binary`.
    pub(super) fn wheel_tag(&self, binary: &[u8]) -> Result<String> {
        let cpu = |arm| if self.cpu == Cpu::X64 { "x86_64" } else { arm };
        Ok(match self.system {
            System::Linux => {
                let glibc = newest_glibc(binary).context("the binary is not linked with glibc")?;
                format!("manylinux_2_{glibc}_{}", cpu("aarch64"))
            }
            System::Macos => format!("macosx_{}_{}", MACOS.replace('.', "_"), cpu("arm64")),
            System::Windows => "win_amd64".to_owned(),
        })
    }

    /// Keeps the binary of one platform out of the package of another.
    pub(super) fn require_own(&self, binary: &[u8]) -> Result<()> {
        ensure!(built_for(binary) == Some((self.system, self.cpu)), "it is not an executable for {}", self.target);
        Ok(())
    }
}

/// Reads the header of an ELF, Mach-O or PE file.
fn built_for(binary: &[u8]) -> Option<(System, Cpu)> {
    let number = |at: usize| Some(u16::from_le_bytes(*binary.get(at..)?.first_chunk()?));
    let (system, machine, x64, arm64) = match binary {
        [0x7f, b'E', b'L', b'F', ..] => (System::Linux, number(18)?, 62, 183),
        [0xcf, 0xfa, 0xed, 0xfe, ..] => (System::Macos, number(4)?, 7, 12),
        [b'M', b'Z', ..] => (System::Windows, number(usize::from(number(60)?) + 4)?, 0x8664, 0xaa64),
        _ => return None,
    };
    [(x64, Cpu::X64), (arm64, Cpu::Arm64)].into_iter().find(|(id, _)| *id == machine).map(|(_, cpu)| (system, cpu))
}

/// The largest N among the symbol versions `GLIBC_2.N`.
fn newest_glibc(binary: &[u8]) -> Option<u32> {
    let minor = |name: &[u8]| str::from_utf8(name.strip_prefix(b"GLIBC_2.")?).ok()?.split('.').next()?.parse().ok();
    binary.split(|byte| *byte == 0).filter_map(minor).max()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_linux_wheel_asks_for_the_newest_glibc_that_the_binary_needs() -> Result<()> {
        let platform = Platform::named("aarch64-unknown-linux-gnu")?;
        assert_eq!(platform.wheel_tag(b"\0GLIBC_2.2.5\0GLIBC_2.34\0GLIBC_2.9\0")?, "manylinux_2_34_aarch64");
        assert!(platform.wheel_tag(b"\0musl\0").is_err());
        Ok(())
    }

    #[test]
    fn a_binary_fits_only_its_own_platform() -> Result<()> {
        let own = std::fs::read(std::env::current_exe()?)?;
        let fitting: Vec<&str> = ALL.iter().filter(|it| it.require_own(&own).is_ok()).map(|it| it.target).collect();
        assert_eq!(fitting, Vec::from_iter(Platform::host().map(|host| host.target)));
        assert!(ALL.iter().all(|platform| platform.require_own(b"MZ").is_err()));
        Ok(())
    }

    #[test]
    fn each_platform_is_released_and_can_be_downloaded() -> Result<()> {
        for file in [".github/workflows/release.yml", "scripts/install", "docs/install.md"] {
            let text = std::fs::read_to_string(crate::repo::root().join(file))?;
            ALL.iter().for_each(|it| assert!(text.contains(it.target), "{file} lacks {}", it.target));
        }
        Ok(())
    }
}

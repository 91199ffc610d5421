//! The programs that a subject starts, and what it gives them.

/// Asks for the launches of a run. Only Linux can tell them.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Trace {
    withheld: Option<(String, Vec<String>)>,
}

impl Trace {
    /// Also takes these consecutive arguments away whenever the program `name` is started.
    pub fn withholding(name: impl Into<String>, args: Vec<String>) -> Self {
        Self { withheld: Some((name.into(), args)) }
    }

    #[cfg(target_os = "linux")]
    pub(crate) fn withheld_from(&self, name: &str, args: &[String]) -> Option<std::ops::Range<usize>> {
        let (_, words) = self.withheld.as_ref().filter(|(child, words)| child == name && !words.is_empty())?;
        let start = args.windows(words.len()).position(|window| window == words)?;
        Some(start..start + words.len())
    }
}

/// One start of a program.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Launch {
    /// The name of its file.
    pub name: String,
    pub args: Vec<String>,
    pub env: Vec<(String, String)>,
    /// 0 where the subject replaces itself, 1 for its child, and more for those below.
    pub depth: usize,
}

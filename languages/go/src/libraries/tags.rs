//! The tags of struct fields.

/// Each key with its value. A key may come several times.
pub(super) struct Tags(Vec<(String, String)>);

impl Tags {
    pub fn of(text: &str) -> Self {
        let words = shlex::split(text).unwrap_or_default().into_iter();
        let pair = |word: String, mark: char| {
            word.split_once(mark).map_or((word.clone(), String::new()), |(key, value)| (key.into(), value.into()))
        };
        let mut tags = Self(words.map(|word| pair(word, ':')).collect());
        // kong takes all of its keys in one tag too: `kong:"help='Say so.',short=s"`.
        let (mut inner, mut is_quoted) = (vec![String::new()], false);
        for character in tags.get("kong").unwrap_or_default().chars() {
            match character {
                '\'' => is_quoted = !is_quoted,
                ',' if !is_quoted => inner.push(String::new()),
                _ => inner.last_mut().into_iter().for_each(|last| last.push(character)),
            }
        }
        tags.0.extend(inner.into_iter().map(|word| pair(word, '=')));
        tags
    }

    pub fn all(&self, key: &str) -> impl Iterator<Item = &str> {
        self.0.iter().filter(move |(own, _)| own == key).map(|(_, value)| value.as_str())
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.0.iter().find(|(own, _)| own == key).map(|(_, value)| value.as_str())
    }

    /// Whether it has `key`, and not as "false".
    pub fn says(&self, key: &str) -> bool {
        self.get(key).is_some_and(|value| value != "false")
    }

    /// The name at the start of a value such as `name,omitempty`, and the options after it.
    pub fn name(&self, key: &str) -> (&str, &str) {
        let value = self.get(key).unwrap_or_default();
        value.split_once(',').unwrap_or((value, ""))
    }
}
